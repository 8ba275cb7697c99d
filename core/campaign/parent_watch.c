#include "core/campaign/parent_watch.h"

#include <poll.h>
#include <unistd.h>

struct ParentWatch {
    int fd;
    Task *task;
    Task *watching;
    GThread *thread;
};

static void *watch(void *data)
{
    const ParentWatch *parent = data;
    struct pollfd fds[] = {{parent->fd, POLLIN, 0}, {task_cancel_fd(parent->watching), POLLIN, 0}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
        continue;
    char release;
    if (fds[0].revents && read(parent->fd, &release, 1) != 1)
        task_cancel(parent->task);
    return NULL;
}

ParentWatch *parent_watch_new(int fd, Task *task)
{
    ParentWatch *parent = g_new(ParentWatch, 1);
    *parent = (ParentWatch){.fd = fd, .task = task, .watching = task_new(NULL, NULL)};
    parent->thread = g_thread_new("parent-watch", watch, parent);
    return parent;
}

void parent_watch_free(ParentWatch *parent)
{
    task_cancel(parent->watching);
    g_thread_join(parent->thread);
    task_free(parent->watching);
    g_free(parent);
}
