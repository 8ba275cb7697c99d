#include "plugins/afl/link.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "plugins/wire/message.h"

static cpu_set_t allowed_cpus;

uint64_t link_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void take_cpu(Channel *channel, const PluginMessage *go)
{
    cpu_set_t cpus;
    int cpu = go->cpu;
    if (cpu < 0) {
        CPU_AND(&cpus, &allowed_cpus, &go->busy);
        CPU_XOR(&cpus, &allowed_cpus, &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        cpu = sched_getcpu();
    }
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    channel->cpu = cpu;
}

Channel *link_open(void)
{
    Channel *channel =
        mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, FUZZER_CHANNEL, 0);
    if (channel == MAP_FAILED)
        return NULL;
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    take_cpu(channel, &(PluginMessage){.cpu = -1});
    return channel;
}

void link_send(PluginMessageKind kind, int fd)
{
    PluginMessage message = {.kind = kind};
    while (!message_send(FUZZER_PLUGIN_SOCKET, &message, sizeof message, fd, 0)) {
        if (errno != EINTR)
            _exit(0);
    }
}

void link_send_input(PluginMessageKind kind, Bytes input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd < 0)
        return;
    if (write(fd, input.data, input.size) == (ssize_t)input.size)
        link_send(kind, fd);
    close(fd);
}

static PluginMessage receive(void)
{
    PluginMessage message;
    ssize_t got;
    while ((got = recv(FUZZER_PLUGIN_SOCKET, &message, sizeof message, 0)) < 0 && errno == EINTR)
        continue;
    if (got != sizeof message)
        _exit(0);
    return message;
}

void link_park(Channel *channel)
{
    /* The kernel then wakes it on a processor that is idle. */
    sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    link_send(PLUGIN_PARKED, -1);
    PluginMessage message = receive();
    while (message.kind != PLUGIN_GO)
        message = receive();
    take_cpu(channel, &message);
}

void link_await_draw(Channel *channel)
{
    if (channel->draws.done != channel->draws.put)
        return;
    uint64_t began = link_now_ns();
    link_send(PLUGIN_WANTS_DRAWS, -1);
    while (channel->draws.done == channel->draws.put)
        receive();
    channel->choosing_ns += link_now_ns() - began;
}

bool link_log_operands(Channel *channel)
{
    uint32_t words[2] = {0};
    channel->operands.count = 0;
    channel->command = CHANNEL_RUN_INPUT;
    if (!channel->takes_batches ||
        send(FUZZER_OPERANDS_SOCKET, words, sizeof *words, MSG_NOSIGNAL) != sizeof *words)
        return false;
    ssize_t got;
    while ((got = recv(FUZZER_OPERANDS_SOCKET, words, sizeof words, MSG_WAITALL)) < 0 &&
           errno == EINTR)
        continue;
    return got == sizeof words;
}
