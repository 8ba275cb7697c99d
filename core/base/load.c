#include "core/base/load.h"

#include <glib.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define LOAD_FACTOR_MAX 10

unsigned processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

uint64_t memory_size(void)
{
    uint64_t size = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    g_autofree char *limit = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &limit, NULL, NULL) &&
        g_ascii_isdigit(*limit))
        size = MIN(size, g_ascii_strtoull(limit, NULL, 10));
    return size;
}

int64_t time_limit_under_load(int64_t idle_us)
{
    double load = 0;
    getloadavg(&load, 1);
    int64_t factor = (int64_t)load / g_get_num_processors();
    return idle_us * CLAMP(factor, 1, LOAD_FACTOR_MAX);
}
