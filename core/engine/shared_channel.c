#include "core/engine/shared_channel.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.h"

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
