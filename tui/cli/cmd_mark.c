#include "core/actions/verdicts.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static char *note;

static const GOptionEntry options[] = {
    {"note", 'm', 0, G_OPTION_ARG_FILENAME, &note, "say why; an empty text removes the note",
     "TEXT"},
    {0},
};

static bool run_mark(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(Finding) finding = action_mark(context, call->argv[0], call->argv[1], note, error);
    if (!finding)
        return false;
    if (call->json)
        output_json(finding_to_json(finding));
    else
        output_line("%s is %s%s", finding->id, finding_state_name(finding->state),
                    finding->listed ? "; commit " VERDICTS_FILE_NAME : "");
    return true;
}

const Command command_mark = {
    .name = "mark",
    .usage = "ID STATE [--note TEXT]",
    .summary = "record your verdict on a finding",
    .details = "STATE is open, false-positive, flaky or fixed; auto withdraws the verdict. It\n"
               "outlasts constraints and campaigns. To share it with CI, see `vivo help verdicts`.",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .json = true,
    .run = run_mark,
};
