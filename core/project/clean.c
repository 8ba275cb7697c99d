#include "core/project/clean.h"

#include "core/project/logs.h"
#include "core/project/runs.h"
#include "core/project/workspace.h"

static bool remove_workspaces(const Project *project, Task *task, bool *in_use, GError **error)
{
    g_auto(GStrv) names = workspace_list(project);
    for (char **name = names; *name; name++) {
        GError *cause = NULL;
        if (workspace_remove(project, *name, &cause))
            continue;
        if (cause) {
            g_propagate_error(error, cause);
            return false;
        }
        task_report(task, TASK_NOTE, "kept the workspace \"%s\", which another vivo uses", *name);
        *in_use = true;
    }
    return true;
}

bool project_clean(const Project *project, Task *task, uint64_t *freed_bytes, GError **error)
{
    g_autofree char *runs = runs_folder(project);
    g_autofree char *logs = logs_folder(project);
    g_autofree char *cache = project_state_path(project, "cache");
    const char *const disposable[] = {runs, logs, cache};
    uint64_t before = files_disk_usage(project_state_folder(project));
    bool in_use = false;
    if (!remove_workspaces(project, task, &in_use, error))
        return false;
    for (size_t i = 0; !in_use && i < G_N_ELEMENTS(disposable); i++) {
        if (!files_remove(disposable[i], error))
            return false;
    }
    uint64_t after = files_disk_usage(project_state_folder(project));
    *freed_bytes = before > after ? before - after : 0;
    return true;
}
