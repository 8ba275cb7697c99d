#include "core/store/requests.h"
#include "tui/cli/points.h"

static gboolean only_here;

static const GOptionEntry options[] = {
    {"here", 0, 0, G_OPTION_ARG_NONE, &only_here, "let the machines of `--on` go on", NULL},
    {0},
};

static bool run_pause(Invocation *call, GError **error)
{
    g_autofree char *point = NULL;
    g_autoptr(Store) store = points_open_running(call, &point, error);
    if (!store)
        return false;
    if (only_here)
        return requests_pause_here(store, point, error);
    return requests_pause(store, point, error);
}

const Command command_pause = {
    .name = "pause",
    .usage = "[FUNC] [--here]",
    .summary = "pause the running campaign, or one point, on all its machines",
    .options = options,
    .max_args = 1,
    .run = run_pause,
};
