#include "tui/cli/explore.h"

static void warn_of_untraced(const Exploration *exploration, Task *task)
{
    uint32_t count = reach_untraced_count(exploration->reach, exploration->point);
    if (count)
        task_report(task, TASK_WARNING,
                    "%u %s not run cleanly in this build, and %s for nothing here; `vivo fuzz` "
                    "runs all seeds first",
                    count, count == 1 ? "seed has" : "seeds have", count == 1 ? "counts" : "count");
}

Exploration *exploration_open(const Invocation *call, const char *point, GError **error)
{
    g_autoptr(Exploration) exploration = g_new0(Exploration, 1);
    Config *config = exploration->config = project_load_config(call->project, error);
    if (!config || !(exploration->target = target_open(call->project, config, call->task, error)))
        return NULL;
    exploration->reach = reach_new(exploration->target);
    exploration->store = store_open(project_state_folder(call->project), error);
    if (!exploration->store ||
        !reach_refresh(exploration->reach, config, exploration->store, error))
        return NULL;
    if (point) {
        exploration->point =
            reach_find_point(exploration->reach, config_resolve_point(config, point), error);
        if (!exploration->point)
            return NULL;
    }
    if (!reach_record_missing(exploration->reach, config, exploration->point, call->task, error))
        return NULL;
    warn_of_untraced(exploration, call->task);
    return g_steal_pointer(&exploration);
}

void exploration_free(Exploration *exploration)
{
    if (!exploration)
        return;
    reach_free(exploration->reach);
    g_clear_pointer(&exploration->store, store_free);
    g_clear_pointer(&exploration->target, target_unref);
    g_clear_pointer(&exploration->config, config_unref);
    g_free(exploration);
}
