#include "core/findings/record/finding_write.h"
#include "tui/cli/finding_command.h"
#include "tui/cli/output.h"

static char *note;

static const GOptionEntry options[] = {
    {"note", 'm', 0, G_OPTION_ARG_FILENAME, &note, "say why; an empty text removes the note",
     "TEXT"},
    {0},
};

static bool run_mark(Invocation *call, GError **error)
{
    g_autoptr(FindingCommand) work = finding_command_open(call, error);
    if (!work || !finding_mark(work->store, work->finding->id, call->argv[1], note, error) ||
        !finding_command_reload(work, error))
        return false;
    if (call->json)
        output_json(finding_to_json(work->finding));
    else
        output_line("%s is %s", work->finding->id, finding_state_name(work->finding->state));
    return true;
}

const Command command_mark = {
    .name = "mark",
    .usage = "ID STATE [--note TEXT]",
    .summary = "record your verdict on a finding",
    .details = "STATE is open, false-positive, flaky or fixed; auto withdraws the verdict. It\n"
               "outlasts constraints and campaigns.",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .json = true,
    .run = run_mark,
};
