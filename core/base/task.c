#include "core/base/task.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/error.h"

struct Task {
    TaskListener listener;
    void *data;
    GMutex reporting;
    GMutex lock; /* of the next two, which are empty for none */
    GString *step, *progress;
    atomic_bool cancelled;
    int cancel_fd;
};

Task *task_new(TaskListener listener, void *data)
{
    Task *task = g_new0(Task, 1);
    task->listener = listener;
    task->data = data;
    task->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    task->step = g_string_new(NULL);
    task->progress = g_string_new(NULL);
    g_mutex_init(&task->lock);
    g_mutex_init(&task->reporting);
    return task;
}

void task_free(Task *task)
{
    if (!task)
        return;
    close(task->cancel_fd);
    g_string_free(task->step, true);
    g_string_free(task->progress, true);
    g_mutex_clear(&task->lock);
    g_mutex_clear(&task->reporting);
    g_free(task);
}

static void set_step(Task *task, const char *step)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->lock);
    g_string_assign(task->step, step);
    g_string_truncate(task->progress, 0);
}

void task_report(Task *task, TaskEvent event, const char *format, ...)
{
    if (!task)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (event == TASK_STEP)
        set_step(task, text);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->reporting);
    if (task->listener)
        task->listener(event, text, task->data);
}

void task_set_progress(Task *task, const char *format, ...)
{
    if (!task)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->lock);
    va_list args;
    va_start(args, format);
    g_string_vprintf(task->progress, format, args);
    va_end(args);
}

char *task_progress(Task *task)
{
    if (!task)
        return g_strdup("");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->lock);
    return g_strdup(task->progress->str);
}

void task_end_step(Task *task)
{
    if (task)
        set_step(task, "");
}

char *task_describe(Task *task)
{
    if (!task)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->lock);
    if (task->step->len == 0 && task->progress->len == 0)
        return NULL;
    bool has_both = task->step->len > 0 && task->progress->len > 0;
    return g_strconcat(task->step->str, has_both ? ": " : "", task->progress->str, NULL);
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
