/* The rewind and fork engines. Both keep the host frozen at the call, where it forks a server for
 * each client (plugins/runtime/server.h). They differ in whether that server may rewind. */

#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/engine/engine_ops.h"
#include "core/host/bypasses.h"
#include "core/host/launch.h"
#include "core/host/log.h"
#include "plugins/wire/message.h"

#define SEEDS_AT_ONCE 64

/* A client within this process. It is connected when it is first needed. */
typedef struct {
    SharedChannel channel;
    int socket;
    uint32_t n_indirects; /* that have been handed on */
} Client;

typedef struct {
    Launch *launch;
    Client tracer;
    Client checker; /* its server does without the arena */
} FrozenHost;

static EngineOpening frozen_open(Runner *runner, GError **error)
{
    if (runner->call->threaded)
        return ENGINE_UNSUITED;
    RequestPlan plan = {.mode = REQUEST_FREEZE, .point = runner->point, .call = runner->call};
    g_autoptr(Launch) launch = launch_to_call(&plan, runner->task, error);
    if (!launch)
        return ENGINE_FAILED;
    if (launch_threaded(launch))
        return ENGINE_UNSUITED;
    launch_prune(launch);
    FrozenHost *host = g_new(FrozenHost, 1);
    *host = (FrozenHost){g_steal_pointer(&launch), .tracer.socket = -1, .checker.socket = -1};
    runner->state = host;
    return ENGINE_OPENED;
}

static void disconnect(Client *client)
{
    files_close(&client->socket);
    shared_channel_clear(&client->channel);
    client->n_indirects = 0;
}

static void frozen_close(Runner *runner)
{
    FrozenHost *host = runner->state;
    disconnect(&host->tracer);
    disconnect(&host->checker);
    launch_free(host->launch);
    g_free(host);
}

static bool rewind_serve(Runner *runner, const ChannelRequest *request, int requests, int answers,
                         const SharedChannel *channel, GError **error)
{
    const FrozenHost *host = runner->state;
    Message message;
    int *fds = message_init(&message, (void *)request, sizeof *request, CHANNEL_FD_COUNT);
    fds[CHANNEL_REQUEST_FD] = requests;
    fds[CHANNEL_ANSWER_FD] = answers;
    fds[CHANNEL_MEMORY_FD] = channel->fd;
    if (sendmsg(launch_connection(host->launch), &message.header, MSG_NOSIGNAL) < 0)
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "the frozen host has died");
    return true;
}

static bool fork_serve(Runner *runner, const ChannelRequest *request, int requests, int answers,
                       const SharedChannel *channel, GError **error)
{
    channel->memory->always_fork = true;
    return rewind_serve(runner, request, requests, answers, channel, error);
}

