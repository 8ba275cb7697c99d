#include "plugins/runtime/request.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "plugins/runtime/sys.h"

#define LOG_PARTS_MAX 5
#define TALLY_PROBES 64

RuntimeRequest *runtime_request;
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

int request_open_file(const char *name, int flags)
{
    int parent = (int)SYS(open, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return parent;
    int fd = (int)SYS(openat, parent, name, flags | O_CLOEXEC, 0600);
    SYS(close, parent);
    return fd;
}

void request_open(char **environment)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = value_of(*environment, REQUEST_VARIABLE);
    for (size_t i = 0; value && value[i] && i + 1 < sizeof folder; i++)
        folder[i] = value[i];
    int fd = value ? request_open_file(REQUEST_FILE, O_RDWR) : -1;
    if (fd < 0)
        return;
    long size = SYS(lseek, fd, 0, SEEK_END);
    long start = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    SYS(close, fd);
    if (sys_failed(start) || size < (long)sizeof(RuntimeRequest) ||
        ((RuntimeRequest *)start)->version != REQUEST_VERSION)
        return;
    runtime_request = (RuntimeRequest *)start;
    process = ++runtime_request->processes;
    sys_reserved_span();
}

const ArgSpec *request_spec(void)
{
    return (const ArgSpec *)runtime_request->payload;
}

const RequestFunction *request_function(uint64_t id)
{
    const RequestFunction *functions =
        (const void *)(runtime_request->payload + runtime_request->functions_offset);
    size_t low = 0;
    size_t high = runtime_request->n_functions;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (functions[middle].id == id)
            return &functions[middle];
        if (functions[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

int request_connect(void)
{
    /* The folder's own path may be too long for a socket address. */
    int parent = request_open_file(".", O_PATH);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" REQUEST_SOCKET, parent);
    int fd = (int)SYS(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    long result = SYS(connect, fd, &address, sizeof address);
    SYS(close, parent);
    if (result == 0)
        return fd;
    SYS(close, fd);
    return (int)result;
}

void request_log(LogKind kind, const struct iovec *parts, size_t count)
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
    int fd = kept_log >= 0 ? kept_log : request_open_file(REQUEST_LOG, O_WRONLY | O_APPEND);
    SYS(writev, fd, all, count + 2);
    if (fd != kept_log)
        SYS(close, fd);
}

void request_log_one(LogKind kind, const void *data, size_t size)
{
    request_log(kind, &(struct iovec){(void *)data, size}, 1);
}

void request_keep_log(int fd)
{
    kept_log = fd;
}

uint32_t request_tally(uint64_t key)
{
    key |= 1;
    for (unsigned probe = 0; probe < TALLY_PROBES; probe++) {
        size_t slot = ((key >> 1) + probe) % REQUEST_TALLIES;
        unsigned long long found = 0;
        if (atomic_compare_exchange_strong(&runtime_request->tallies[slot].key, &found, key) ||
            found == key)
            return runtime_request->tallies[slot].count++;
    }
    return UINT32_MAX;
}
