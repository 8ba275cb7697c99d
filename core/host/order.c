#include "core/host/order.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/project/runs.h"

#define TEXT_BYTES_MAX ((off_t)1 << 20)

struct OrderFolder {
    char *path;
    Order *order;
    size_t order_size;
    int socket;
    int log;
    int report;
    int output;
};

static int create_file(int folder, const char *name)
{
    return openat(folder, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static void describe_point(Order *order, const Point *point)
{
    static const OrderUntil untils[] = {
        [POINT_UNTIL_RETURN] = ORDER_UNTIL_RETURN,
        [POINT_UNTIL_TIME] = ORDER_UNTIL_TIME,
        [POINT_UNTIL_EXIT] = ORDER_UNTIL_EXIT,
    };
    order->function = program_function(target_program(point->target), point->function)->id;
    order->until = untils[point->until];
    order->until_us = point->until_us;
    order->timeout_us = point->timeout_us;
    order->memory_limit = point->memory_limit;
    order->check_leaks = point->check_leaks && order->mode == ORDER_ONCE;
    memcpy(order->payload, point->spec, arg_spec_size(point->spec));
}

static void describe_call(Order *order, const Call *call)
{
    order->stack_hash = call->stack_hash;
    order->values_hash = call->values_hash;
    order->ordinal = call->ordinal;
    order->repeat = call->repeat;
}

static bool write_order(OrderFolder *folder, int folder_fd, const OrderPlan *plan)
{
    size_t spec_size = plan->point ? LOG_ALIGN(arg_spec_size(plan->point->spec)) : 0;
    size_t values_size = plan->values ? arg_values_size(plan->values) : 0;
    folder->order_size = sizeof(Order) + spec_size + values_size;
    g_auto(AutoFd) fd = create_file(folder_fd, ORDER_FILE);
    /* With holes, a full disk would end whoever writes to the mapping with SIGBUS. */
    void *mapped = fd < 0 || (errno = posix_fallocate(fd, 0, (off_t)folder->order_size))
                       ? MAP_FAILED
                       : mmap(NULL, folder->order_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return false;
    Order *order = folder->order = mapped;
    order->version = ORDER_VERSION;
    order->mode = plan->mode;
    order->announce = plan->announce;
    order->match_values = plan->match_values;
    order->await_debugger = plan->await_debugger;
    order->values_offset = spec_size;
    if (plan->point)
        describe_point(order, plan->point);
    if (plan->call)
        describe_call(order, plan->call);
    if (plan->values)
        memcpy(order->payload + spec_size, plan->values, values_size);
    return true;
}

static bool listen_in(OrderFolder *folder, int folder_fd)
{
    /* The folder's own path may be too long for a socket address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" ORDER_SOCKET,
               folder_fd);
    folder->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return bind(folder->socket, (const struct sockaddr *)&address, sizeof address) == 0 &&
           listen(folder->socket, SOMAXCONN) == 0;
}

static bool fill_folder(OrderFolder *folder, const OrderPlan *plan)
{
    g_auto(AutoFd) fd = open(folder->path, O_PATH | O_CLOEXEC);
    return fd >= 0 && (folder->log = create_file(fd, ORDER_LOG)) >= 0 &&
           (folder->report = create_file(fd, ORDER_REPORT)) >= 0 &&
           (folder->output = create_file(fd, ORDER_OUTPUT)) >= 0 &&
           mkdirat(fd, ORDER_EMPTY_FOLDER, 0700) == 0 && listen_in(folder, fd) &&
           write_order(folder, fd, plan);
}

OrderFolder *order_folder_new(const Project *project, const OrderPlan *plan, GError **error)
{
    char *path = runs_make(project, error);
    if (!path)
        return NULL;
    OrderFolder *folder = g_new(OrderFolder, 1);
    *folder = (OrderFolder){.path = path, .socket = -1, .log = -1, .report = -1, .output = -1};
    if (fill_folder(folder, plan))
        return folder;
    error_set_errno(error, "cannot prepare a host's launch in %s", path);
    order_folder_free(folder);
    return NULL;
}

void order_folder_free(OrderFolder *folder)
{
    if (!folder)
        return;
    if (folder->order)
        munmap(folder->order, folder->order_size);
    files_close(&folder->socket);
    files_close(&folder->log);
    files_close(&folder->report);
    files_close(&folder->output);
    files_remove(folder->path, NULL);
    g_free(folder->path);
    g_free(folder);
}

const char *order_folder_path(const OrderFolder *folder)
{
    return folder->path;
}

const Order *order_folder_order(const OrderFolder *folder)
{
    return folder->order;
}

int order_folder_socket(const OrderFolder *folder)
{
    return folder->socket;
}

static char *read_tail(int fd, off_t limit, size_t *size)
{
    off_t end = MAX(lseek(fd, 0, SEEK_END), 0);
    size_t wanted = (size_t)MIN(end, limit);
    char *data = g_malloc(wanted + 1);
    ssize_t got = pread(fd, data, wanted, end - (off_t)wanted);
    *size = (size_t)MAX(got, 0);
    data[*size] = '\0';
    return data;
}

static char *read_text(int fd)
{
    size_t size;
    char *text = read_tail(fd, TEXT_BYTES_MAX, &size);
    for (size_t i = 0; i < size; i++) {
        if (!text[i])
            text[i] = '?';
    }
    return text;
}

GBytes *order_folder_log(const OrderFolder *folder)
{
    size_t size;
    char *data = read_tail(folder->log, G_MAXINT64, &size);
    return g_bytes_new_take(data, size);
}

char *order_folder_report(const OrderFolder *folder)
{
    return read_text(folder->report);
}

char *order_folder_output(const OrderFolder *folder)
{
    return read_text(folder->output);
}
