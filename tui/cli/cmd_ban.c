#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_ban(Invocation *call, GError **error)
{
    g_autoptr(Config) config = project_load_config(call->project, error);
    g_autoptr(Target) target =
        config ? target_open(call->project, config, call->task, error) : NULL;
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
