#include "core/campaign/background_thread.h"

#include "core/base/load.h"

#include <sys/resource.h>
#include <unistd.h>

#define LOOK_EVERY_US 500000
#define LOOK_FOR_CANCEL_US 50000
#define PART_OF_FIRST_JOB 0.025
#define PART_OF_FURTHER_JOB 0.1
#define PART_WHILE_WORKING 0.5 /* the most of a processor that it gets beside a fuzzer */
#define PIECE_SECONDS_MIN 0.2
#define NICENESS 5 /* a third of a fuzzer's share of a processor */

struct BackgroundThread {
    const BackgroundOps *ops;
    BackgroundContext context;
    Task *outer;
    unsigned n_jobs;
    int64_t began_us;
    int64_t worked_us;
    GThread *thread;
    GMutex lock;
    GCond changed;
    bool closing;
    bool closed;
};

/* True if the round that follows is the last. */
static bool wait_for_round(BackgroundThread *thread)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    if (!thread->closing)
        g_cond_wait_until(&thread->changed, &thread->lock, g_get_monotonic_time() + LOOK_EVERY_US);
    return thread->closing;
}

static double seconds_in_hand(const BackgroundThread *thread, bool is_last)
{
    if (is_last || thread->n_jobs < processor_count())
        return G_MAXDOUBLE;
    double part = PART_OF_FIRST_JOB + PART_OF_FURTHER_JOB * (thread->n_jobs - 1);
    double earned_us = (double)(g_get_monotonic_time() - thread->began_us) * part;
    return (earned_us - (double)thread->worked_us * PART_WHILE_WORKING) / G_USEC_PER_SEC;
}

static void run_round(BackgroundThread *thread, void *state, bool is_last, GError **error)
{
    for (bool has_worked = true; has_worked;) {
        double seconds = seconds_in_hand(thread, is_last);
        if (seconds < PIECE_SECONDS_MIN || task_cancelled(thread->context.task, error))
            return;
        int64_t began_us = g_get_monotonic_time();
        has_worked = thread->ops->run_next(&thread->context, state, seconds, error);
        /* Looking through many findings would use up all that is saved for a build. */
        if (has_worked)
            thread->worked_us += g_get_monotonic_time() - began_us;
    }
}

static void *run_thread(void *data)
{
    BackgroundThread *thread = data;
    /* On Linux this is the thread's own, and its children inherit it. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    void *state = thread->ops->begin(&thread->context);
    g_autoptr(GError) error = NULL;
    for (bool is_last = false; !is_last && !error;) {
        is_last = wait_for_round(thread);
        run_round(thread, state, is_last, &error);
    }
    thread->ops->end(state);
    if (error && !task_cancelled(thread->context.task, NULL))
        task_report(thread->outer, TASK_WARNING, "gave up %s: %s", thread->ops->activity,
                    error->message);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    thread->closed = true;
    g_cond_broadcast(&thread->changed);
    return NULL;
}

static void pass_on(TaskEvent event, const char *text, void *data)
{
    BackgroundThread *thread = data;
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(thread->outer, event, "%s", text);
}

BackgroundThread *background_thread_new(const BackgroundOps *ops, Target *target, Config *config,
                                        unsigned n_jobs, Task *task, GError **error)
{
    const Project *project = workspace_project(target_workspace(target));
    Store *store = store_open(project_state_folder(project), error);
    if (!store)
        return NULL;
    BackgroundThread *thread = g_new0(BackgroundThread, 1);
    g_mutex_init(&thread->lock);
    g_cond_init(&thread->changed);
    thread->ops = ops;
    thread->n_jobs = n_jobs;
    thread->began_us = g_get_monotonic_time();
    thread->context.store = store;
    thread->context.target = target_ref(target);
    thread->context.config = config_ref(config);
    thread->outer = task;
    thread->context.task = task_new(pass_on, thread);
    thread->thread = g_thread_new("background", run_thread, thread);
    return thread;
}

static void wait_until_closed(BackgroundThread *thread, double seconds)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    thread->closing = true;
    g_cond_broadcast(&thread->changed);
    while (!thread->closed && !task_cancelled(thread->outer, NULL)) {
        int64_t now = g_get_monotonic_time();
        if (now >= deadline)
            return;
        g_autofree char *state = task_describe(thread->context.task);
        task_set_progress(thread->outer, "%s, for %d s at most: %s", thread->ops->activity,
                          (int)((deadline - now) / G_USEC_PER_SEC) + 1, state ? state : "");
        g_cond_wait_until(&thread->changed, &thread->lock, now + LOOK_FOR_CANCEL_US);
    }
}

void background_thread_finish(BackgroundThread *thread, double seconds)
{
    wait_until_closed(thread, seconds);
    task_cancel(thread->context.task);
    g_thread_join(thread->thread);
    task_free(thread->context.task);
    config_unref(thread->context.config);
    target_unref(thread->context.target);
    store_free(thread->context.store);
    g_cond_clear(&thread->changed);
    g_mutex_clear(&thread->lock);
    g_free(thread);
}
