#include "core/discovery/time_budget.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    CLOCK_FACTOR = 3, /* times as long may pass on the clock */
    LOAD_FACTOR_MAX = 10,
};

static int64_t children_cpu_us(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

int64_t time_limit_under_load(int64_t idle_us)
{
    double load = 0;
    getloadavg(&load, 1);
    int64_t factor = (int64_t)load / g_get_num_processors();
    return idle_us * CLAMP(factor, 1, LOAD_FACTOR_MAX);
}

TimeBudget time_budget_start(int seconds)
{
    return (TimeBudget){children_cpu_us(), g_get_monotonic_time(), seconds};
}

bool time_budget_is_spent(const TimeBudget *budget)
{
    int64_t limit_us = (int64_t)g_atomic_int_get(&budget->seconds) * G_USEC_PER_SEC;
    return children_cpu_us() - budget->cpu_began_us > limit_us ||
           g_get_monotonic_time() - budget->clock_began_us >
               time_limit_under_load(limit_us * CLOCK_FACTOR);
}
