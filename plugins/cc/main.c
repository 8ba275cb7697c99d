/* vivo-cc and vivo-c++: clang, with vivo's instrumentation. See docs/architecture.md. */
#include "plugins/cc/compile.h"
#include "plugins/cc/gcc_options.h"
#include "plugins/cc/link.h"
#include "plugins/cc/probe.h"
#include "plugins/wire/build_remark.h"

static int run_plain_clang(const Toolchain *toolchain, char *const *args, GPtrArray *dropped)
{
    g_autoptr(GPtrArray) argv = toolchain_argv(toolchain);
    for (; *args; args++) {
        if (!g_ptr_array_find_with_equal_func(dropped, *args, g_str_equal, NULL))
            toolchain_add(argv, *args, NULL);
    }
    return toolchain_exec(argv);
}

/* Feature tests and precompiled headers must agree with the compilation that follows. */
static int translate(const Toolchain *toolchain, const Command *command)
{
    g_autoptr(GPtrArray) argv = toolchain_argv(toolchain);
    toolchain_add(argv, "-fPIC", NULL);
    command_add_words(argv, command, ~WORD_OVERRIDDEN);
    toolchain_add_sanitizers(toolchain, argv);
    toolchain_add_leniency(toolchain, argv);
    return toolchain_exec(argv);
}

/* A probe may be asking whether an option exists, and then clang has to refuse it. CMake also adds
 * the project's options to all its other probes, which must not fail for that. It takes the words
 * "unknown option" in the remark as a no, so both kinds get the right answer. */
static GPtrArray *drop_gcc_options(const Toolchain *toolchain, Command *command, ProbeKind probe)
{
    bool is_question = probe == PROBE_OTHER || command->kind == COMMAND_QUERY;
    if (is_question && !toolchain->stands_for_gcc)
        return g_ptr_array_new();
    GPtrArray *dropped = gcc_options_drop(toolchain, command);
    for (unsigned i = 0; i < dropped->len && !is_question; i++)
        fprintf(stderr, BUILD_REMARK "left out %s, an unknown option to clang\n",
                (char *)dropped->pdata[i]);
    return dropped;
}

/* The command with the options of VIVO_CFLAGS before its own. */
static Command *parse_with_defaults(char *const *args)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) defaults = NULL;
    const char *cflags = g_getenv("VIVO_CFLAGS");
    if (cflags && g_shell_parse_argv(cflags, NULL, &defaults, NULL))
        g_strv_builder_addv(words, (const char **)defaults);
    g_strv_builder_addv(words, (const char **)args);
    g_auto(GStrv) all = g_strv_builder_end(words);
    return command_parse(all);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(Toolchain) toolchain = toolchain_new(argv[0]);
    if (!toolchain)
        return 2;
    g_autoptr(Command) command = parse_with_defaults(argv + 1);
    ProbeKind probe = probe_recognise(toolchain, command);
    g_autoptr(GPtrArray) dropped = drop_gcc_options(toolchain, command, probe);
    if (command->kind == COMMAND_QUERY ||
        (probe != PROBE_NONE && !probe_links_instrumented_code(command)))
        return run_plain_clang(toolchain, argv + 1, dropped);
    if (command->kind == COMMAND_COMPILE)
        return compile_command(toolchain, command);
    if (command->kind == COMMAND_LINK)
        return link_command(toolchain, command);
    return translate(toolchain, command);
}
