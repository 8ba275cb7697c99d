#include "core/campaign/leftovers.h"

#include <errno.h>
#include <signal.h>
#include <sys/shm.h>

#include "core/base/files.h"

void leftovers_remove_segments(pid_t creator)
{
    struct shm_info totals;
    int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);
    for (int index = 0; index <= last; index++) {
        struct shmid_ds segment;
        int id = shmctl(index, SHM_STAT, &segment);
        if (id >= 0 && segment.shm_cpid == creator)
            shmctl(id, IPC_RMID, NULL);
    }
}

void leftovers_remove_folders(const Project *project)
{
    g_autofree char *runs = project_state_path(project, "run");
    g_autoptr(GDir) folder = g_dir_open(runs, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t owner = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_autofree char *path = g_build_filename(runs, name, NULL);
        if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH)
            files_remove(path, NULL);
    }
}
