/* Slow work, off the thread that answers keys. A job runs in a thread with the project as it was
 * when the job began, and its result is delivered through GLib's default main context. */
#pragma once

#include "core/actions/context.h"
#include "core/coverage/reach.h"
#include "core/host/target.h"
#include "core/store/store.h"

typedef struct Jobs Jobs;

/* What a job may use. Any but the task is NULL until the workbench has got that far. */
typedef struct {
    Project *project;
    Config *config;
    Target *target;
    Store *store;
    Reach *reach; /* for a reader only */
    Task *task;
} JobContext;

/* The same, as core's actions take it. */
ActionContext job_action_context(const JobContext *context);

typedef struct {
    /* A reader is brief. Readers run one at a time, in order, and share a Store and a Reach. */
    bool reader;
    bool revocable; /* it changes nothing, so a cancellation holds even if it comes too late */
    bool needs_no_store;
    bool (*run)(const JobContext *context, void *data, GError **error);

    /* On the main thread. Neither is called for a job that was dropped. Without `failed`, the
     * error goes to the listener. */
    void (*done)(void *owner, void *data);
    void (*failed)(void *owner, const GError *error);
    GDestroyNotify free; /* of the data; may be NULL */
} JobOps;

/* For `done`: takes a result out of the data, and leaves the old value to be freed with it. */
#define SWAP(a, b)                  \
    do {                            \
        __typeof__(a) before = (a); \
        (a) = (b);                  \
        (b) = before;               \
    } while (0)

/* Called on the main thread. */
typedef struct {
    void (*reported)(void *data, TaskEvent event, const char *text);
    void (*failed)(void *data, const char *label, const GError *error);
    void (*ended)(void *data);
} JobListener;

Jobs *jobs_new(const JobListener *listener, void *data);

/* Cancels all jobs and waits for their threads. */
void jobs_free(Jobs *jobs);

/* What the jobs that start from now on get. */
void jobs_set_context(Jobs *jobs, Project *project, Config *config, Target *target);

/* Takes over `data`, and drops the owner's earlier job of this kind. A job with a label is shown
 * while it runs, and the user may cancel it. */
void jobs_start(Jobs *jobs, const JobOps *ops, void *owner, void *data, const char *label);

/* Cancels an owner's jobs of one kind, or with NULL of all kinds, and forgets their results. */
void jobs_drop(Jobs *jobs, const JobOps *ops, const void *owner);

/* Cancels the newest labelled job, which then fails. False if there is none. */
bool jobs_cancel(Jobs *jobs);

/* NULL stands for any kind, and for any owner. */
bool jobs_running(const Jobs *jobs, const JobOps *ops, const void *owner);

/* What a job has reported, but for the output of programs. */
typedef struct {
    TaskEvent event;
    char *text;
    int64_t time_us; /* since the job began */
} JobReport;

typedef struct {
    const char *label;
    Task *task;            /* for its step, and how far that is */
    const char *output;    /* the last line since that step began, or "" */
    const GArray *reports; /* of JobReport, oldest first */
    int64_t elapsed_us;
    unsigned others; /* more labelled jobs */
} JobProgress;

/* Of the newest labelled job; false if there is none. It borrows from the job. */
bool jobs_progress(const Jobs *jobs, JobProgress *progress);

/* The processor time that readers have used so far. */
int64_t jobs_reader_time_us(const Jobs *jobs);

/* For a job's thread: has `deliver` called with the job's owner on the main thread, unless the job
 * is dropped by then. `news` is freed either way. */
void job_post(const JobContext *context, void (*deliver)(void *owner, void *news), void *news,
              GDestroyNotify free);
