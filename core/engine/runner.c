#include "core/engine/runner.h"

#include "core/args/lang/values.h"
#include "core/engine/engine_ops.h"
#include "core/host/bypasses.h"
#include "core/host/recorder.h"

/* For each choice, the engines to try. The last one suits every call. */
static const EngineOps *const engines[][2] = {
    [ENGINE_AUTO] = {&engine_rewind, &engine_spawn},
    [ENGINE_FORK] = {&engine_fork, &engine_spawn},
};

Runner *runner_new(Point *point, const HostCall *call, EngineChoice engine, Task *task,
                   GError **error)
{
    g_autoptr(Runner) runner = g_new(Runner, 1);
    *runner = (Runner){.point = point_ref(point), .call = host_call_copy(call), .task = task};
    runner->orders = bypasses_orders(runner_program(runner), point->bypasses, 0);
    EngineOpening opening = ENGINE_UNSUITED;
    for (size_t i = 0; i < G_N_ELEMENTS(*engines) && opening == ENGINE_UNSUITED; i++) {
        runner->ops = engines[engine][i];
        opening = runner->ops->open(runner, error);
    }
    return opening == ENGINE_OPENED ? g_steal_pointer(&runner) : NULL;
}

void runner_free(Runner *runner)
{
    if (!runner)
        return;
    if (runner->state)
        runner->ops->close(runner);
    g_array_unref(runner->orders);
    host_call_free(runner->call);
    point_unref(runner->point);
    g_free(runner);
}

const Program *runner_program(const Runner *runner)
{
    return target_program(runner->point->target);
}

ExecResult *runner_run(Runner *runner, const ArgValues *values, GError **error)
{
    return runner_run_checked(runner, values, (CheckedRun){.orders = runner->orders}, error);
}

ExecResult *runner_run_checked(Runner *runner, const ArgValues *values, CheckedRun checked,
                               GError **error)
{
    if (task_cancelled(runner->task, error))
        return NULL;
    return runner->ops->run(runner, values, checked, error);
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

void runner_set_slow_limit(Runner *runner, uint64_t microseconds)
{
    runner->slow_limit_us = microseconds;
}

const char *runner_fork_reason(const Runner *runner)
{
    return runner->fork_reason[0] ? runner->fork_reason : NULL;
}

bool runner_check(Runner *runner, const ArgValues *values, RunnerCheck *result, GError **error)
{
    *result = (RunnerCheck){RUNNER_PASSED};
    return !task_cancelled(runner->task, error) &&
           runner->ops->check(runner, values, result, error);
}

EngineTraits runner_traits(const Runner *runner)
{
    return runner->ops->traits;
}

uint32_t runner_map_size(const Runner *runner, uint32_t compact_size)
{
    return runner->ops->map_size(runner, compact_size);
}

bool runner_serve(Runner *runner, const ChannelRequest *request, int requests, int answers,
                  const SharedChannel *channel, GError **error)
{
    return runner->ops->serve(runner, request, requests, answers, channel, error);
}

EngineStatus runner_status(const Runner *runner, const Channel *channel)
{
    return runner->ops->status(channel);
}
