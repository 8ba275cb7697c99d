#include "core/project/runs.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"

char *runs_folder(const Project *project)
{
    return project_state_path(project, "run");
}

char *runs_make(const Project *project, GError **error)
{
    g_autofree char *runs = runs_folder(project);
    g_autofree char *path = g_strdup_printf("%s/%d-XXXXXX", runs, (int)getpid());
    if (!files_make_folder(runs, error))
        return NULL;
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    error_set_errno(error, "cannot make a folder in %s", runs);
    return NULL;
}

void runs_remove_abandoned(const Project *project)
{
    g_autofree char *runs = runs_folder(project);
    g_auto(GStrv) names = files_list(runs, NULL);
    for (char **name = names; name && *name; name++) {
        pid_t owner = (pid_t)g_ascii_strtoll(*name, NULL, 10);
        g_autofree char *path = g_build_filename(runs, *name, NULL);
        if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH)
            files_remove(path, NULL);
    }
}
