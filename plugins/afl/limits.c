#include "plugins/afl/limits.h"

#include "plugins/afl/bytes.h"

#define FIRST_SIZE 64
#define IDLE_NS_FOR_DOUBLING 100000000

#define SLOW_HEADROOM 4 /* a mutant may take this many times as long as its seed */
#define TIGHT_US 500
#define CUT_PARTS 16 /* of all time, one goes to the mutants that are cut at each limit */
#define CUT_CREDIT_NS_MAX 100000000

Limits limits_make(size_t size_max, uint64_t usual_us)
{
    return (Limits){.size = FIRST_SIZE, .size_max = size_max, .usual_us = usual_us};
}

size_t limits_size(const Limits *limits, size_t seed_size)
{
    size_t grown = seed_size + seed_size / 4 + FIRST_SIZE;
    return size_min(grown > limits->size ? grown : limits->size, limits->size_max);
}

static uint64_t at_least(uint64_t least_us, uint64_t seed_ns)
{
    uint64_t with_headroom = seed_ns / 1000 * SLOW_HEADROOM;
    return with_headroom > least_us ? with_headroom : least_us;
}

uint64_t limits_seed_us(const Limits *limits, uint64_t seed_ns)
{
    return limits->usual_us ? at_least(limits->usual_us, seed_ns) : 0;
}

uint64_t limits_mutant_us(const Limits *limits, uint64_t seed_ns)
{
    if (limits->usual_us && limits->usual_credit_ns < 0)
        return at_least(TIGHT_US, seed_ns);
    return limits_seed_us(limits, seed_ns);
}

bool limits_bound_memory(const Limits *limits)
{
    return limits->usual_credit_ns < 0 && limits->tight_credit_ns < 0;
}

static void earn(int64_t *credit_ns, uint64_t nanoseconds)
{
    if (*credit_ns < CUT_CREDIT_NS_MAX)
        *credit_ns += (int64_t)(nanoseconds / CUT_PARTS);
}

void limits_note(Limits *limits, const BatchYield *yield)
{
    limits->idle_ns = yield->has_novel ? 0 : limits->idle_ns + yield->nanoseconds;
    if (limits->idle_ns >= IDLE_NS_FOR_DOUBLING && limits->size < limits->size_max) {
        limits->size *= 2;
        limits->idle_ns = 0;
    }
    /* A tight limit is overrun by as much again, since a timer finds the execution. */
    int64_t cut_ns = (int64_t)(yield->n_cut * yield->limit_us * 1000);
    if (limits->usual_credit_ns >= 0)
        limits->usual_credit_ns -= cut_ns;
    else if (limits->tight_credit_ns >= 0)
        limits->tight_credit_ns -= 2 * cut_ns;
    earn(&limits->usual_credit_ns, yield->nanoseconds);
    earn(&limits->tight_credit_ns, yield->nanoseconds);
}
