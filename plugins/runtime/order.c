#include "plugins/runtime/order.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "plugins/runtime/sys.h"

#define LOG_PARTS_MAX 4
#define TALLY_PROBES 64

Order *order;
static char folder[PATH_MAX];
static uint32_t process;
static int kept_log = -1;

/* This runs before the sanitizers are ready, so it cannot use libc's string functions. */
static const char *value_of(const char *entry, const char *name)
{
    while (*name && *entry == *name) {
        entry++;
        name++;
    }
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

int order_open_file(const char *name, int flags)
{
    int parent = (int)SYS(open, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return parent;
    int fd = (int)SYS(openat, parent, name, flags | O_CLOEXEC, 0600);
    SYS(close, parent);
    return fd;
}

void order_open(char **environment)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = value_of(*environment, ORDER_VARIABLE);
    for (size_t i = 0; value && value[i] && i + 1 < sizeof folder; i++)
        folder[i] = value[i];
    int fd = value ? order_open_file(ORDER_FILE, O_RDWR) : -1;
    if (fd < 0)
        return;
    long size = SYS(lseek, fd, 0, SEEK_END);
    long start = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    SYS(close, fd);
    if (sys_failed(start) || size < (long)sizeof(Order) ||
        ((Order *)start)->version != ORDER_VERSION)
        return;
    order = (Order *)start;
    process = ++order->processes;
    sys_reserved_span();
}

const ArgSpec *order_spec(void)
{
    return (const ArgSpec *)order->payload;
}

int order_connect(void)
{
    /* The folder's own path may be too long for a socket address. */
    int parent = order_open_file(".", O_PATH);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" ORDER_SOCKET, parent);
    int fd = (int)SYS(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    long result = SYS(connect, fd, &address, sizeof address);
    SYS(close, parent);
    if (result == 0)
        return fd;
    SYS(close, fd);
    return (int)result;
}

void order_log(LogKind kind, const struct iovec *parts, size_t count)
{
    static uint8_t padding[8];
    LogHeader header = {kind, process, 0};
    struct iovec all[LOG_PARTS_MAX + 2] = {{&header, sizeof header}};
    for (size_t i = 0; i < count; i++) {
        all[i + 1] = parts[i];
        header.size += parts[i].iov_len;
    }
    all[count + 1] = (struct iovec){padding, LOG_ALIGN(header.size) - header.size};

    /* Hosts close descriptors that they do not know, and count on the numbers of their own. */
    int fd = kept_log >= 0 ? kept_log : order_open_file(ORDER_LOG, O_WRONLY | O_APPEND);
    SYS(writev, fd, all, count + 2);
    if (fd != kept_log)
        SYS(close, fd);
}

void order_log_one(LogKind kind, const void *data, size_t size)
{
    order_log(kind, &(struct iovec){(void *)data, size}, 1);
}

void order_keep_log(int fd)
{
    kept_log = fd;
}

uint32_t order_tally(uint64_t key)
{
    key |= 1;
    for (unsigned probe = 0; probe < TALLY_PROBES; probe++) {
        size_t slot = ((key >> 1) + probe) % ORDER_TALLIES;
        unsigned long long found = 0;
        if (atomic_compare_exchange_strong(&order->tallies[slot].key, &found, key) || found == key)
            return order->tallies[slot].count++;
    }
    return UINT32_MAX;
}
