#include "core/host/request.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/host/bypasses.h"
#include "core/host/followed.h"
#include "core/host/stream_calls.h"
#include "core/project/runs.h"

#define TEXT_BYTES_MAX ((off_t)1 << 20)
#define REGISTER_RESULT_BYTES 16

struct RequestFolder {
    char *path;
    RuntimeRequest *request;
    size_t request_size;
    int socket;
    int log;
    int report;
    int output;
};

static int create_file(int folder, const char *name)
{
    return openat(folder, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static uint32_t find_object_offset(const Point *point)
{
    if (!arg_spec_is_stream(point->spec))
        return REQUEST_NO_OBJECT;
    const Program *program = target_program(point->target);
    const Field *object = stream_object_parameter(
        program_signature(program, program_function(program, point->function)));
    return object ? object->offset : REQUEST_NO_OBJECT;
}

static void describe_point(RuntimeRequest *request, const Point *point)
{
    static const RequestUntil untils[] = {
        [POINT_UNTIL_RETURN] = REQUEST_UNTIL_RETURN,
        [POINT_UNTIL_TIME] = REQUEST_UNTIL_TIME,
        [POINT_UNTIL_EXIT] = REQUEST_UNTIL_EXIT,
        [POINT_UNTIL_LAST_USE] = REQUEST_UNTIL_LAST_USE,
    };
    request->function = program_function(target_program(point->target), point->function)->id;
    request->until = untils[point->until];
    request->until_us = point->until_us;
    request->timeout_us = point->timeout_us;
    request->memory_limit = point->memory_limit;
    request->check_leaks = point->check_leaks && request->mode == REQUEST_ONCE;
    request->object_offset = find_object_offset(point);
    request->n_observed_sites = point->n_observed_sites;
    memcpy(request->observed_sites, point->observed_sites, sizeof request->observed_sites);
    memcpy(request->payload, point->spec, arg_spec_size(point->spec));
}

static void describe_call(RuntimeRequest *request, const HostCall *call)
{
    request->stack_hash = call->stack_hash;
    request->values_hash = call->values_hash;
    request->ordinal = call->ordinal;
    request->repeat = call->repeat;
    request->use = call->after.use;
    request->entry = call->after.entry;
    request->host_role = (uint8_t)call->after.role;
    const CallUse *use = &request->use;
    bool ends_with_point = use->ends_early && use->function == request->function && !use->count;
    if (request->until == REQUEST_UNTIL_LAST_USE && ends_with_point && use->stream_calls <= 1)
        request->until = REQUEST_UNTIL_RETURN;
}

/* A frozen host follows none, for speed. A single execution that runs on past the return does, to
 * tell how the host has treated the library by then. */
static GArray *functions_to_follow(const RequestPlan *plan)
{
    if (!plan->point || plan->mode == REQUEST_FREEZE)
        return g_array_new(false, false, sizeof(RequestFunction));
    bool runs_on = plan->mode == REQUEST_ONCE && plan->point->until != POINT_UNTIL_RETURN;
    if (runs_on || point_follows_host(plan->point))
        return followed_functions(target_program(plan->point->target));
    return g_array_new(false, false, sizeof(RequestFunction));
}

/* A struct that is returned in registers waits in the point's frame during its last hook. */
static bool point_owns_frame(const Point *point, const HostCall *call)
{
    const Program *program = target_program(point->target);
    const Signature *signature =
        program_signature(program, program_function(program, point->function));
    if (call->inlined || !signature)
        return false;
    const Type *result = signature->result;
    bool is_scalar =
        result->kind != TYPE_STRUCT && result->kind != TYPE_UNION && result->kind != TYPE_OPAQUE;
    return is_scalar || result->size > REGISTER_RESULT_BYTES;
}

static bool write_request(RequestFolder *folder, int folder_fd, const RequestPlan *plan)
{
    size_t spec_size = plan->point ? LOG_ALIGN(arg_spec_size(plan->point->spec)) : 0;
    size_t values_size = plan->values ? arg_values_size(plan->values) : 0;
    g_autoptr(GArray) functions = functions_to_follow(plan);
    size_t functions_size = functions->len * sizeof(RequestFunction);
    folder->request_size = sizeof(RuntimeRequest) + spec_size + functions_size + values_size;
    g_auto(AutoFd) fd = create_file(folder_fd, REQUEST_FILE);
    /* With holes, a full disk would end whoever writes to the mapping with SIGBUS. */
    void *mapped =
        fd < 0 || (errno = posix_fallocate(fd, 0, (off_t)folder->request_size))
            ? MAP_FAILED
            : mmap(NULL, folder->request_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return false;
    RuntimeRequest *request = folder->request = mapped;
    request->version = REQUEST_VERSION;
    request->mode = plan->mode;
    request->announce = plan->announce;
    request->match_values = plan->match_values;
    request->await_debugger = plan->await_debugger;
    request->use_arena = plan->use_arena;
    check_orders_publish(&request->checks, plan->orders);
    request->functions_offset = spec_size;
    request->n_functions = functions->len;
    request->values_offset = spec_size + functions_size;
    if (functions->len)
        memcpy(request->payload + request->functions_offset, functions->data, functions_size);
    if (plan->point)
        describe_point(request, plan->point);
    if (plan->call)
        describe_call(request, plan->call);
    if (request->check_leaks && plan->point && plan->call)
        request->point_owns_frame = point_owns_frame(plan->point, plan->call);
    if (plan->values)
        memcpy(request->payload + request->values_offset, plan->values, values_size);
    return true;
}

static bool listen_in(RequestFolder *folder, int folder_fd)
{
    /* The folder's own path may be too long for a socket address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" REQUEST_SOCKET,
               folder_fd);
    folder->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return bind(folder->socket, (const struct sockaddr *)&address, sizeof address) == 0 &&
           listen(folder->socket, SOMAXCONN) == 0;
}

static bool fill_folder(RequestFolder *folder, const RequestPlan *plan)
{
    g_auto(AutoFd) fd = open(folder->path, O_PATH | O_CLOEXEC);
    return fd >= 0 && (folder->log = create_file(fd, REQUEST_LOG)) >= 0 &&
           (folder->report = create_file(fd, REQUEST_REPORT)) >= 0 &&
           (folder->output = create_file(fd, REQUEST_OUTPUT)) >= 0 && listen_in(folder, fd) &&
           write_request(folder, fd, plan);
}

RequestFolder *request_folder_new(const Project *project, const RequestPlan *plan, GError **error)
{
    char *path = runs_make(project, error);
    if (!path)
        return NULL;
    RequestFolder *folder = g_new(RequestFolder, 1);
    *folder = (RequestFolder){.path = path, .socket = -1, .log = -1, .report = -1, .output = -1};
    if (fill_folder(folder, plan))
        return folder;
    error_set_errno(error, "cannot prepare a host's launch in %s", path);
    request_folder_free(folder);
    return NULL;
}

void request_folder_free(RequestFolder *folder)
{
    if (!folder)
        return;
    if (folder->request)
        munmap(folder->request, folder->request_size);
    files_close(&folder->socket);
    files_close(&folder->log);
    files_close(&folder->report);
    files_close(&folder->output);
    files_remove(folder->path, NULL);
    g_free(folder->path);
    g_free(folder);
}

const char *request_folder_path(const RequestFolder *folder)
{
    return folder->path;
}

const RuntimeRequest *request_folder_request(const RequestFolder *folder)
{
    return folder->request;
}

int request_folder_socket(const RequestFolder *folder)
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

GBytes *request_folder_log(const RequestFolder *folder)
{
    size_t size;
    char *data = read_tail(folder->log, G_MAXINT64, &size);
    return g_bytes_new_take(data, size);
}

char *request_folder_report(const RequestFolder *folder)
{
    return read_text(folder->report);
}

char *request_folder_output(const RequestFolder *folder)
{
    return read_text(folder->output);
}
