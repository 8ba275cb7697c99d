/* The script that builds and runs a reproducer. It works in a temporary folder. */
#include "core/findings/repro/repro.h"

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/driver_build/host_program.h"
#include "core/driver_build/library.h"
#include "core/findings/proof/host_command.h"
#include "core/findings/proof/internal.h"
#include "core/findings/repro/failing_script.h"
#include "core/program/system_libraries.h"
#include "plugins/wire/build_remark.h"

#include <math.h>

#define HANG_FACTOR 3 /* a hang must outlast its time limit so many times, and at least: */
#define HANG_SECONDS 3
#define SERVER_FACTOR 3 /* on a busy machine a call may come later than it did when recorded */

typedef struct {
    const Repro *repro;
    const ReplaySetup *setup;
    const Program *program;
    GString *text;
} Script;

/* Appends a space and one word, quoted if it has to be. */
static void word(GString *text, const char *prefix, const char *value)
{
    g_autofree char *quoted = syntax_shell_word(value);
    g_string_append_printf(text, " %s%s", prefix, quoted);
}

static void path_word(GString *text, const char *path)
{
    word(text, strchr("-@", *path) ? "./" : "", path);
}

static void write_opening(const Script *script)
{
    const Repro *repro = script->repro;
    const char *file = script->setup->function->file;
    g_autofree char *title = finding_title(repro->finding);
    g_autofree char *comment = syntax_comment(title);
    bool in_checkout = !g_path_is_absolute(file) && !replay_setup_driver(script->setup);
    g_autofree char *landmark = g_shell_quote(in_checkout ? file : CONFIG_FILE_NAME);
    g_autofree char *root = g_shell_quote(repro->root);
    bool undefined = strstr(finding_best_input(repro->finding)->sanitizers, "undefined");
    g_string_append_printf(
        script->text,
        "#!/bin/sh\n"
        "# Reproduces %s.\n"
        "# It takes the path of a checkout, which is left as it is.\n"
        "set -eu\n"
        "here=$(cd \"$(dirname \"$0\")\" && pwd)\n"
        "if [ $# -gt 0 ]; then cd \"$1\"; elif [ ! -e %s ]; then cd %s; fi\n"
        "work=$(mktemp -d)\n"
        "trap 'rm -rf \"$work\"' EXIT\n"
        "CLANG=$(command -v \"${CLANG:-clang}\") || { echo 'clang is missing' >&2; exit 125; }\n"
        "export CLANG\n"
        "# The sanitizers of older clang versions fail at random under address randomisation.\n"
        "steady='setarch -R'\n"
        "$steady true 2>/dev/null || steady=\n"
        "export SANITIZE='-g -w -fno-omit-frame-pointer -fno-optimize-sibling-calls "
        "-mllvm -instcombine-maxarray-size=0 -U_FORTIFY_SOURCE -fsanitize=address%s'\n\n",
        comment, landmark, root, undefined ? ",undefined -fno-sanitize-recover=all" : "");
    failing_script_define(script->text, script->setup->crash);
}

static void write_copy(const Script *script)
{
    g_string_append(
        script->text,
        "# A copy of the checkout without what earlier builds left in it.\n"
        "mkdir \"$work/tree\" \"$work/bin\"\n"
        "tar -cf - --exclude=.git --exclude=.vivo . | tar -xf - -C \"$work/tree\"\n"
        "cd \"$work/tree\"\n"
        "find . \\( -name '*.o' -o -name '*.lo' -o -name '*.la' -o -name CMakeCache.txt \\\n"
        "    -o -name CMakeFiles -o -name meson-private \\) -prune -exec rm -rf {} +\n"
        "rm -f --");
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        /* Drivers lie outside the tree, and are vivo's to keep. */
        if (module->kind != MODULE_OBJECT && module->instrumented != INSTRUMENTED_NONE &&
            !g_path_is_absolute(module->path))
            word(script->text, "", module->path);
    }
    g_string_append(script->text, "\n");
}

static void write_cflags(const Script *script)
{
    const char *cflags = config_project(script->setup->config)->cflags.text;
    g_auto(GStrv) words = NULL;
    if (!cflags || !g_shell_parse_argv(cflags, NULL, &words, NULL))
        return;
    for (char **flag = words; *flag; flag++)
        word(script->text, "", *flag);
}

