#include "core/engine/runner.h"

#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/host/log.h"
#include "core/host/recorder.h"

struct Runner {
    Point *point;
    HostCall *call;
    Task *task;
    Frozen *frozen;
    SharedChannel channel;
    int socket;
    uint32_t n_indirects; /* that have been handed on */
    char fork_reason[sizeof((Channel *)NULL)->fork_reason];
};

static HostCall *call_copy(const HostCall *call)
{
    HostCall *copy = g_memdup2(call, sizeof *call);
    copy->key = g_strdup(call->key);
    copy->host = g_strdup(call->host);
    copy->stack = g_strdup(call->stack);
    g_bytes_ref(copy->values);
    return copy;
}

static bool connect_channel(Runner *runner, EngineChoice engine, GError **error)
{
    int ends[2];
    if (!shared_channel_init(&runner->channel, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot connect to a host");
    runner->channel.memory->always_fork = engine == ENGINE_FORK;
    runner->socket = ends[0];
    bool ok = frozen_serve(runner->frozen, &(ChannelRequest){-1, -1, -1, 0}, ends[1], ends[1],
                           &runner->channel, error);
    close(ends[1]);
    return ok;
}

Runner *runner_new(Point *point, const HostCall *call, EngineChoice engine, Task *task,
                   GError **error)
{
    g_autoptr(Runner) runner = g_new(Runner, 1);
    *runner =
        (Runner){.point = point_ref(point), .call = call_copy(call), .task = task, .socket = -1};
    GError *failure = NULL;
    runner->frozen = frozen_new(point, call, task, &failure);
    if (failure) {
        g_propagate_error(error, failure);
        return NULL;
    }
    return !runner->frozen || connect_channel(runner, engine, error) ? g_steal_pointer(&runner)
                                                                     : NULL;
}

void runner_free(Runner *runner)
{
    if (!runner)
        return;
    if (runner->socket >= 0)
        close(runner->socket);
    frozen_free(runner->frozen);
    shared_channel_clear(&runner->channel);
    host_call_free(runner->call);
    point_unref(runner->point);
    g_free(runner);
}

static ExecResult *execute(Runner *runner, GError **error)
{
    Channel *channel = runner->channel.memory;
    channel->cpu = sched_getcpu();
    uint32_t words[2] = {0};
    bool came = false;
    if (send(runner->socket, words, sizeof *words, MSG_NOSIGNAL) == sizeof *words &&
        !shadow_await(runner->point, runner->socket, &came, runner->task, error))
        return NULL;
    if (!came || recv(runner->socket, words, sizeof words, MSG_WAITALL) != sizeof words) {
        shutdown(runner->socket, SHUT_RDWR);
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "%s: the frozen host has died; it may have been killed for lack of memory",
                  runner->point->name);
        return NULL;
    }
    const Target *target = runner->point->target;
    ExecResult *shadow =
        exec_result_new(&channel->result, log_blocks_of_hits(target_program(target), channel->hits,
                                                             MIN(channel->n_hits, CHANNEL_HITS)));
    for (; runner->n_indirects < MIN(channel->n_indirects, CHANNEL_INDIRECTS);
         runner->n_indirects++)
        log_add_indirect(shadow->indirect_calls, target_program(target), target_symbolizer(target),
                         frozen_root(runner->frozen), &channel->indirects[runner->n_indirects]);
    memcpy(runner->fork_reason, channel->fork_reason, sizeof runner->fork_reason - 1);
    return shadow;
}

ExecResult *runner_run(Runner *runner, const ArgValues *values, GError **error)
{
    if (!runner->frozen)
        return shadow_run(runner->point, runner->call, values, runner->task, error);
    Channel *channel = runner->channel.memory;
    args_adapt(runner->point->spec, host_call_values(runner->call), values,
               (ArgValues *)channel->values);
    return execute(runner, error);
}

ExecResult *runner_run_input(Runner *runner, const void *input, size_t size, GError **error)
{
    g_autoptr(ArgValues) values =
        arg_values_decode(runner->point->spec, host_call_values(runner->call), input, size);
    if (values)
        return runner_run(runner, values, error);
    return exec_result_new(&(ExecStatus){.outcome = OUTCOME_SKIPPED},
                           g_array_new(false, false, sizeof(uint32_t)));
}

void runner_set_patience(Runner *runner, uint64_t microseconds)
{
    if (runner->frozen)
        runner->channel.memory->slow_us = microseconds;
}

Frozen *runner_frozen(const Runner *runner)
{
    return runner->frozen;
}

const char *runner_fork_reason(const Runner *runner)
{
    return runner->fork_reason[0] ? runner->fork_reason : NULL;
}
