/* A worker thread is the machinery for one context: the frozen host, afl-fuzz, and a thread that
 * does all that blocks. It starts them, traces each seed and each input that afl-fuzz finds, and
 * ends them. Its news reaches the main thread through the mailbox, in order. */
#pragma once

#include "core/campaign/afl.h"
#include "core/campaign/mailbox.h"
#include "core/campaign/triage_thread.h"

typedef struct WorkerThread WorkerThread;

/* What some values covered in the worker thread's context. */
typedef struct {
    int64_t seed;   /* or 0 for what afl-fuzz has found, */
    uint32_t entry; /* which is this entry of its queue */
    GBytes *values;
    ExecResult *result; /* NULL if it could not be run any more */
} TracedInput;

typedef struct {
    void (*traced)(void *owner, const TracedInput *trace);
    void (*started)(void *owner, const GError *failure); /* `failure` is NULL if all went well */
    void (*gone)(void *owner);                           /* last; call worker_thread_free now */
} WorkerThreadListener;

typedef struct {
    const Project *project;
    const CampaignOptions *options;
    Mailbox *mailbox;
    TriageThread *triage;
    const WorkerThreadListener *listener;
    void *owner;
    PointInputs *inputs;
    const HostCall *call;
    unsigned context;
    uint32_t random;
    bool first; /* for this context, whose seeds have not been checked for leaks yet */
} WorkerThreadPlan;

/* `seeds` is of Seed, and is copied. */
WorkerThread *worker_thread_start(const WorkerThreadPlan *plan, const GPtrArray *seeds);

/* Ends it once it has started and has traced what was found. Call it once. */
void worker_thread_stop(WorkerThread *thread);

/* Gives up starting and tracing. */
void worker_thread_hurry(WorkerThread *thread);
void worker_thread_free(WorkerThread *thread);

/* The rest is for the time from `started` without a failure until worker_thread_stop. */
Afl *worker_thread_afl(const WorkerThread *thread);
bool worker_thread_spawns(const WorkerThread *thread);

/* Has the host serve the fork server that afl-fuzz has just started. */
bool worker_thread_accept_target(WorkerThread *thread, GError **error);

/* Takes the descriptor of a new entry's file. */
void worker_thread_trace_entry(WorkerThread *thread, uint32_t entry, int fd);

/* Passes the failures that the runtime has handed over on to the triage thread. */
void worker_thread_collect_failures(WorkerThread *thread);