/* clang takes the options out that vivo-cc did, as its log tells. */
static void write_dropped_options(const Script *script)
{
    static const char remark[] = BUILD_REMARK "left out ";
    g_autofree char *log =
        files_read(workspace_log_path(target_workspace(script->setup->point->target)), NULL, NULL);
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = log; at && (at = strstr(at, remark));) {
        at += strlen(remark);
        const char *end = strstr(at, ", ");
        if (end)
            strings_add_once(edits, g_strdup_printf("x%.*s", (int)(end - at), at));
    }
    if (edits->len == 0)
        return;
    g_auto(GStrv) words = strings_end(g_steal_pointer(&edits));
    g_autofree char *joined = g_strjoinv(" ", words);
    g_autofree char *quiet = g_strconcat("#", joined, NULL);
    g_string_append(script->text, "# Options that only gcc knows.\nexport");
    word(script->text, "CCC_OVERRIDE_OPTIONS=", quiet);
    g_string_append_c(script->text, '\n');
}

static void write_build(const Script *script)
{
    g_string_append(script->text,
                    "\n# Whichever compiler the build calls is clang with the sanitizer.\n"
                    "cat >\"$work/bin/cc\" <<'END'\n"
                    "#!/bin/sh\n"
                    "case $0 in *++) mode=g++ ;; *) mode=gcc ;; esac\n"
                    "case \" $* \" in *' -shared '*) set -- \"$@\" -Wl,-z,undefs ;; esac\n");
    if (script->setup->crash->failed.number)
        g_string_append(script->text,
                        "case \" $* \" in *' -'[cES]' '* | *' -shared '*) ;;\n"
                        "*' -o '*) set -- " FAILING_SCRIPT_OBJECT " \"$@\" ;; esac\n");
    g_string_append(script->text, "PATH=${PATH#*\"$SHIMS\":} exec \"$CLANG\" --driver-mode=$mode");
    write_cflags(script);
    g_string_append(script->text,
                    " \"$@\" $SANITIZE\n"
                    "END\n"
                    "chmod +x \"$work/bin/cc\"\n"
                    "for name in gcc clang c++ g++ clang++; do ln -s cc \"$work/bin/$name\"; done\n"
                    "export SHIMS=\"$work/bin\" PATH=\"$work/bin:$PATH\" CC=cc CXX=c++ "
                    "ASAN_OPTIONS=detect_leaks=0:detect_odr_violation=0\n");
    write_dropped_options(script);
    g_string_append(script->text, "$steady sh -c");
    word(script->text, "", config_project(script->setup->config)->build.text);
    g_string_append(script->text,
                    " >\"$work/log\" 2>&1 ||\n    { cat \"$work/log\" >&2; exit 125; }\n");
}

static void write_sanitizer_options(const Script *script)
{
    g_autofree char *options = proof_asan_options(
        finding_best_input(script->repro->finding)->report, script->setup->point->memory_limit);
    g_string_append_printf(script->text,
                           "\nexport UBSAN_OPTIONS=print_stacktrace=1:report_error_type=1\n"
                           "export ASAN_OPTIONS=%s\n",
                           options);
}

/* How long a run must last to count as the finding's hang; 0 if that is no hang. */
static double hang_seconds(const Script *script)
{
    double seconds = ceil((double)script->setup->point->timeout_us * HANG_FACTOR / G_USEC_PER_SEC);
    return script->repro->finding->class == CRASH_HANG ? MAX(seconds, HANG_SECONDS) : 0;
}

/* Ends with the words that go before the command. */
static void write_launch(const Script *script, bool calls_point_alone)
{
    write_sanitizer_options(script);
    failing_script_launch(script->text, script->setup->crash, calls_point_alone);
    g_string_append(script->text, "$steady");
    if (hang_seconds(script) > 0)
        g_string_append_printf(script->text, " timeout -s ABRT %.0f", hang_seconds(script));
}

/* The library's sources in the largest module that has the function. */
static GPtrArray *library_sources(const Script *script)
{
    const Module *home = NULL;
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module_has_unit(module, script->setup->function->unit) &&
            (!home || module->n_units > home->n_units))
            home = module;
    }
    GPtrArray *sources = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; home && i < home->n_units; i++) {
        const Unit *unit = home->units[i];
        if (unit->is_library && !unit->defines_main &&
            g_strcmp0(unit->file, repro_included_unit(script->repro)) != 0)
            strings_add_once(sources, g_strdup(unit->file));
    }
    return sources;
}

static void write_compiler(const Script *script)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    strings_add_once(folders, g_strdup("."));
    bool has_driver = replay_setup_driver(script->setup) != NULL;
    for (uint32_t i = 0; i < program_n_functions(script->program); i++) {
        const Function *function = program_function(script->program, i);
        /* A driver includes the source of a function that has no header. */
        const char *file = function->header;
        if (!file && has_driver)
            file = function->file;
        if (!function->is_library || !file || g_path_is_absolute(file))
            continue;
        /* A header in include/name/ is included as <name/header.h>. */
        g_autofree char *folder = g_path_get_dirname(file);
        strings_add_once(folders, g_path_get_dirname(folder));
        strings_add_once(folders, g_steal_pointer(&folder));
    }
    g_string_append(script->text, "# shellcheck disable=SC2086\n\"$CLANG\" $SANITIZE");
    write_cflags(script);
    for (guint i = 0; i < folders->len; i++)
        word(script->text, "-I", folders->pdata[i]);
    g_string_append(script->text, " -o \"$work/repro\" \"$here/" REPRO_PROGRAM "\" \\\n   ");
}