static bool connect_client(Runner *runner, Client *client, bool without_arena, GError **error)
{
    if (client->socket >= 0)
        return true;
    int ends[2];
    disconnect(client);
    if (!shared_channel_init(&client->channel, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot connect to a host");
    client->socket = ends[0];
    client->channel.memory->without_arena = without_arena;
    client->channel.memory->always_fork = without_arena;
    const ChannelRequest request = {.map_id = -1, .input_id = -1};
    bool ok = runner_serve(runner, &request, ends[1], ends[1], &client->channel, error);
    close(ends[1]);
    return ok;
}

/* Leaves the result in the client's channel. */
static bool execute(Runner *runner, const Client *client, const ArgValues *values, GError **error)
{
    Channel *channel = client->channel.memory;
    args_adapt(runner->point->spec, host_call_values(runner->call), values,
               (ArgValues *)channel->values);
    channel->cpu = sched_getcpu();
    uint32_t words[2] = {0};
    bool answered = false;
    if (send(client->socket, words, sizeof *words, MSG_NOSIGNAL) == sizeof *words &&
        !shadow_await(runner->point, client->socket, &answered, runner->task, error))
        return false;
    if (answered && recv(client->socket, words, sizeof words, MSG_WAITALL) == sizeof words)
        return true;
    shutdown(client->socket, SHUT_RDWR);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "%s: the frozen host has died; it may have been killed for lack of memory",
                     runner->point->name);
}

/* AFL++'s ranges are 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more. */
static unsigned range_of(uint32_t count)
{
    static const uint32_t starts[] = {2, 3, 4, 8, 16, 32, 128};
    unsigned range = 0;
    while (range < G_N_ELEMENTS(starts) && count >= starts[range])
        range++;
    return range;
}

static void add_counts(GArray *counts, const VivoHit *hits, unsigned n_hits)
{
    g_array_set_size(counts, n_hits);
    for (unsigned i = 0; i < n_hits; i++)
        g_array_index(counts, uint32_t, i) =
            (uint32_t)hits[i].unit + hits[i].counter * 8 + range_of(hits[i].count);
}

/* The result of the tracer's last execution, with what that has covered. */
static ExecResult *read_coverage(Runner *runner)
{
    FrozenHost *host = runner->state;
    Client *tracer = &host->tracer;
    const Channel *channel = tracer->channel.memory;
    const Target *target = runner->point->target;
    const Program *program = target_program(target);
    unsigned n_hits = MIN(channel->n_hits, CHANNEL_HITS);
    GArray *blocks = log_blocks_of_hits(program, channel->hits, n_hits);
    ExecResult *result = exec_result_new(&channel->result, blocks);
    add_counts(result->counts, channel->hits, n_hits);
    g_array_append_vals(result->allocations, channel->allocations,
                        MIN(channel->n_allocations, ARG_FAILING_MAX));
    while (tracer->n_indirects < MIN(channel->n_indirects, CHANNEL_INDIRECTS))
        log_add_indirect(result->indirect_calls, program, target_symbolizer(target),
                         launch_root(host->launch), &channel->indirects[tracer->n_indirects++]);
    return result;
}

static ExecResult *frozen_run(Runner *runner, const ArgValues *values, CheckedRun checked,
                              GError **error)
{
    FrozenHost *host = runner->state;
    Client *tracer = &host->tracer;
    if (!connect_client(runner, tracer, false, error))
        return NULL;
    Channel *channel = tracer->channel.memory;
    channel->slow_us = runner->slow_limit_us;
    check_orders_publish(&channel->checks.orders, checked.orders);
    channel->checks.n_logged = 0;
    if (!execute(runner, tracer, values, error))
        return NULL;
    ExecResult *result =
        checked.skips_coverage
            ? exec_result_new(&channel->result, g_array_new(false, false, sizeof(uint32_t)))
            : read_coverage(runner);
    g_array_append_vals(result->observations, channel->observations,
                        MIN(channel->n_observations, OBSERVED_MAX));
    for (uint32_t i = 0; i < MIN(channel->checks.n_logged, CHECK_LOG_MAX); i++)
        log_add_comparison(result->comparisons, &channel->checks.logged[i]);
    memcpy(runner->fork_reason, channel->fork_reason, sizeof runner->fork_reason - 1);
    return result;
}

static bool frozen_check(Runner *runner, const ArgValues *values, RunnerCheck *result,
                         GError **error)
{
    FrozenHost *host = runner->state;
    /* Leaks show only in a fresh host, which also has the sanitizer's allocator. */
    if (runner->point->check_leaks) {
        result->verdict = RUNNER_UNSURE;
        return true;
    }
    const Channel *traced = host->tracer.channel.memory;
    if (traced && !traced->has_arena)
        return true;
    if (!connect_client(runner, &host->checker, true, error))
        return false;
    if (!execute(runner, &host->checker, values, NULL)) {
        disconnect(&host->checker);
        result->verdict = RUNNER_UNSURE;
        return !task_cancelled(runner->task, error);
    }
    ExecStatus status = host->checker.channel.memory->result;
    /* This slower allocator may be all that takes an execution past a limit. */
    if (status.outcome == OUTCOME_CRASHED)
        *result = (RunnerCheck){RUNNER_CRASHED, status.signature};
    else if (outcome_is_failure(status.outcome))
        result->verdict = RUNNER_UNSURE;
    return true;
}

/* The runtime gives each counter its place in the map when it is first raised. */
static uint32_t frozen_map_size(const Runner *runner G_GNUC_UNUSED, uint32_t compact_size)
{
    return compact_size;
}

/* The server takes to forking by itself when too few executions can be rewound. */
static EngineStatus rewind_status(const Channel *channel)
{
    if (!channel->forking)
        return (EngineStatus){.name = "rewind"};
    EngineStatus status = {.name = "fork"};
    g_snprintf(status.reason, sizeof status.reason, "the point %.*s",
               (int)sizeof channel->fork_reason, channel->fork_reason);
    return status;
}

static EngineStatus fork_status(const Channel *channel G_GNUC_UNUSED)
{
    return (EngineStatus){"fork", "--engine fork was given"};
}

const EngineOps engine_rewind = {
    .open = frozen_open,
    .close = frozen_close,
    .run = frozen_run,
    .check = frozen_check,
    .serve = rewind_serve,
    .map_size = frozen_map_size,
    .status = rewind_status,
    .traits = {.cuts_slow_executions = true, .logs_operands = true, .seeds_at_once = SEEDS_AT_ONCE},
};

const EngineOps engine_fork = {
    .open = frozen_open,
    .close = frozen_close,
    .run = frozen_run,
    .check = frozen_check,
    .serve = fork_serve,
    .map_size = frozen_map_size,
    .status = fork_status,
    .traits = {.cuts_slow_executions = true, .logs_operands = true, .seeds_at_once = SEEDS_AT_ONCE},
};
