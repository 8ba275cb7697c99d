#include "core/findings/repro/failing_script.h"

#include "core/base/syntax.h"

static const char allocator[] =
    "#define _GNU_SOURCE\n"
    "#include <dlfcn.h>\n"
    "#include <errno.h>\n"
    "#include <sanitizer/common_interface_defs.h>\n"
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "#include <string.h>\n"
    "\n"
    "/* Counts the calls that the project's own code makes. */\n"
    "static int fails(const void *caller)\n"
    "{\n"
    "    static long count;\n"
    "    static __thread int busy;\n"
    "    const char *wanted = busy ? NULL : getenv(\"FAIL_ALLOCATION\");\n"
    "    Dl_info module;\n"
    "    if (!wanted || !dladdr(caller, &module) || !strncmp(module.dli_fname, \"/lib\", 4) ||\n"
    "        !strncmp(module.dli_fname, \"/usr/lib\", 8) || ++count != atol(wanted))\n"
    "        return 0;\n"
    "    busy = 1;\n"
    "    dprintf(2, \"Allocation %s fails:\\n\", wanted);\n"
    "    __sanitizer_print_stack_trace();\n"
    "    errno = ENOMEM;\n"
    "    return 1;\n"
    "}\n"
    "\n"
    "#define WRAP(type, name, failure, parameters, ...)               \\\n"
    "    type __interceptor_##name parameters;                        \\\n"
    "    type name parameters                                         \\\n"
    "    {                                                            \\\n"
    "        if (fails(__builtin_return_address(0)))                  \\\n"
    "            return failure;                                      \\\n"
    "        return __interceptor_##name(__VA_ARGS__);                \\\n"
    "    }\n"
    "\n"
    "WRAP(void *, malloc, NULL, (size_t n), n)\n"
    "WRAP(void *, calloc, NULL, (size_t m, size_t n), m, n)\n"
    "WRAP(void *, realloc, NULL, (void *p, size_t n), p, n)\n"
    "WRAP(void *, reallocarray, NULL, (void *p, size_t m, size_t n), p, m, n)\n"
    "WRAP(void *, memalign, NULL, (size_t a, size_t n), a, n)\n"
    "WRAP(void *, aligned_alloc, NULL, (size_t a, size_t n), a, n)\n"
    "WRAP(int, posix_memalign, ENOMEM, (void **p, size_t a, size_t n), p, a, n)\n"
    "WRAP(char *, strdup, NULL, (const char *s), s)\n"
    "WRAP(char *, strndup, NULL, (const char *s, size_t n), s, n)\n";

static const char search[] =
    "# crashes NUMBER COMMAND...: runs it with that allocation failing, and looks for the crash.\n"
    "crashes() {\n"
    "    number=$1 status=0\n"
    "    shift\n"
    "    FAIL_ALLOCATION=$number \"$@\" <\"$work/given\" >\"$work/output\" 2>&1 || status=$?\n"
    "    sed -n '/==ERROR: /,$p; /runtime error: /,$p' \"$work/output\" >\"$work/report\"\n"
    "    [ -s \"$work/report\" ] || return 1\n"
    "    # The stack may lack an inlined function, but a failed assertion names its own.\n"
    "    ! grep -q \"[ *]$crashing_function(.*: Assertion \" \"$work/output\" || return 0\n"
    "    grep -qF -- \" in $crashing_function\" \"$work/report\" || ! grep -q '#.* in ' "
    "\"$work/report\"\n"
    "}\n"
    "\n"
    "# The number differs from build to build, so the 500 on each side are tried too, the nearest "
    "first.\n"
    "with_failing_allocation() {\n"
    "    first=$1 distance=0 past_end=\n"
    "    shift\n"
    "    cat >\"$work/given\"\n"
    "    while [ \"$distance\" -le 500 ]; do\n"
    "        if [ -z \"$past_end\" ]; then\n"
    "            crashes $((first + distance)) \"$@\" && break\n"
    "            grep -q '^Allocation .* fails:' \"$work/output\" || past_end=yes\n"
    "        fi\n"
    "        distance=$((distance + 1))\n"
    "        [ \"$distance\" -lt \"$first\" ] && crashes $((first - distance)) \"$@\" && break\n"
    "        : >\"$work/output\"\n"
    "        status=0\n"
    "    done\n"
    "    cat \"$work/output\" >&2\n"
    "    [ -s \"$work/output\" ] || echo 'No failing allocation gives the crash.' >&2\n"
    "    return \"$status\"\n"
    "}\n";

void failing_script_define(GString *script, const Report *crash)
{
    if (!crash->failed.number)
        return;
    /* The sanitizer may spell a C++ function in another way. */
    const Frame *place = report_place(crash);
    bool has_plain_name =
        place && syntax_is_identifier(place->function) && !g_str_has_prefix(place->function, "_Z");
    g_autofree char *function = g_shell_quote(has_plain_name ? place->function : "");
    g_string_append_printf(script,
                           "# A malloc that fails at the call with the number FAIL_ALLOCATION.\n"
                           "export FAILING_MALLOC=\"$work/failing-malloc.o\"\n"
                           "\"$CLANG\" -g -w -fPIC -fno-builtin -c -x c -o " FAILING_SCRIPT_OBJECT
                           " - <<'END' || exit 125\n%sEND\n\ncrashing_function=%s\n\n%s\n",
                           allocator, function, search);
}

void failing_script_launch(GString *script, const Report *crash, bool calls_point_alone)
{
    const FailedAllocation *failed = &crash->failed;
    if (failed->number)
        g_string_append_printf(script, "with_failing_allocation %" G_GUINT64_FORMAT " ",
                               calls_point_alone ? failed->number : failed->number_in_process);
}
