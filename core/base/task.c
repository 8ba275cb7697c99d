#include "core/base/task.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/error.h"

struct Task {
    TaskListener listener;
    void *data;
    GMutex reporting;
    atomic_bool cancelled;
    int cancel_fd;
};

Task *task_new(TaskListener listener, void *data)
{
    Task *task = g_new0(Task, 1);
    task->listener = listener;
    task->data = data;
    task->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    g_mutex_init(&task->reporting);
    return task;
}

void task_free(Task *task)
{
    if (!task)
        return;
    close(task->cancel_fd);
    g_mutex_clear(&task->reporting);
    g_free(task);
}

void task_report(Task *task, TaskEvent event, const char *format, ...)
{
    if (!task || !task->listener)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_mutex_lock(&task->reporting);
    task->listener(event, text, task->data);
    g_mutex_unlock(&task->reporting);
}

void task_cancel(Task *task)
{
    if (!task)
        return;
    task->cancelled = true;
    eventfd_write(task->cancel_fd, 1);
}

bool task_cancelled(const Task *task, GError **error)
{
    if (!task || !task->cancelled)
        return false;
    error_set(error, VIVO_ERROR_CANCELLED, "interrupted");
    return true;
}

int task_cancel_fd(const Task *task)
{
    if (!task)
        return -1;
    return task->cancel_fd;
}
