/* A channel is the memory through which a frozen host serves one client: afl-fuzz, or a runner.
 *
 * The client writes 4 bytes to one descriptor for each execution. After the execution it gets 8
 * from another: a pid and a wait status, as from AFL++'s fork server. Since both come at once,
 * AFL++ never times an execution out, and the runtime alone decides when one has hung. */
#pragma once

#include "core/args/args.h"
#include "plugins/wire/batch.h"
#include "plugins/wire/request.h"
#include "plugins/wire/unit.h"

#define CHANNEL_INPUT_MAX (1U << 20) /* AFL++'s own limit */
#define CHANNEL_TALLIES 512
#define CHANNEL_FAILURES 16
#define CHANNEL_HITS (1U << 20)
#define CHANNEL_INDIRECTS 4096
#define MUTANTS_A_CREDIT 4

/* Sent to a frozen host with three descriptors: requests, answers, and the Channel. */
typedef struct {
    int32_t map_id; /* AFL++'s System V segments; each is -1 for a runner */
    int32_t input_id;
    int32_t compare_id; /* also -1, but for the CmpLog server */
    int32_t answer_pid; /* the pid to give in answers, which AFL++ kills when it stops */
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
    atomic_uint full; /* set by the runtime, cleared by core */
    uint32_t size;
    ExecStatus result;
    uint8_t input[CHANNEL_INPUT_MAX];
} ChannelFailure;

/* What the next request is for. */
typedef enum {
    CHANNEL_RUN_INPUT,
    CHANNEL_RUN_BATCH,
    CHANNEL_RUN_NOTHING,
} ChannelCommand;

typedef struct {
    /* Set by core. */
    uint32_t always_fork;
    uint32_t map_size;
    uint32_t input_max;    /* what afl-fuzz cuts its inputs to */
    atomic_ullong slow_us; /* an execution that takes longer is cut short; 0 for no such limit */
    atomic_int cpu;        /* the one to run on, or -1 */

    /* The turn of afl-fuzz. `fuzzed` counts its own executions and those of batches. */
    atomic_uint may_run;
    atomic_ullong quota;
    atomic_ullong fuzzed;
    atomic_ullong choosing_ns; /* from the end of one entry to the start of the next, in all */

    /* Executions for trimming and CmpLog; see channel_credit. */
    atomic_ullong allowance; /* set by core */
    atomic_ullong prepared;  /* those among `fuzzed` */
    atomic_uint skimped;     /* an entry has gone without */

    /* Only CHANNEL_RUN_INPUT unless `takes_batches`. */
    uint32_t command;
    Batch batch;

    /* Set by the runtime. */
    uint32_t takes_batches;
    atomic_ullong execs;
    atomic_uint forking;  /* rewinding is not exact often enough to be worth it */
    char fork_reason[96]; /* what last kept an execution from being rewound */
    ChannelTally tallies[CHANNEL_TALLIES];
    ChannelFailure failures[CHANNEL_FAILURES];

    /* A runner's execution. */
    _Alignas(16) uint8_t values[ARG_VALUES_MAX];
    ExecStatus result;
    uint32_t n_hits;
    VivoHit hits[CHANNEL_HITS];
    uint32_t n_indirects; /* it only grows */
    LogIndirect indirects[CHANNEL_INDIRECTS];
} Channel;

static inline bool channel_has_turn(const Channel *channel)
{
    return channel->may_run && channel->fuzzed < channel->quota;
}

/* Only one process at a time may raise a counter. */
static inline void channel_count(atomic_ullong *counter)
{
    atomic_store_explicit(counter, *counter + 1, memory_order_relaxed);
}

/* Preparing a long input takes ten times the executions that it is then mutated for. So entries
 * are prepared only while this is not negative. */
static inline int64_t channel_credit(const Channel *channel)
{
    uint64_t prepared = channel->prepared;
    return (int64_t)(channel->allowance + (channel->fuzzed - prepared) / MUTANTS_A_CREDIT -
                     prepared);
}

/* Counts a failure, and hands core its input if few like it have come. */
static inline ChannelFailure *channel_count_failure(Channel *channel, const ExecStatus *result)
{
    unsigned slot = result->signature % CHANNEL_TALLIES;
    for (unsigned tries = 0; tries < CHANNEL_TALLIES; tries++) {
        if (!channel->tallies[slot].signature)
            channel->tallies[slot].signature = result->signature;
        if (channel->tallies[slot].signature == result->signature)
            break;
        slot = (slot + 1) % CHANNEL_TALLIES;
    }
    ChannelTally *tally = &channel->tallies[slot];
    uint64_t count = ++tally->count;
    if (count < tally->next_report)
        return NULL;
    for (unsigned i = 0; i < CHANNEL_FAILURES; i++) {
        if (channel->failures[i].full)
            continue;
        /* A slow input costs core up to a whole timeout to look at. */
        bool costly = result->outcome != OUTCOME_CRASHED;
        tally->next_report = costly ? count * 16 : count < 3 ? count + 1 : count * 4;
        channel->failures[i].result = *result;
        return &channel->failures[i];
    }
    return NULL;
}
