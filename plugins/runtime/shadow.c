#include "plugins/runtime/shadow.h"

#include "plugins/runtime/allocations.h"
#include "plugins/runtime/checks.h"
#include "plugins/runtime/coverage.h"
#include "plugins/runtime/inputs.h"
#include "plugins/runtime/leaks.h"
#include "plugins/runtime/memory.h"
#include "plugins/runtime/observed.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/run_on.h"
#include "plugins/runtime/sandbox/call.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/server.h"
#include "plugins/runtime/stream.h"
#include "plugins/runtime/units.h"
#include "plugins/runtime/watchdog.h"

static KEPT_STRUCT
{
    const ArgValues *host;
    ArgValues *decoded;
    ArgSwaps swaps;
    atomic_bool running;
    atomic_bool ending;
    bool returned;
    bool call_failed;
    volatile int holds;
    uint64_t serial;
    uint64_t started;         /* 0 if it is not timed */
    volatile uint64_t result; /* where the leak check sees it */
}
shadow KEPT;

void shadow_prepare(const ArgValues *host)
{
    shadow.host = host;
    shadow.decoded = sys_reserve(ARG_VALUES_MAX);
    shadow.swaps.host_goes_on = runtime_request->until != REQUEST_UNTIL_RETURN;
}

void shadow_begin(void *frame, const ShadowInput *input)
{
    shadow.serial++;
    shadow.returned = false;
    shadow.call_failed = false;
    shadow.holds = 0;
    shadow.swaps.count = 0;
    shadow.started = input->values ? sys_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
    atomic_store_explicit(&shadow.ending, false, memory_order_relaxed);
    atomic_store_explicit(&shadow.running, true, memory_order_relaxed);
    checks_begin(input->bytes, input->size);
    watchdog_wake();

    const ArgValues *values = input->values;
    if (!values) {
        values = shadow.decoded;
        if (!args_decode(request_spec(), shadow.host, input->bytes, input->size, shadow.decoded))
            shadow_end(OUTCOME_SKIPPED, 0);
    }
    observed_begin();
    allocations_begin(values, input->values != NULL);
    if (arg_spec_is_input(request_spec()))
        inputs_replace(values);
    else if (arg_spec_is_stream(request_spec()))
        stream_begin(frame, shadow.host, values);
    else
        shadow_pass(frame, shadow.host, values);
    if (runtime_request->check_leaks && __lsan_enable)
        __lsan_enable();
}

void shadow_pass(void *frame, const ArgValues *host, const ArgValues *values)
{
    shadow.returned = false;
    allocations_set_paused(true);
    args_apply(request_spec(), host, values, frame, &host_memory, &shadow.swaps);
    allocations_set_paused(false);
}

void shadow_returned(uint64_t result)
{
    shadow.result = result;
    if (runtime_request->check_leaks)
        leaks_check();
    if (runtime_request->until == REQUEST_UNTIL_RETURN)
        shadow_end(OUTCOME_FINISHED, 0);
    if (args_hand_back_copy(&shadow.swaps, result, &host_memory))
        shadow_end(OUTCOME_FINISHED, 0);
    if (runtime_request->mode == REQUEST_FREEZE && !server_lets_run_on())
        shadow_end(OUTCOME_FINISHED, 0);
    args_copy_back(&shadow.swaps, &host_memory);
    shadow.returned = true;
    shadow.call_failed |= run_on_is_other_result(result);
    if (runtime_request->until == REQUEST_UNTIL_TIME)
        watchdog_finish_in(runtime_request->until_us);
}

void shadow_finish(void)
{
    if (runtime_request->check_leaks)
        leaks_check();
    shadow_end(OUTCOME_FINISHED, 0);
}

static HostState describe_host(void)
{
    HostState host = {.role = HOST_ROLE_SUBJECT, .call_failed = shadow.call_failed};
    if (shadow.returned || arg_spec_is_input(request_spec()))
        host.role = runtime_request->host_role;
    if (runtime_request->mode == REQUEST_ONCE)
        run_on_describe_host(&host);
    return host;
}

void shadow_end(Outcome outcome, uint64_t signature)
{
    shadow_hold();
    while (atomic_exchange(&shadow.ending, true))
        SYS(pause, 0); /* another thread is ending the process */
    atomic_store_explicit(&shadow.running, false, memory_order_relaxed);
    /* A failure that the sandbox may have caused must not stand for one that it has not. */
    const char *inexact_call = call_first_inexact();
    signature = sys_mix(signature, inexact_call[0] != '\0');
    signature = sys_mix(signature, allocations_end());
    signature = sys_mix(signature, shadow.call_failed) & ~CHECK_SIGNATURE_BIT;
    if (checks_may_have_mattered())
        signature |= CHECK_SIGNATURE_BIT;
    ExecStatus result = {
        .outcome = outcome,
        .after_return = shadow.returned,
        .signature = signature | 1,
        .host = describe_host(),
    };
    if (inexact_call[0])
        sys_copy(result.inexact_call, inexact_call, sizeof result.inexact_call);
    if (shadow.started) {
        uint64_t now = sys_clock(CLOCK_THREAD_CPUTIME_ID);
        result.nanoseconds = (now > shadow.started ? now - shadow.started : 1) + watchdog_blocked();
    }
    if (runtime_request->mode == REQUEST_FREEZE)
        server_finish(&result);
    units_log_hits(false);
    allocations_report();
    observed_report();
    runtime_request->result = result;
    runtime_request->finished = true;
    sys_exit(0);
}

void *__vivo_next_to_free(const void *freed)
{
    if (!freed || !shadow.swaps.count)
        return NULL;
    return args_next_to_free(&shadow.swaps, freed, &host_memory);
}

bool shadow_running(void)
{
    return shadow.running;
}

bool shadow_has_returned(void)
{
    return shadow.returned;
}

uint64_t shadow_serial(void)
{
    return shadow.serial;
}

void shadow_hold(void)
{
    shadow.holds++;
    atomic_signal_fence(memory_order_seq_cst);
}

void shadow_release(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    shadow.holds--;
}

bool shadow_held(void)
{
    return shadow.holds > 0;
}
