/* A channel is the memory through which a frozen host serves one client: afl-fuzz, or a runner.
 *
 * The client writes 4 bytes to one descriptor for each execution. After the execution it gets 8
 * from another: a pid and a wait status, as from AFL++'s fork server. Since both come at once,
 * AFL++ never times an execution out, and the runtime alone decides when one has hung. */
#pragma once

#include "core/args/failing.h"
#include "plugins/wire/batch.h"
#include "plugins/wire/operands.h"
#include "plugins/wire/request.h"
#include "plugins/wire/unit.h"

#define CHANNEL_INPUT_MAX DRAW_INPUT_MAX
#define CHANNEL_TALLIES 4096
#define CHANNEL_TALLY_PROBES 16
#define CHANNEL_FAILURES 16
#define CHANNEL_HITS (1U << 20)
#define CHANNEL_INDIRECTS 4096
#define CHANNEL_SLOW_BYTES_MIN (256U << 10)

/* Sent to a frozen host with three descriptors: requests, answers, and the Channel. */
typedef struct {
    int32_t map_id; /* AFL++'s System V segments; each is -1 for a runner */
    int32_t input_id;
    int32_t answer_pid;     /* the pid to give in answers, which AFL++ kills when it stops */
    uint32_t logs_operands; /* it runs the batch's first input, only to fill Channel.operands */
} ChannelRequest;

enum {
    CHANNEL_REQUEST_FD,
    CHANNEL_ANSWER_FD,
    CHANNEL_MEMORY_FD,
    CHANNEL_FD_COUNT
};

/* How often executions have failed in one way. */
typedef struct {
    atomic_ullong signature;
    atomic_ullong count;
    uint64_t next_report; /* the count at which another input is handed over */
} ChannelTally;

typedef struct {
    uint32_t size;
    bool tallied;      /* false if no tally was free, so that core must count it */
    bool new_coverage; /* before it was cut short, it ran code that no other input has */
    ExecStatus result;
    uint8_t input[CHANNEL_INPUT_MAX];
} ChannelFailure;

/* What the next request is for. */
typedef enum {
    CHANNEL_RUN_INPUT,
    CHANNEL_RUN_BATCH,
} ChannelCommand;

typedef struct {
    /* Set by core. */
    uint32_t always_fork;
    uint32_t without_arena; /* the sanitizer's own allocator serves all blocks */
    uint32_t map_size;
    uint32_t input_max; /* what afl-fuzz cuts its inputs to */
    uint32_t afl_chooses_seeds;
    atomic_int cpu; /* the one to run on, or -1 */

    /* An execution that takes longer is cut short; 0 for no such limit. The plugin sets it for
     * each request. */
    atomic_ullong slow_us;
    atomic_ullong slow_bytes; /* likewise for one whose live blocks grow beyond this */

    /* The turn of afl-fuzz. `fuzzed` counts its own executions and those of batches. */
    atomic_uint may_run;
    atomic_ullong quota;
    atomic_ullong fuzzed;
    atomic_ullong choosing_ns; /* that it has waited for draws, in all */
    Draws draws;

    /* Only CHANNEL_RUN_INPUT unless `takes_batches`. */
    uint32_t command;
    Batch batch;
    OperandLog operands;

    /* Set by the runtime. */
    uint32_t takes_batches;
    uint32_t has_arena;
    atomic_ullong execs;
    atomic_ullong slow_execs; /* that were cut short */
    atomic_ullong crashes;    /* but for those that may be a guest's */
    atomic_uint forking;      /* rewinding is not exact often enough to be worth it */
    char fork_reason[96];     /* what last kept an execution from being rewound */
    atomic_ullong failures_tallied;
    ChannelTally tallies[CHANNEL_TALLIES];

    ChannelChecks checks;

    /* A ring, which the runtime fills and core empties. */
    atomic_uint failures_put;
    atomic_uint failures_taken;
    ChannelFailure failures[CHANNEL_FAILURES];

    /* A runner's execution. */
    _Alignas(16) uint8_t values[ARG_VALUES_MAX];
    ExecStatus result;
    uint32_t n_hits;
    VivoHit hits[CHANNEL_HITS];
    uint32_t n_observations;
    Observation observations[OBSERVED_MAX];
    uint32_t n_allocations;
    uint32_t allocations[ARG_FAILING_MAX]; /* as in LOG_ALLOCATIONS */
    uint32_t n_indirects;                  /* it only grows */
    LogIndirect indirects[CHANNEL_INDIRECTS];
} Channel;

static inline bool channel_has_room_for_failure(const Channel *channel)
{
    return channel->failures_put - channel->failures_taken < CHANNEL_FAILURES;
}

/* A turn also ends when the next failure would be lost. */
static inline bool channel_has_turn(const Channel *channel)
{
    return channel->may_run && channel->fuzzed < channel->quota &&
           channel_has_room_for_failure(channel);
}

/* Only one process at a time may raise a counter. */
static inline void channel_count(atomic_ullong *counter)
{
    atomic_store_explicit(counter, *counter + 1, memory_order_relaxed);
}

/* NULL if the signature is new, and there is no room for it. */
static inline ChannelTally *channel_find_tally(Channel *channel, uint64_t signature)
{
    /* The lowest bit of a signature is always set. */
    for (unsigned probe = 0; probe < CHANNEL_TALLY_PROBES; probe++) {
        ChannelTally *tally = &channel->tallies[(signature / 2 + probe) % CHANNEL_TALLIES];
        if (!tally->signature)
            tally->signature = signature;
        if (tally->signature == signature)
            return tally;
    }
    return NULL;
}

/* Core gets the first three crashes of a kind and then ever fewer. It gets fewer still of the other
 * failures, which take up to a whole timeout to look at. */
static inline uint64_t channel_next_report(uint32_t outcome, uint64_t count)
{
    if (outcome != OUTCOME_CRASHED)
        return count * 16;
    return count < 3 ? count + 1 : count * 4;
}

/* Counts an execution that has failed or was cut short. If core is to get its input, put that into
 * the failure returned, and call channel_hand_over. */
static inline ChannelFailure *channel_count_failure(Channel *channel, const ExecStatus *result,
                                                    bool new_coverage)
{
    if (result->outcome == OUTCOME_CRASHED && result->host.role != HOST_ROLE_GUEST)
        channel_count(&channel->crashes);
    ChannelTally *tally = channel_find_tally(channel, result->signature);
    if (tally) {
        channel_count(&tally->count);
        channel_count(&channel->failures_tallied);
    }
    bool due = !tally || tally->count >= tally->next_report;
    if ((!due && !new_coverage) || !channel_has_room_for_failure(channel))
        return NULL;
    if (tally && due)
        tally->next_report = channel_next_report(result->outcome, tally->count);
    ChannelFailure *failure = &channel->failures[channel->failures_put % CHANNEL_FAILURES];
    failure->result = *result;
    failure->tallied = tally != NULL;
    failure->new_coverage = new_coverage;
    return failure;
}

static inline void channel_hand_over(Channel *channel)
{
    channel->failures_put++;
}
