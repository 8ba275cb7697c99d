#include "core/base/load.h"

#include <glib.h>
#include <sched.h>
#include <stdlib.h>

#define LOAD_FACTOR_MAX 10

unsigned processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

int64_t time_limit_under_load(int64_t idle_us)
{
    double load = 0;
    getloadavg(&load, 1);
    int64_t factor = (int64_t)load / g_get_num_processors();
    return idle_us * CLAMP(factor, 1, LOAD_FACTOR_MAX);
}