static void write_program_run(const Script *script)
{
    if (script->setup->crash->failed.number)
        g_string_append(script->text, " " FAILING_SCRIPT_OBJECT);
    g_string_append(script->text, " || exit 125\ncd \"$work\"\n");
    write_launch(script, true);
    g_string_append(script->text, " ./repro </dev/null\n");
}

static bool write_compile(const Script *script)
{
    g_autoptr(GPtrArray) sources = library_sources(script);
    write_compiler(script);
    for (guint i = 0; i < sources->len; i++)
        path_word(script->text, sources->pdata[i]);
    g_auto(GStrv) installed = system_libraries_find(script->program);
    for (char **flag = installed; *flag; flag++)
        word(script->text, "", *flag);
    write_program_run(script);
    return true;
}

/* The flags with which the build compiled the function or, for a driver, the code that crashes. */
static void write_unit_flags(const Script *script, const Library *library)
{
    const Unit *own = program_find_unit(script->program, script->setup->function->unit);
    const char *file = NULL;
    if (replay_setup_driver(script->setup))
        file = script->repro->finding->file;
    else if (own)
        file = own->file;
    const LibraryUnit *unit = file ? library_find_unit(library, file) : NULL;
    g_auto(GStrv) flags = unit ? library_unit_flags(unit) : NULL;
    if (flags)
        library_append_words(library, script->text, flags);
}

static bool write_link(const Script *script)
{
    write_copy(script);
    write_build(script);
    write_compiler(script);
    g_autoptr(Library) library =
        library_new(target_workspace(script->setup->point->target), script->program, NULL);
    write_unit_flags(script, library);
    g_string_append(script->text, " -Wl,--as-needed -Wl,--start-group");
    bool any = false;
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module->instrumented == INSTRUMENTED_NONE ||
            (module->kind != MODULE_ARCHIVE && module->kind != MODULE_SHARED))
            continue;
        g_autofree char *folder = g_path_get_dirname(module->path);
        word(script->text, "\"$PWD\"/", module->path);
        if (module->kind == MODULE_SHARED)
            word(script->text, "-Xlinker -rpath -Xlinker \"$PWD\"/", folder);
        any = true;
    }
    g_string_append(script->text, " -Wl,--end-group");
    g_auto(GStrv) outside = library_link_flags(library);
    library_append_words(library, script->text, outside);
    write_program_run(script);
    return any;
}

static void write_test_suite(const Script *script)
{
    g_string_append(script->text, "$steady sh -c");
    word(script->text, "", config_project(script->setup->config)->tests.text);
    g_string_append(script->text, " >\"$work/log\" 2>&1 || true\n");
}

/* Builds the project, and whatever else the host takes. */
static void write_host_build(const Script *script, const Host *host, bool with_suite)
{
    write_build(script);
    g_autofree char *compiling =
        host_program_script(target_workspace(script->setup->point->target), script->program,
                            config_find_host(script->setup->config, host->name));
    if (compiling) {
        g_string_append_printf(script->text, "# The build leaves this program out.\n%s", compiling);
        return;
    }
    if (!config_project(script->setup->config)->tests.text)
        return;
    if (with_suite) {
        g_string_append(script->text, "# The test suite builds the test and its files.\n");
        write_test_suite(script);
        return;
    }
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module->kind != MODULE_EXECUTABLE || g_path_is_absolute(module->path) ||
            !host_command_names(script->setup->point->target, host, module->path))
            continue;
        word(script->text, "[ -x ", module->path);
        g_string_append(script->text, " ] || ");
        write_test_suite(script);
    }
}

/* A test's own standard input is kept with the survey, which the reader does not have. */
static void write_host_run(const Script *script, const Host *host, const char *command)
{
    size_t size = 0;
    g_autofree char *input = host->input ? files_read(host->input, &size, NULL) : NULL;
    if (input) {
        g_autofree char *encoded = g_base64_encode((const guchar *)input, size);
        g_string_append_printf(script->text, "base64 -d >\"$work/stdin\" <<'END'\n%s\nEND\n",
                               encoded);
    }
    write_launch(script, false);
    word(script->text, "sh -c ", command);
    g_string_append(script->text, input ? " <\"$work/stdin\"\n" : " </dev/null\n");
}

