#include "core/campaign/control.h"
#include "tui/cli/points.h"

static bool run_pause(Invocation *call, GError **error)
{
    g_autoptr(Store) store = points_open_running(call, error);
    return store && control_pause(store, call->argc ? call->argv[0] : NULL, true, error);
}

const Command command_pause = {
    .name = "pause",
    .usage = "[FUNC]",
    .summary = "pause the running campaign, or one point",
    .max_args = 1,
    .run = run_pause,
};
