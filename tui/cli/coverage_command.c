#include "tui/cli/coverage_command.h"
#include "core/discovery/discovery.h"

static void warn_of_untraced(const CoverageCommand *command, Task *task)
{
    uint32_t count = reach_untraced_count(command->reach, command->point);
    if (count)
        task_report(task, TASK_WARNING,
                    "%u %s not run cleanly in this build, and %s for nothing here; `vivo fuzz` "
                    "runs all seeds first",
                    count, count == 1 ? "seed has" : "seeds have", count == 1 ? "counts" : "count");
}

CoverageCommand *coverage_command_open(const Invocation *call, const char *point, GError **error)
{
    g_autoptr(CoverageCommand) command = g_new0(CoverageCommand, 1);
    Config *config = command->config = discovery_load_config(call->project, call->task, error);
    if (!config || !(command->target = target_open(call->project, config, call->task, error)))
        return NULL;
    command->reach = reach_new(command->target);
    command->store = store_open(project_state_folder(call->project), error);
    if (!command->store || !reach_refresh(command->reach, config, command->store, error))
        return NULL;
    if (point) {
        command->point =
            reach_find_point(command->reach, config_resolve_point(config, point), error);
        if (!command->point)
            return NULL;
    }
    if (!reach_record_missing(command->reach, config, command->point, call->task, error))
        return NULL;
    warn_of_untraced(command, call->task);
    return g_steal_pointer(&command);
}

void coverage_command_free(CoverageCommand *command)
{
    if (!command)
        return;
    reach_free(command->reach);
    g_clear_pointer(&command->store, store_free);
    g_clear_pointer(&command->target, target_unref);
    g_clear_pointer(&command->config, config_unref);
    g_free(command);
}
