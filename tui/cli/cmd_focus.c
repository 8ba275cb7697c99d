#include "core/store/requests.h"
#include "tui/cli/points.h"

static bool run_focus(Invocation *call, GError **error)
{
    g_autofree char *point = NULL;
    g_autoptr(Store) store = points_open_running(call, &point, error);
    return store && requests_focus(store, point, error);
}

const Command command_focus = {
    .name = "focus",
    .usage = "[FUNC]",
    .summary = "give one point all the time; with no point, share it again",
    .max_args = 1,
    .run = run_focus,
};
