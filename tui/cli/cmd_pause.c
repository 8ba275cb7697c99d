#include "core/store/requests.h"
#include "tui/cli/points.h"

static bool run_pause(Invocation *call, GError **error)
{
    g_autofree char *point = NULL;
    g_autoptr(Store) store = points_open_running(call, &point, error);
    return store && requests_pause(store, point, error);
}

const Command command_pause = {
    .name = "pause",
    .usage = "[FUNC]",
    .summary = "pause the running campaign, or one point",
    .max_args = 1,
    .run = run_pause,
};
