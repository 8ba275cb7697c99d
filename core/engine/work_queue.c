#include "core/engine/work_queue.h"

/* Inputs that were cut short are run again in a twentieth of the time. Checks get as much: each
 * takes a fork, and most seeds are found in the first seconds, when fuzzing gains most. */
#define REST_FACTOR 19
#define CHECK_REST_US_MAX G_USEC_PER_SEC
#define SLOW_WAITING_MAX 64
#define SLOW_AFTER_STOP_MAX 3

/* Failing the seeds' allocations gets a quarter of the time. */
#define FAULT_REST_FACTOR 3

struct WorkQueue {
    /* Of the thread that does the work. */
    int64_t slow_due;
    int64_t check_due;
    int64_t fault_due;
    unsigned slow_after_stop;

    GMutex lock; /* for the rest */
    GCond changed;
    GQueue work[WORK_KIND_COUNT];
    bool stopping;
};

void work_free(void *data)
{
    Work *work = data;
    g_bytes_unref(work->bytes);
    g_clear_pointer(&work->allocations, g_array_unref);
    g_free(work);
}

WorkQueue *work_queue_new(void)
{
    WorkQueue *queue = g_new0(WorkQueue, 1);
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    return queue;
}

void work_queue_free(WorkQueue *queue)
{
    for (WorkKind kind = 0; kind < WORK_KIND_COUNT; kind++)
        g_queue_clear_full(&queue->work[kind], work_free);
    g_cond_clear(&queue->changed);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

void work_queue_add(WorkQueue *queue, Work work, bool first)
{
    g_mutex_lock(&queue->lock);
    GQueue *waiting = &queue->work[work.kind];
    g_queue_push_nth(waiting, g_memdup2(&work, sizeof work), first ? 0 : -1);
    if (work.kind == WORK_SLOW && waiting->length > SLOW_WAITING_MAX)
        work_free(g_queue_pop_tail(waiting));
    g_cond_signal(&queue->changed);
    g_mutex_unlock(&queue->lock);
}

void work_queue_stop(WorkQueue *queue)
{
    g_mutex_lock(&queue->lock);
    queue->stopping = true;
    g_cond_signal(&queue->changed);
    g_mutex_unlock(&queue->lock);
}

void work_queue_rest(WorkQueue *queue, WorkKind kind, int64_t began)
{
    int64_t now = g_get_monotonic_time();
    int64_t rest = (now - began) * REST_FACTOR;
    if (kind == WORK_SLOW)
        queue->slow_due = now + rest;
    else if (kind == WORK_FAULT)
        queue->fault_due = now + (now - began) * FAULT_REST_FACTOR;
    else if (kind != WORK_ENTRY)
        queue->check_due = now + MIN(rest, CHECK_REST_US_MAX);
}

/* When work of this kind may next be done; G_MAXINT64 for never. With the lock held, as the next
 * one. */
static int64_t due_time(const WorkQueue *queue, WorkKind kind)
{
    if (queue->work[kind].length == 0)
        return G_MAXINT64;
    if (kind == WORK_FAULT)
        return queue->stopping ? G_MAXINT64 : queue->fault_due;
    if (queue->stopping && kind == WORK_SLOW && queue->slow_after_stop >= SLOW_AFTER_STOP_MAX)
        return G_MAXINT64;
    if (queue->stopping || kind == WORK_ENTRY)
        return 0;
    return kind == WORK_SLOW ? queue->slow_due : queue->check_due;
}

/* Without work that is due, it sets when some will be. */
static Work *pop_work(WorkQueue *queue, int64_t *next_due)
{
    int64_t now = g_get_monotonic_time();
    *next_due = G_MAXINT64;
    for (WorkKind kind = 0; kind < WORK_KIND_COUNT; kind++) {
        int64_t due = due_time(queue, kind);
        *next_due = MIN(*next_due, due);
        if (due > now)
            continue;
        if (kind == WORK_SLOW && queue->stopping)
            queue->slow_after_stop++;
        return g_queue_pop_head(&queue->work[kind]);
    }
    return NULL;
}

Work *work_queue_await(WorkQueue *queue)
{
    Work *work;
    int64_t next_due;
    g_mutex_lock(&queue->lock);
    while (!(work = pop_work(queue, &next_due)) && !queue->stopping) {
        if (next_due == G_MAXINT64)
            g_cond_wait(&queue->changed, &queue->lock);
        else
            g_cond_wait_until(&queue->changed, &queue->lock, next_due);
    }
    g_mutex_unlock(&queue->lock);
    return work;
}
