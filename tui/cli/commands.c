/* The table of commands, from the list of cmd_*.c files that the Makefile writes. */
#include "tui/cli/cli.h"

#include "core/base/error.h"
#include "core/base/spelling.h"

#define COMMAND(name) extern const Command command_##name;
#include "commands.inc"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc"
#undef COMMAND
    NULL,
};

const Command *const *cli_commands(void)
{
    return commands;
}

const Command *cli_find_command(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {0};
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        names[i] = commands[i]->name;
    }
    g_autofree char *hint = spelling_hint(name, names);
    error_set(error, VIVO_ERROR_USAGE, "no command \"%s\"%s", name,
              *hint ? hint : "; `vivo help` lists them");
    return NULL;
}
