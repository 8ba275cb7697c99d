#include "core/campaign/proof_thread.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/findings/proof/proof.h"

#define LOOK_EVERY_US 500000
#define LOOK_FOR_CANCEL_US 50000
#define NICENESS 5 /* a third of a fuzzer's share of a processor */

struct ProofThread {
    Store *store;
    Target *target;
    Config *config;
    Task *outer;
    Task *task;
    GThread *thread;
    GMutex lock;
    GCond changed;
    bool closing;
    bool closed;
};

static GStrv list_awaiting(const ProofThread *thread, GError **error)
{
    return findings_awaiting_proof(thread->store, target_stamp(thread->target), error);
}

static bool prove_awaiting(const ProofThread *thread, Prover *prover, GError **error)
{
    g_auto(GStrv) ids = list_awaiting(thread, error);
    for (char **id = ids; id && *id; id++) {
        if (!prover_prove(prover, *id, error))
            return false;
    }
    return ids != NULL;
}

/* True if the round that follows is the last. */
static bool wait_for_round(ProofThread *thread)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    if (!thread->closing)
        g_cond_wait_until(&thread->changed, &thread->lock, g_get_monotonic_time() + LOOK_EVERY_US);
    return thread->closing;
}

static void *run_thread(void *data)
{
    ProofThread *thread = data;
    /* On Linux this is the thread's own, and its children inherit it. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    Prover *prover = prover_new(thread->store, thread->target, thread->config, thread->task);
    g_autoptr(GError) error = NULL;
    for (bool is_last = false; !is_last && !error;) {
        is_last = wait_for_round(thread);
        prove_awaiting(thread, prover, &error);
    }
    prover_free(prover);
    if (error && !task_cancelled(thread->task, NULL))
        task_report(thread->outer, TASK_WARNING, "cannot prove findings: %s", error->message);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    thread->closed = true;
    g_cond_broadcast(&thread->changed);
    return NULL;
}

static void pass_on(TaskEvent event, const char *text, void *data)
{
    ProofThread *thread = data;
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(thread->outer, event, "%s", text);
}

ProofThread *proof_thread_new(Target *target, Config *config, Task *task, GError **error)
{
    const Project *project = workspace_project(target_workspace(target));
    Store *store = store_open(project_state_folder(project), error);
    if (!store)
        return NULL;
    ProofThread *thread = g_new0(ProofThread, 1);
    g_mutex_init(&thread->lock);
    g_cond_init(&thread->changed);
    thread->store = store;
    thread->target = target_ref(target);
    thread->config = config_ref(config);
    thread->outer = task;
    thread->task = task_new(pass_on, thread);
    thread->thread = g_thread_new("proof", run_thread, thread);
    return thread;
}

static void wait_until_closed(ProofThread *thread, double seconds)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thread->lock);
    thread->closing = true;
    g_cond_broadcast(&thread->changed);
    while (!thread->closed && !task_cancelled(thread->outer, NULL)) {
        int64_t now = g_get_monotonic_time();
        if (now >= deadline)
            return;
        g_autofree char *state = task_describe(thread->task);
        task_set_progress(thread->outer, "proving findings, for %d s at most: %s",
                          (int)((deadline - now) / G_USEC_PER_SEC) + 1, state ? state : "");
        g_cond_wait_until(&thread->changed, &thread->lock, now + LOOK_FOR_CANCEL_US);
    }
}

static unsigned count_provable(const ProofThread *thread)
{
    g_auto(GStrv) ids = list_awaiting(thread, NULL);
    unsigned count = 0;
    for (char **id = ids; id && *id; id++) {
        g_autoptr(Finding) finding = finding_load(thread->store, *id, NULL);
        if (finding && !finding->proven && proof_may_be_possible(finding, thread->target))
            count++;
    }
    return count;
}

unsigned proof_thread_finish(ProofThread *thread, double seconds)
{
    wait_until_closed(thread, seconds);
    task_cancel(thread->task);
    g_thread_join(thread->thread);
    unsigned left = count_provable(thread);
    task_free(thread->task);
    config_unref(thread->config);
    target_unref(thread->target);
    store_free(thread->store);
    g_cond_clear(&thread->changed);
    g_mutex_clear(&thread->lock);
    g_free(thread);
    return left;
}
