#include "core/campaign/leash.h"

#include <poll.h>
#include <unistd.h>

struct Leash {
    int fd;
    Task *task;
    Task *watching;
    GThread *thread;
};

static void *watch(void *data)
{
    const Leash *leash = data;
    struct pollfd fds[] = {{leash->fd, POLLIN, 0}, {task_cancel_fd(leash->watching), POLLIN, 0}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
        continue;
    char release;
    if (fds[0].revents && read(leash->fd, &release, 1) != 1)
        task_cancel(leash->task);
    return NULL;
}

Leash *leash_new(int fd, Task *task)
{
    Leash *leash = g_new(Leash, 1);
    *leash = (Leash){.fd = fd, .task = task, .watching = task_new(NULL, NULL)};
    leash->thread = g_thread_new("leash", watch, leash);
    return leash;
}

void leash_free(Leash *leash)
{
    task_cancel(leash->watching);
    g_thread_join(leash->thread);
    task_free(leash->watching);
    g_free(leash);
}
