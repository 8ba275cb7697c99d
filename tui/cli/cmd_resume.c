#include "core/store/requests.h"
#include "tui/cli/points.h"

static bool run_resume(Invocation *call, GError **error)
{
    g_autofree char *point = NULL;
    g_autoptr(Store) store = points_open_running(call, &point, error);
    return store && requests_resume(store, point, error);
}

const Command command_resume = {
    .name = "resume",
    .usage = "[FUNC]",
    .summary = "resume the paused campaign, or one point",
    .max_args = 1,
    .run = run_resume,
};
