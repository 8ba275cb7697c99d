#include "core/base/timed_task.h"

#include <poll.h>

struct TimedTask {
    Task *outer;
    Task *task;
    int64_t deadline;
    GThread *timer;
};

static void pass_on(TaskEvent event, const char *text, void *outer)
{
    task_report(outer, event, "%s", text);
}

static void *run_timer(void *data)
{
    const TimedTask *timed = data;
    struct pollfd ends[] = {
        {.fd = task_cancel_fd(timed->outer), .events = POLLIN},
        {.fd = task_cancel_fd(timed->task), .events = POLLIN},
    };
    while (!task_cancelled(timed->outer, NULL) && !task_cancelled(timed->task, NULL)) {
        int64_t left_ms = (timed->deadline - g_get_monotonic_time()) / 1000;
        if (left_ms <= 0)
            break;
        poll(ends, G_N_ELEMENTS(ends), (int)left_ms);
    }
    task_cancel(timed->task);
    return NULL;
}

TimedTask *timed_task_new(Task *outer, double seconds)
{
    TimedTask *timed = g_new(TimedTask, 1);
    timed->outer = outer;
    timed->task = task_new(pass_on, outer);
    timed->deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    timed->timer = g_thread_new("timer", run_timer, timed);
    return timed;
}

void timed_task_free(TimedTask *timed)
{
    if (!timed)
        return;
    task_cancel(timed->task);
    g_thread_join(timed->timer);
    task_free(timed->task);
    g_free(timed);
}

Task *timed_task_get(const TimedTask *timed)
{
    return timed->task;
}
