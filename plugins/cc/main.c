/* vivo-cc and vivo-c++: clang, with vivo's instrumentation. See docs/building.md. */
#include "plugins/cc/compile.h"
#include "plugins/cc/link.h"

static int pass_through(const Toolchain *toolchain, const Command *command, char *const *args)
{
    g_autoptr(GPtrArray) argv = toolchain_argv(toolchain);
    if (command->kind == COMMAND_QUERY) {
        for (; *args; args++)
            toolchain_add(argv, *args, NULL);
    } else {
        /* Feature tests and precompiled headers must agree with the compilation that follows. */
        toolchain_add(argv, "-fPIC", NULL);
        command_add_words(argv, command, ~WORD_OVERRIDDEN);
        toolchain_add_sanitizers(toolchain, argv);
        toolchain_add_leniency(toolchain, argv);
    }
    return toolchain_exec(argv);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(Toolchain) toolchain = toolchain_new(argv[0]);
    if (!toolchain)
        return 2;
    g_autoptr(Command) command = command_parse(argv + 1);
    if (command->kind == COMMAND_COMPILE)
        return compile_command(toolchain, command);
    if (command->kind == COMMAND_LINK)
        return link_command(toolchain, command);
    return pass_through(toolchain, command, argv + 1);
}
