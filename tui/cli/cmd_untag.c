#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_untag(Invocation *call, GError **error)
{
    if (!tag_remove(call->project, call->argv[0], error))
        return false;
    output_line("untagged %s; its corpus and findings are kept", call->argv[0]);
    return true;
}

const Command command_untag = {
    .name = "untag",
    .usage = "FUNC",
    .summary = "remove a point, keeping its corpus and findings",
    .min_args = 1,
    .max_args = 1,
    .run = run_untag,
};
