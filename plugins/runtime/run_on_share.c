#include "plugins/runtime/run_on_share.h"

#include <x86intrin.h>

#include "plugins/runtime/sys.h"

/* The time for running on, against that for the calls. A bug may hide in covered code too. */
#define RATIO_MIN 0.5
#define RATIO_MAX 16.0

/* After so many executions, what has been counted weighs half. */
#define HALF_LIFE 16384

typedef struct {
    double time;
    double gains;
} Yield;

static KEPT_STRUCT
{
    Yield calls;
    Yield after;
    double credit; /* the time that is left for running on */
    uint64_t started;
    uint64_t returned; /* 0 unless the execution has gone on */
    bool call_is_novel;
    unsigned executions;
}
share KEPT;

static double ratio(void)
{
    if (share.after.time == 0)
        return 1;
    double of_calls = (share.calls.gains + 1) / share.calls.time;
    double of_after = (share.after.gains + 1) / share.after.time;
    double wanted = of_after / of_calls;
    if (wanted < RATIO_MIN)
        return RATIO_MIN;
    return wanted < RATIO_MAX ? wanted : RATIO_MAX;
}

static void halve(Yield *yield)
{
    yield->time /= 2;
    yield->gains /= 2;
}

void run_on_share_begin(void)
{
    if (++share.executions % HALF_LIFE == 0) {
        halve(&share.calls);
        halve(&share.after);
        share.credit /= 2;
    }
    share.returned = 0;
    share.started = __rdtsc();
}

bool run_on_share_allows(BatchVerdict of_call)
{
    bool call_is_novel = of_call == BATCH_NOVEL;
    uint64_t now = __rdtsc();
    double spent = (double)(now - share.started) + 1;
    share.calls.time += spent;
    share.calls.gains += call_is_novel;
    share.credit += spent * ratio();
    share.call_is_novel = call_is_novel;
    if (of_call != BATCH_KNOWN || share.credit > 0)
        share.returned = now;
    return share.returned != 0;
}

void run_on_share_end(bool is_novel)
{
    if (!share.returned)
        return;
    double spent = (double)(__rdtsc() - share.returned) + 1;
    share.after.time += spent;
    share.after.gains += is_novel && !share.call_is_novel;
    share.credit -= spent;
}
