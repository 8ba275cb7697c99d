#include "core/actions/findings.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static bool run_join(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(Finding) finding =
        action_join(context, call->argv[0], (const char *const *)call->argv + 1, error);
    if (!finding)
        return false;
    if (call->json)
        output_json(finding_to_json(finding));
    else
        output_line("they are one finding, %s, which is %s", finding->id,
                    finding_state_name(finding->state));
    return true;
}

const Command command_join = {
    .name = "join",
    .usage = "ID ID...",
    .summary = "make one finding of several that have one cause",
    .details = "The first ID names it, and the others go on leading to it. It keeps all their\n"
               "inputs, verdicts and notes. `vivo split` takes it apart again.",
    .min_args = 2,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_join,
};
