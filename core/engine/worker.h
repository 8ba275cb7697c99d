/* A worker fuzzes one call of one point with afl-fuzz, a turn at a time.
 *
 *   STARTING -> CALIBRATING -> PARKED <-> FUZZING, and from any of them -> ENDING
 *
 * The pool owns every worker, from worker_start until it has called the listener's `gone`. Until
 * then all functions here are safe to call, also for a worker that is ending. Everything here,
 * the listener too, runs in the thread that runs the pool's mailbox.
 *
 * What blocks is done by a thread of the worker's own. That thread starts the host and afl-fuzz,
 * lends them to the pool's thread when they are ready, and gets them back with worker_stop. The
 * pool's thread forgets them at that moment, so it cannot touch what is being freed. */
#pragma once

#include <sched.h>

#include "core/base/mailbox.h"
#include "core/engine/afl.h"
#include "core/engine/runner.h"
#include "core/engine/shared_bypasses.h"
#include "core/store/corpus.h"

typedef struct Worker Worker;
typedef struct WorkerPool WorkerPool;

typedef enum {
    WORKER_STARTING,    /* the host is being frozen, and the first seeds traced */
    WORKER_CALIBRATING, /* afl-fuzz runs those seeds */
    WORKER_PARKED,      /* it waits for a turn */
    WORKER_FUZZING,
    WORKER_ENDING,
} WorkerState;

typedef enum {
    TRACED_SEED,   /* one of the point's seeds */
    TRACED_ENTRY,  /* afl-fuzz has found it */
    TRACED_USEFUL, /* see PLUGIN_USEFUL; the worker does not check it unasked */
    TRACED_SHARED, /* the same for another point's seed, or a sample file */
    TRACED_SLOW,   /* it was cut short while fuzzing, and has now run to its end */
    TRACED_FAULT,  /* a seed, with one of its allocations made to fail */
} TracedKind;

/* What some values that did not fail have covered at the worker's call. */
typedef struct {
    TracedKind kind;
    int64_t seed; /* with TRACED_SEED */
    GBytes *values;
    ExecResult *result;  /* NULL for an entry that could not be run any more */
    OpenedBlocks opened; /* beyond the result's, while checks are forced */
} TracedInput;

/* Each function gets the plan's `data`. */
typedef struct {
    /* Returns the id of the seed with these values, or 0 if they are not kept. */
    int64_t (*traced)(void *data, const TracedInput *input);

    /* Of many failures with one signature only a few come here. `count_failures` gets them all. */
    void (*failed)(void *data, Outcome outcome, uint64_t signature, const ArgValues *values);
    void (*count_failures)(void *data, uint64_t signature, uint64_t count);

    /* See RUNNER_UNSURE. */
    void (*needs_fresh_host)(void *data, const ArgValues *values);

    /* The next seed to mutate; NULL leaves the choice to AFL++. */
    const Seed *(*draw)(void *data);
    void (*mutated)(void *data, int64_t seed);

    /* The seed has been tried, and inputs that are no longer cover all that it does. */
    void (*needless)(void *data, int64_t seed);

    /* The raw bytes of the next of other points' seeds, as a new reference; NULL for none. */
    GBytes *(*other_seed)(void *data);

    /* It has become ready, or its turn is over. */
    void (*parked)(void *data);

    /* It is of no more use, and is stopped when this returns. */
    void (*died)(void *data, const GError *cause);

    /* The last call. `unchecked` seeds were still to be checked when it ended. */
    void (*gone)(void *data, unsigned unchecked);
} WorkerListener;

/* What it points to must last until `gone`. */
typedef struct {
    Point *point;
    const HostCall *call;
    EngineChoice engine;
    AflOptions afl;
    uint32_t map_size; /* with room for what the point can reach */

    /* Of Seed; the caller may append to it at any time. The worker starts with a few, and tries
     * the others during its turns. */
    const GPtrArray *seeds;

    SharedBypasses *bypasses; /* or NULL */

    const WorkerListener *listener;
    void *data;
} WorkerPlan;

WorkerPool *worker_pool_new(Mailbox *mailbox);

/* All its workers must be gone. */
void worker_pool_free(WorkerPool *pool);

/* Waits for news from afl-fuzz, and deals with it. True if the mailbox is then to be run. */
bool worker_pool_wait(WorkerPool *pool, int timeout_ms);

/* Call it many times a second: it collects failures, and notices workers that are stuck. */
void worker_pool_watch(WorkerPool *pool);

/* Makes every worker give up what its thread still has to do. */
void worker_pool_hurry(WorkerPool *pool);

Worker *worker_start(WorkerPool *pool, const WorkerPlan *plan);

/* It ends once it has traced what it found and checked what it was given. */
void worker_stop(Worker *worker);

typedef struct {
    uint64_t execs; /* at most */
    int cpu;        /* to run on; or -1 for any that is not `busy` */
    cpu_set_t busy;
} WorkerTurn;

/* For a worker that is parked. */
void worker_begin_turn(Worker *worker, const WorkerTurn *turn);

/* It parks after the execution that is under way. */
void worker_end_turn(Worker *worker);

/* Has the seed traced to the full timeout, and then put through runner_check. What the worker
 * finds itself is checked without this. */
void worker_check_seed(Worker *worker, const Seed *seed);

typedef struct {
    WorkerState state;
    uint64_t execs;      /* in its turns */
    uint64_t slow_execs; /* that were cut short */
    uint64_t crashes;    /* but for those that may be a guest's */
    uint64_t execs_left; /* in this turn */
    unsigned checks_pending;
    double choosing_seconds; /* that afl-fuzz has waited for draws */
    int cpu;                 /* or -1 */
} WorkerStatus;

WorkerStatus worker_status(const Worker *worker);

/* False while it is starting or ending. */
bool worker_engine(const Worker *worker, EngineStatus *status);
