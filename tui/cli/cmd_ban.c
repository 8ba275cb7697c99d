#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_ban(Invocation *call, GError **error)
{
    g_autoptr(Target) target = cli_open_target(call, error);
    if (!target || !tag_ban(call->project, target_program(target), call->argv[0], error))
        return false;
    output_line("banned %s; remove its `ban` line from " CONFIG_FILE_NAME " to take that back",
                call->argv[0]);
    return true;
}

const Command command_ban = {
    .name = "ban",
    .usage = "FUNC",
    .summary = "keep vivo from choosing a function as a point",
    .details = "If the function is a point, that is removed. Its corpus and findings are kept.",
    .min_args = 1,
    .max_args = 1,
    .run = run_ban,
};
