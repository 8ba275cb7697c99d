#include "plugins/keeper/segments.h"

#include <stddef.h>
#include <sys/shm.h>

void segments_remove(pid_t creator, time_t since)
{
    struct shm_info totals;
    int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);
    for (int index = 0; index <= last; index++) {
        struct shmid_ds segment;
        int id = shmctl(index, SHM_STAT, &segment);
        if (id >= 0 && segment.shm_cpid == creator && segment.shm_ctime >= since)
            shmctl(id, IPC_RMID, NULL);
    }
}
