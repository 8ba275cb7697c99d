/* A limit on how long programs are tried. It counts the processor time of vivo's children, so that
 * a busy machine finds the same hosts as an idle one. The clock limits programs that only wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t cpu_began_us;
    int64_t clock_began_us;
    int seconds;   /* of processor time; any thread may change it, atomically */
    bool by_clock; /* beside a campaign, whose workers are vivo's children too */
} TimeBudget;

TimeBudget time_budget_start(int seconds, bool by_clock);
bool time_budget_is_spent(const TimeBudget *budget);
