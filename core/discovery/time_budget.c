#include "core/discovery/time_budget.h"

#include <glib.h>
#include <sys/resource.h>

#include "core/base/load.h"

#define CLOCK_FACTOR 3 /* times as long may pass on the clock */

static int64_t children_cpu_us(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

TimeBudget time_budget_start(int seconds, bool by_clock)
{
    return (TimeBudget){children_cpu_us(), g_get_monotonic_time(), seconds, by_clock};
}

bool time_budget_is_spent(const TimeBudget *budget)
{
    int64_t limit_us = (int64_t)g_atomic_int_get(&budget->seconds) * G_USEC_PER_SEC;
    int64_t passed_us = g_get_monotonic_time() - budget->clock_began_us;
    if (budget->by_clock)
        return passed_us > time_limit_under_load(limit_us);
    return children_cpu_us() - budget->cpu_began_us > limit_us ||
           passed_us > time_limit_under_load(limit_us * CLOCK_FACTOR);
}
