#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_keep(Invocation *call, GError **error)
{
    g_autoptr(Target) target = cli_open_target(call, error);
    TagEdit edit = {.function = call->argv[0], .automatic = true};
    g_autofree char *name = target ? tag_point(call->project, target, &edit, NULL, error) : NULL;
    if (!name)
        return false;
    output_line("%s is yours, and vivo will not retire it", name);
    return true;
}

const Command command_keep = {
    .name = "keep",
    .usage = "FUNC",
    .summary = "make one of vivo's own points or candidates yours",
    .min_args = 1,
    .max_args = 1,
    .run = run_keep,
};
