#include "tui/cli/cli.h"
#include "tui/cli/help.h"

static bool run_help(Invocation *call, GError **error)
{
    if (call->argc == 0) {
        help_print_overview();
        return true;
    }
    const Command *command = cli_find_command(call->argv[0], error);
    if (command)
        help_print_command(command);
    return command != NULL;
}

const Command command_help = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "list the commands, or explain one",
    .max_args = 1,
    .projectless = true,
    .run = run_help,
};
