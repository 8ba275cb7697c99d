#include "core/base/error.h"
#include "core/base/text.h"
#include "core/fleet/merge.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static char *snapshot;

static const GOptionEntry options[] = {
    {"snapshot", 0, 0, G_OPTION_ARG_FILENAME, &snapshot,
     "then write a copy of the store, safe to take while a campaign runs", "DIR"},
    {0},
};

static bool run_merge(Invocation *call, GError **error)
{
    if (!call->argc && !snapshot)
        return error_set(error, VIVO_ERROR_USAGE, "name a folder to merge, or give --snapshot");
    g_autoptr(Store) store = store_open(project_state_folder(call->project), error);
    if (!store)
        return false;
    MergeGain gain = {0};
    for (int i = 0; i < call->argc; i++) {
        if (!merge_from(store, call->argv[i], &gain, call->task, error))
            return false;
    }
    if (snapshot && !merge_write_snapshot(store, snapshot, error))
        return false;
    if (call->json)
        output_json(json_pack("{si si}", "seeds", (int)gain.seeds, "findings", (int)gain.findings));
    else if (call->argc)
        output_line("%u new seed%s, %u new finding%s", gain.seeds, text_plural(gain.seeds),
                    gain.findings, text_plural(gain.findings));
    return true;
}

const Command command_merge = {
    .name = "merge",
    .usage = "[DIR]... [--snapshot DIR]",
    .summary = "take in other machines' corpora and findings",
    .details =
        "Each DIR is a copy of the project, its .vivo folder, or a snapshot. Merging one again\n"
        "changes nothing. A running campaign picks the seeds up.",
    .options = options,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_merge,
};
