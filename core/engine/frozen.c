#include "core/engine/frozen.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/host/launch.h"
#include "plugins/wire/message.h"

struct Frozen {
    Launch *launch;
};

Frozen *frozen_new(const Point *point, const HostCall *call, Task *task, GError **error)
{
    if (call->threaded)
        return NULL;
    RequestPlan plan = {.mode = REQUEST_FREEZE, .point = point, .call = call};
    g_autoptr(Launch) launch = launch_to_call(&plan, task, error);
    if (!launch || launch_threaded(launch))
        return NULL;
    launch_prune(launch);
    Frozen *frozen = g_new(Frozen, 1);
    frozen->launch = g_steal_pointer(&launch);
    return frozen;
}

void frozen_free(Frozen *frozen)
{
    if (!frozen)
        return;
    launch_free(frozen->launch);
    g_free(frozen);
}

const char *frozen_root(const Frozen *frozen)
{
    return launch_root(frozen->launch);
}

bool shared_channel_init(SharedChannel *channel, GError **error)
{
    int fd = memfd_create("vivo-channel", MFD_CLOEXEC);
    void *memory = fd < 0 || ftruncate(fd, sizeof(Channel)) != 0
                       ? MAP_FAILED
                       : mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        error_set_errno(error, "cannot share memory with a host");
        if (fd >= 0)
            close(fd);
        return false;
    }
    *channel = (SharedChannel){memory, fd};
    channel->memory->cpu = -1;
    return true;
}

void shared_channel_clear(SharedChannel *channel)
{
    if (!channel->memory)
        return;
    munmap(g_steal_pointer(&channel->memory), sizeof(Channel));
    close(channel->fd);
}

bool frozen_serve(const Frozen *frozen, const ChannelRequest *request, int requests, int answers,
                  const SharedChannel *channel, GError **error)
{
    Message message;
    int *fds = message_init(&message, (void *)request, sizeof *request, CHANNEL_FD_COUNT);
    fds[CHANNEL_REQUEST_FD] = requests;
    fds[CHANNEL_ANSWER_FD] = answers;
    fds[CHANNEL_MEMORY_FD] = channel->fd;
    if (sendmsg(launch_connection(frozen->launch), &message.header, MSG_NOSIGNAL) < 0)
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "the frozen host has died");
    return true;
}
