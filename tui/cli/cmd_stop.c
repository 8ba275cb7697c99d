#include "core/campaign/control.h"
#include "tui/cli/cli.h"

static bool run_stop(Invocation *call, GError **error)
{
    if (!control_running(call->project)) {
        task_report(call->task, TASK_NOTE, "no campaign is running");
        return true;
    }
    g_autoptr(Store) store = store_open(project_state_folder(call->project), error);
    task_report(call->task, TASK_STEP, "waiting for the campaign to end");
    return store && control_stop(call->project, store, call->task, error);
}

const Command command_stop = {
    .name = "stop",
    .summary = "end the running campaign, and wait until it has ended",
    .run = run_stop,
};
