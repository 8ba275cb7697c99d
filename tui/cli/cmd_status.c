#include "core/actions/context.h"
#include "tui/cli/output.h"
#include "tui/cli/points.h"

static bool run_status(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(Status) status = status_read(call->project, context->config, context->store, error);
    if (!status)
        return false;
    if (call->json) {
        output_json(points_to_json(status));
        return true;
    }
    if (status->activity)
        output_line("the campaign is %s", status->activity);
    if (status->points->len)
        points_print_table(status);
    else if (!status->running)
        output_line("no points yet: `vivo fuzz` chooses some, and `vivo tag FUNC` adds one");
    points_print_machines(status);
    points_print_candidates(status);
    return true;
}

const Command command_status = {
    .name = "status",
    .summary = "show each point's state, speed and coverage",
    .details =
        "HOST, COVERED and REACHABLE count blocks: those that the host's own calls cover, those\n"
        "covered with fuzzing, and all that the point could get to.",
    .json = true,
    .run = run_status,
};
