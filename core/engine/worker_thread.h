/* The part of a worker that blocks: it starts the host and afl-fuzz, runs single inputs for as long
 * as the worker lives, and ends both. Its news reaches the pool's thread through the mailbox, in
 * order. Private to core/engine. */
#pragma once

#include "core/engine/worker.h"

typedef struct WorkerThread WorkerThread;

/* What the thread lends out from `started` until worker_thread_stop. */
typedef struct {
    Runner *runner; /* only for serving */
    Afl *afl;
} WorkerProcesses;

typedef struct {
    /* With a failure there are no processes. */
    void (*started)(Worker *worker, WorkerProcesses processes, const GError *failure);
    void (*traced)(Worker *worker, const TracedInput *input);
    void (*failed)(Worker *worker, Outcome outcome, uint64_t signature, const ArgValues *values);
    void (*needs_fresh_host)(Worker *worker, const ArgValues *values);

    /* The last call; it is for calling worker_thread_free. */
    void (*ended)(Worker *worker);
} WorkerThreadListener;

/* `plan` and `channel` must outlive it. The thread sets the channel up for afl-fuzz. */
WorkerThread *worker_thread_start(const WorkerPlan *plan, SharedChannel *channel, Mailbox *mailbox,
                                  const WorkerThreadListener *listener, Worker *worker);
void worker_thread_free(WorkerThread *thread);

/* It ends once it has started and has done what it was given. Give it nothing afterwards. */
void worker_thread_stop(WorkerThread *thread);

/* Gives up starting, tracing and checking. */
void worker_thread_hurry(WorkerThread *thread);

/* `input` is the fuzzer's, in both. */
void worker_thread_trace_entry(WorkerThread *thread, TracedKind kind, GBytes *input);
void worker_thread_retry_slow(WorkerThread *thread, GBytes *input, bool new_coverage);

void worker_thread_check_seed(WorkerThread *thread, const Seed *seed);
unsigned worker_thread_checks_pending(const WorkerThread *thread);
