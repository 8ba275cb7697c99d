#include "core/engine/shadow.h"

#include <poll.h>
#include <string.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/host/bypasses.h"
#include "core/host/launch.h"
#include "core/host/log.h"

void exec_result_free(ExecResult *result)
{
    if (!result)
        return;
    g_array_unref(result->blocks);
    g_array_unref(result->counts);
    g_array_unref(result->indirect_calls);
    g_array_unref(result->observations);
    g_array_unref(result->allocations);
    g_array_unref(result->comparisons);
    g_free(result->report);
    g_free(result);
}

ExecResult *exec_result_new(const ExecStatus *status, GArray *blocks)
{
    ExecResult *result = g_new(ExecResult, 1);
    *result = (ExecResult){
        .outcome = (Outcome)MIN(status->outcome, OUTCOME_EXHAUSTED),
        .after_return = status->after_return,
        .signature = status->signature,
        .nanoseconds = status->nanoseconds,
        .host = status->host,
        .blocks = blocks,
        .counts = g_array_new(false, false, sizeof(uint32_t)),
        .indirect_calls = g_array_new(false, false, sizeof(IndirectCall)),
        .observations = g_array_new(false, false, sizeof(Observation)),
        .allocations = g_array_new(false, false, sizeof(uint32_t)),
        .comparisons = g_array_new(false, false, sizeof(CheckComparison)),
    };
    /* The host can write to the status, so it need not end in a NUL. */
    memcpy(result->inexact_call, status->inexact_call, sizeof result->inexact_call - 1);
    g_strcanon(result->inexact_call, G_CSET_a_2_z G_CSET_DIGITS "_ ", '?');
    return result;
}

bool shadow_await(const Point *point, int fd, bool *came, Task *task, GError **error)
{
    /* The runtime counts processor time, of which a busy machine may give little. */
    int64_t slow_limit_us =
        (int64_t)(point->timeout_us + point->until_us) * 20 + (int64_t)30 * G_USEC_PER_SEC;
    int64_t deadline = g_get_monotonic_time() + slow_limit_us;
    struct pollfd fds[] = {{fd, POLLIN, 0}, {task_cancel_fd(task), POLLIN, 0}};
    for (int64_t left = slow_limit_us; left > 0 && !fds[0].revents;
         left = deadline - g_get_monotonic_time()) {
        if (task_cancelled(task, error))
            return false;
        poll(fds, G_N_ELEMENTS(fds), (int)MIN(left / 1000 + 1, G_MAXINT));
    }
    *came = fds[0].revents != 0;
    return true;
}

/* Without orders, it takes the point's bypasses. */
static Launch *launch_once(RequestPlan plan, Task *task, GError **error)
{
    const Point *point = plan.point;
    g_autoptr(ArgValues) adapted =
        arg_values_adapt(point->spec, host_call_values(plan.call), plan.values, NULL);
    g_autoptr(GArray) orders = bypasses_orders(target_program(point->target), point->bypasses, 0);
    plan.mode = REQUEST_ONCE;
    plan.values = adapted;
    if (!plan.orders)
        plan.orders = orders;
    return launch_to_call(&plan, task, error);
}

/* Tells crashes apart by their first frames, which are at the same offsets in every run. */
static uint64_t signature_of(const char *report)
{
    uint64_t signature = 1;
    const char *at = report;
    for (int frames = 0; frames < 4 && (at = strstr(at, "+0x")); frames++, at++)
        signature = hash_bytes(signature, at, strcspn(at, ")"));
    return signature | 1;
}

static void read_log(ExecResult *result, GBytes *log)
{
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        if (record.kind == LOG_ALLOCATIONS)
            g_array_append_vals(result->allocations, record.body.at,
                                record.body.left / sizeof(uint32_t));
        else if (record.kind == LOG_OBSERVED)
            g_array_append_vals(result->observations, record.body.at,
                                record.body.left / sizeof(Observation));
        else if (record.kind == LOG_COMPARISON && record.body.left >= sizeof(CheckComparison))
            log_add_comparison(result->comparisons, (const CheckComparison *)record.body.at);
    }
}

static ExecResult *run_once(RequestPlan plan, Task *task, GError **error)
{
    const Point *point = plan.point;
    g_autoptr(Launch) launch = launch_once(plan, task, error);
    bool ended;
    if (!launch || !shadow_await(point, launch_connection(launch), &ended, task, error))
        return NULL;
    const RequestFolder *folder = launch_request_folder(launch);
    const RuntimeRequest *request = request_folder_request(folder);
    g_autofree char *text = request_folder_report(folder);
    GString *report = g_string_new(text);
    g_string_replace(report, launch_root(launch), target_tree(point->target), 0);
    ExecStatus status = request->result;
    if (!request->finished) {
        status = (ExecStatus){.outcome = ended ? OUTCOME_CRASHED : OUTCOME_HUNG};
        g_string_append_printf(report, "\n==1==ERROR: vivo: %s\n",
                               ended ? "KILL (the process died without a report)" : "timeout");
    }
    status.signature = (signature_of(report->str) & ~CHECK_SIGNATURE_BIT) |
                       (status.signature & CHECK_SIGNATURE_BIT);
    g_autoptr(GBytes) log = request_folder_log(folder);
    ExecResult *result = exec_result_new(&status, log_blocks(target_program(point->target), log));
    result->report = g_string_free(report, false);
    read_log(result, log);
    return result;
}

ExecResult *shadow_run(const Point *point, const HostCall *call, const ArgValues *values,
                       Task *task, GError **error)
{
    return shadow_run_on_heap(point, call, values, HEAP_SANITIZER, task, error);
}

ExecResult *shadow_run_on_heap(const Point *point, const HostCall *call, const ArgValues *values,
                               Heap heap, Task *task, GError **error)
{
    RequestPlan plan = {
        .point = point, .call = call, .values = values, .use_arena = heap == HEAP_ARENA};
    return run_once(plan, task, error);
}

ExecResult *shadow_run_checked(const Point *point, const HostCall *call, const ArgValues *values,
                               const GArray *orders, Task *task, GError **error)
{
    RequestPlan plan = {.point = point, .call = call, .values = values, .orders = orders};
    return run_once(plan, task, error);
}

bool shadow_debug(const Point *point, const HostCall *call, const ArgValues *values, Heap heap,
                  ShadowDebugger debugger, void *data, Task *task, GError **error)
{
    RequestPlan plan = {.point = point,
                        .call = call,
                        .values = values,
                        .await_debugger = true,
                        .use_arena = heap == HEAP_ARENA};
    g_autoptr(Launch) launch = launch_once(plan, task, error);
    return launch && debugger(launch_pid(launch), data, error);
}