/* A copy, as the host may write to it. */
static void write_input_copy(const Script *script)
{
    g_string_append(script->text, "cp \"$here/" REPRO_INPUT "\" \"$work/input\"\n"
                                  "export INPUT=\"$work/input\" TREE=\"$work/tree\"\n");
}

static void write_stimulus(const Script *script, const Host *host, double seconds)
{
    g_string_append_printf(
        script->text,
        "\n# The client is run until it first succeeds, since the server may not be up yet.\n"
        "timeout %.0f sh -c 'until sh -c \"$1\"; do sleep 0.1; done' sh",
        seconds);
    word(script->text, "", host->stimulus);
    g_string_append(script->text,
                    " </dev/null >/dev/null 2>&1 &\nclient=$!\n"
                    "trap 'kill \"$client\" 2>/dev/null || true; rm -rf \"$work\"' EXIT\n");
}

/* The sanitizer takes SIGABRT although the shell ignores it, and prints where a hang is. */
static void write_server_run(const Script *script, const Host *host)
{
    double limit = (double)target_host_limit(script->setup->point->target, host) / G_USEC_PER_SEC;
    double hang = hang_seconds(script);
    double seconds = ceil(host->seconds > 0 ? SERVER_FACTOR * host->seconds : limit) + hang;
    if (host->stimulus)
        write_stimulus(script, host, seconds);
    write_sanitizer_options(script);
    if (script->setup->crash->failed.number)
        g_string_append_printf(script->text, "export FAIL_ALLOCATION=%" G_GUINT64_FORMAT "\n",
                               script->setup->crash->failed.number_in_process);
    g_string_append_printf(script->text,
                           "# The pipe is for a server that goes into the background.\n"
                           "$steady timeout -k 30 -s %s %.0f sh -c 'trap \"\" ABRT\n"
                           "    { sh -c \"$1\"; echo $? >\"$2\"; } 2>&1 | cat >&2\n"
                           "    exit \"$(cat \"$2\")\"' sh",
                           hang > 0 ? "ABRT" : "TERM", seconds);
    word(script->text, "", host->command);
    g_string_append(script->text, " \"$work/status\" </dev/null\n");
}

static const Host *find_host(const ReplaySetup *setup)
{
    return survey_find_host(target_survey(setup->point->target), setup->call->host);
}

const Host *repro_server(const Repro *repro)
{
    const Host *host = find_host(repro->setup);
    return host && (host->seconds > 0 || host->stimulus) ? host : NULL;
}

static void write_own_run(const Script *script, const Host *host)
{
    g_autofree char *command = host_command(script->setup->point->target, host);
    if (repro_server(script->repro))
        write_server_run(script, host);
    else
        write_host_run(script, host, command);
}

static bool write_unchanged_host(const Script *script)
{
    const Host *host = find_host(script->setup);
    if (!host)
        return false;
    write_copy(script);
    write_host_build(script, host, !host->command);
    write_own_run(script, host);
    return true;
}

static bool write_patch(const Script *script)
{
    const Host *host = find_host(script->setup);
    if (!host)
        return false;
    write_copy(script);
    g_string_append(script->text, "patch -s -p1 <\"$here/" REPRO_PATCH "\" || exit 125\n");
    g_string_append(script->text, "# The build may run the program, and must not crash.\n"
                                  "export " REPRO_OFF "=1\n");
    write_host_build(script, host, !host->command);
    g_string_append(script->text, "unset " REPRO_OFF "\n");
    if (script->setup->call->input)
        write_input_copy(script);
    write_own_run(script, host);
    return true;
}

char *repro_input_script(const Repro *repro, const Delivery *delivery, bool with_suite)
{
    Script script = {repro, repro->setup, replay_setup_program(repro->setup), g_string_new(NULL)};
    write_opening(&script);
    write_copy(&script);
    write_host_build(&script, delivery->host, with_suite);
    write_input_copy(&script);
    write_host_run(&script, delivery->host, delivery->command);
    return g_string_free(script.text, false);
}

char *repro_script(const Repro *repro, ScriptKind kind)
{
    static bool (*const writers[])(const Script *) = {[SCRIPT_COMPILE] = write_compile,
                                                      [SCRIPT_LINK] = write_link,
                                                      [SCRIPT_PATCH] = write_patch,
                                                      [SCRIPT_HOST] = write_unchanged_host};
    g_autoptr(GString) text = g_string_new(NULL);
    Script script = {repro, repro->setup, replay_setup_program(repro->setup), text};
    write_opening(&script);
    return writers[kind](&script) ? g_strdup(text->str) : NULL;
}
