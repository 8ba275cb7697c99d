/* The spawn engine starts the host anew for each execution. It is slow, but the only exact way for
 * a host that has other threads at the point. A thread of this process plays afl-fuzz's fork
 * server. */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/engine/engine_ops.h"

#define FIRST_SLOT 8 /* AFL++ reads a meaning into the start of its map */
#define SEEDS_AT_ONCE 24
#define COMPARISONS_LOGGED 64 /* of each check */

typedef struct {
    const Point *point;
    const HostCall *call;
    ChannelRequest request;
    int requests;
    int answers;
    Channel *channel;
    Task *task;
    GThread *thread;
} Server;

static bool await_request(const Server *server)
{
    struct pollfd fds[] = {{server->requests, POLLIN, 0},
                           {task_cancel_fd(server->task), POLLIN, 0}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
        continue;
    uint32_t unused;
    return !fds[1].revents && read(server->requests, &unused, sizeof unused) == sizeof unused;
}

static void hand_over(Channel *channel, const ExecResult *result, const uint8_t *input,
                      uint32_t size)
{
    ExecStatus status = {.outcome = result->outcome,
                         .host = result->host,
                         .after_return = result->after_return,
                         .signature = result->signature};
    ChannelFailure *failure = channel_count_failure(channel, &status, false);
    if (!failure)
        return;
    failure->size = size;
    memcpy(failure->input, input, size);
    channel_hand_over(channel);
}

/* A fresh host has no channel, so this and the next one do what a frozen one would there. */
static GArray *copy_orders(const Channel *channel, const uint8_t *input, uint32_t size)
{
    const CheckOrders *published = &channel->checks.orders;
    GArray *orders = g_array_new(false, false, sizeof(CheckOrder));
    if (!checks_spare_input(input, size))
        g_array_append_vals(orders, published->items, published->count);
    for (unsigned i = 0; i < orders->len; i++)
        g_array_index(orders, CheckOrder, i).log_limit = COMPARISONS_LOGGED;
    return orders;
}

static void count_failed_checks(Channel *channel, const GArray *orders, const GArray *comparisons)
{
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < comparisons->len; i++) {
        const CheckComparison *comparison = &g_array_index(comparisons, CheckComparison, i);
        if (!comparison->is_equal)
            g_hash_table_add(failed, GUINT_TO_POINTER(comparison->check));
    }
    for (unsigned i = 0; i < orders->len; i++) {
        if (g_hash_table_remove(failed,
                                GUINT_TO_POINTER(g_array_index(orders, CheckOrder, i).check)))
            channel->checks.failed[i]++;
    }
}

/* The wait status for afl-fuzz, or -1 if the host cannot be run. */
static int execute(const Server *server, const uint8_t *shared_input, uint8_t *map)
{
    uint32_t size = MIN(*(const uint32_t *)shared_input, CHANNEL_INPUT_MAX);
    const uint8_t *input = shared_input + sizeof size;
    g_autoptr(ArgValues) values =
        arg_values_decode(server->point->spec, host_call_values(server->call), input, size);
    map[0] = 1;
    if (!values)
        return 0;
    g_autoptr(GArray) orders = copy_orders(server->channel, input, size);
    g_autoptr(ExecResult) result =
        shadow_run_checked(server->point, server->call, values, orders, server->task, NULL);
    if (!result)
        return -1;
    count_failed_checks(server->channel, orders, result->comparisons);
    if (outcome_is_failure(result->outcome)) {
        hand_over(server->channel, result, input, size);
        return SIGABRT;
    }
    uint32_t slots = server->channel->map_size - FIRST_SLOT;
    for (unsigned i = 0; i < result->blocks->len; i++)
        map[FIRST_SLOT + g_array_index(result->blocks, uint32_t, i) % slots] = 1;
    return 0;
}

static void *run_server(void *data)
{
    Server *server = data;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    uint8_t *map = shmat(server->request.map_id, NULL, 0);
    const uint8_t *input = shmat(server->request.input_id, NULL, SHM_RDONLY);
    while (map != (void *)-1 && input != (void *)-1 && await_request(server)) {
        int32_t words[] = {server->request.answer_pid, execute(server, input, map)};
        server->channel->execs++;
        if (words[1] < 0 || write(server->answers, words, sizeof words) != sizeof words)
            break;
    }
    shmdt(map);
    shmdt(input);
    close(server->requests);
    close(server->answers);
    return NULL;
}

static void server_free(void *data)
{
    Server *server = data;
    task_cancel(server->task);
    g_thread_join(server->thread);
    task_free(server->task);
    g_free(server);
}

/* Its state is the list of its servers. */
static EngineOpening spawn_open(Runner *runner, GError **error G_GNUC_UNUSED)
{
    runner->state = g_ptr_array_new_with_free_func(server_free);
    return ENGINE_OPENED;
}

static void spawn_close(Runner *runner)
{
    g_ptr_array_unref(runner->state);
}

static ExecResult *spawn_run(Runner *runner, const ArgValues *values, CheckedRun checked,
                             GError **error)
{
    return shadow_run_checked(runner->point, runner->call, values, checked.orders, runner->task,
                              error);
}

/* Each of its executions has had the sanitizer's allocator and the leak check already. */
static bool spawn_check(Runner *runner G_GNUC_UNUSED, const ArgValues *values G_GNUC_UNUSED,
                        RunnerCheck *result G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool spawn_serve(Runner *runner, const ChannelRequest *request, int requests, int answers,
                        const SharedChannel *channel, GError **error)
{
    Server server = {
        .point = runner->point,
        .call = runner->call,
        .request = *request,
        .requests = fcntl(requests, F_DUPFD_CLOEXEC, 0),
        .answers = fcntl(answers, F_DUPFD_CLOEXEC, 0),
        .channel = channel->memory,
    };
    if (server.requests < 0 || server.answers < 0) {
        error_set_errno(error, "cannot serve afl-fuzz");
        files_close(&server.requests);
        files_close(&server.answers);
        return false;
    }
    Server *running = g_memdup2(&server, sizeof server);
    running->task = task_new(NULL, NULL);
    running->thread = g_thread_new("spawn-server", run_server, running);
    g_ptr_array_add(runner->state, running);
    return true;
}

/* Each block of the program has a place of its own. */
static uint32_t spawn_map_size(const Runner *runner, uint32_t compact_size G_GNUC_UNUSED)
{
    return (program_n_blocks(target_program(runner->point->target)) / 64 + 2) * 64;
}

static EngineStatus spawn_status(const Channel *channel G_GNUC_UNUSED)
{
    return (EngineStatus){"spawn", "the host has other threads at the point"};
}

const EngineOps engine_spawn = {
    .open = spawn_open,
    .close = spawn_close,
    .run = spawn_run,
    .check = spawn_check,
    .serve = spawn_serve,
    .map_size = spawn_map_size,
    .status = spawn_status,
    .traits = {.cuts_slow_executions = false, .seeds_at_once = SEEDS_AT_ONCE},
};
