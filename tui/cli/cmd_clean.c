#include "core/base/quantity.h"
#include "core/project/clean.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_clean(Invocation *call, GError **error)
{
    uint64_t freed;
    if (!project_clean(call->project, call->task, &freed, error))
        return false;
    g_autofree char *size = quantity_format_size(freed);
    if (call->json)
        output_json(json_pack("{sI}", "freed_bytes", (json_int_t)freed));
    else
        output_line("freed %s; seeds and findings are kept", size);
    return true;
}

const Command command_clean = {
    .name = "clean",
    .summary = "remove builds and logs, and keep seeds and findings",
    .details =
        "What a running vivo uses is kept. The next command that needs a build makes it again.",
    .json = true,
    .run = run_clean,
};
