/* Where instrumented code enters the runtime. Outside vivo no unit is armed, and nothing but
 * the start-up and __vivo_register ever runs. */

#include <errno.h>

#include "plugins/runtime/allocations.h"
#include "plugins/runtime/calls.h"
#include "plugins/runtime/checks.h"
#include "plugins/runtime/coverage.h"
#include "plugins/runtime/freeze.h"
#include "plugins/runtime/inputs.h"
#include "plugins/runtime/memory.h"
#include "plugins/runtime/observed.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/run_on.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stream.h"
#include "plugins/runtime/survey.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"
#include "plugins/runtime/uses.h"

/* A host function that is called more often than this is no longer followed. */
#define HOST_ENTRIES_MAX 4096

/* Whether this is the thread that made the fuzzed call, and how many activations lie below it while
 * it is under way. */
static _Thread_local bool is_shadow_thread;
static _Thread_local bool in_fuzzed_call;
static _Thread_local size_t fuzzed_depth;

static void start(int argc, char **argv, char **environment)
{
    (void)argc;
    inputs_note_command_line(argv);
    request_open(environment);
}

__attribute__((section(".preinit_array"), used)) static void (*const start_entry)(int, char **,
                                                                                  char **) = start;

/* By the first unit's constructor libc is ready, which it is not in start(). */
static void begin_work(void)
{
    static bool begun;
    if (begun)
        return;
    begun = true;
    if (runtime_request->mode == REQUEST_SURVEY)
        survey_start();
    /* What the host allocates before the point is no leak of the point's. */
    if (runtime_request->check_leaks && __lsan_disable)
        __lsan_disable();
}

void __vivo_register(VivoUnit *unit)
{
    if (!runtime_request || unit->version != VIVO_UNIT_VERSION)
        return;
    begin_work();
    units_add(unit);
    allocations_add_unit(unit);
    observed_add_unit(unit);
    unit->watching = runtime_request->mode == REQUEST_SURVEY ||
                     (runtime_request->mode == REQUEST_RECORD && runtime_request->n_functions);
    unit_arm(unit);
    checks_add_unit(unit);
}

void __vivo_unregister(VivoUnit *unit)
{
    if (!runtime_request || unit->version != VIVO_UNIT_VERSION)
        return;
    if (runtime_request->mode == REQUEST_SURVEY || calls_covering())
        unit_log_hits(unit, false);
    else if (shadow_running())
        coverage_unload(unit);
    units_remove(unit);
}

static bool is_input_point(const Activation *activation)
{
    return activation->armed & ARMED_POINT && arg_spec_is_input(request_spec());
}

static void end_recorded(const Activation *activation, bool returned, uint64_t result)
{
    if (is_input_point(activation))
        inputs_leave_point();
    bool matters = activation->is_recorded || activation->called || activation->armed & ARMED_HOST;
    if (!matters || (!activation->is_recorded && !calls_covering()))
        return;
    calls_lock();
    calls_record_end(activation, returned, result);
    calls_unlock();
}

static void end_executed(const Activation *activation, bool returned, uint64_t result)
{
    (void)returned;
    if (activation->is_fuzzed) {
        in_fuzzed_call = false;
        shadow_returned(result);
    } else if (is_input_point(activation)) {
        if (inputs_leave_point() && shadow_running())
            shadow_returned(result);
    } else if (activation->armed & ARMED_POINT && is_shadow_thread) {
        stream_note_result(result);
    }
    if (activation->is_last_use)
        shadow_finish();
}

static ActivationEnd *end_for_mode(void)
{
    return runtime_request->mode == REQUEST_RECORD ? end_recorded : end_executed;
}

static void spare_busy_function(VivoUnit *unit, uint32_t function)
{
    static uint16_t entries[1 << 14];
    uint16_t *count = &entries[unit->functions[function].id % COUNT_OF(entries)];
    if (*count < HOST_ENTRIES_MAX)
        ++*count;
    else
        unit->armed[function] &= (uint8_t)~ARMED_HOST;
}

static void enter_recorded(Activation *activation, const void *frame, uintptr_t caller)
{
    if (activation->called || activation->armed & ARMED_POINT) {
        calls_lock();
        uses_enter(activation);
        if (activation->armed & ARMED_POINT)
            calls_record_enter(activation, frame, caller);
        calls_unlock();
    }
    if (is_input_point(activation)) {
        inputs_enter_point();
        inputs_meet_standard(caller);
    }
}

static void begin_fuzzed_call(Activation *activation)
{
    activation->is_fuzzed = true;
    is_shadow_thread = true;
    in_fuzzed_call = true;
    fuzzed_depth = activations_depth() - 1;
}

static void enter_executed(Activation *activation, void *frame, uintptr_t caller)
{
    if (shadow_running()) {
        run_on_enter(activation);
        if (activation->armed & ARMED_POINT && is_shadow_thread && !in_fuzzed_call &&
            stream_continue(frame))
            begin_fuzzed_call(activation);
    } else if (is_input_point(activation)) {
        inputs_enter_point();
        const ArgValues *host = inputs_meet_standard(caller);
        if (host)
            freeze_at_call(NULL, host, caller);
    } else if (activation->armed & ARMED_POINT) {
        const ArgValues *host = calls_match(calls_read_frame, frame, caller);
        if (host) {
            begin_fuzzed_call(activation);
            freeze_at_call(frame, host, caller);
        }
    }
}

/* The hook is called by a helper, and that by the function. All of them keep frame pointers. Code
 * is loaded by the page, so the last bits of an address are the same in every run. */
static HookPlace find_place(const uintptr_t *hook_frame)
{
    const uintptr_t *helper_frame = (const uintptr_t *)hook_frame[0];
    const uintptr_t *function_frame = (const uintptr_t *)helper_frame[0];
    uintptr_t site = helper_frame[1] % PAGE_BYTES * PAGE_BYTES + function_frame[1] % PAGE_BYTES;
    return (HookPlace){hook_frame[1], (uintptr_t)function_frame, function_frame[1],
                       (uint32_t)sys_mix(0, site)};
}

void __vivo_enter(VivoUnit *unit, uint32_t function, void *frame)
{
    int host_errno = errno;
    if (runtime_request->mode == REQUEST_SURVEY) {
        survey_enter(unit, function, frame);
        errno = host_errno;
        return;
    }
    HookPlace place = find_place(__builtin_frame_address(0));
    Activation *activation = activations_enter(unit, function, frame, &place, end_for_mode());
    if (activation && activation->armed & ARMED_HOST)
        spare_busy_function(unit, function);
    if (activation && runtime_request->mode == REQUEST_RECORD)
        enter_recorded(activation, frame, place.caller);
    else if (activation)
        enter_executed(activation, frame, place.caller);
    errno = host_errno;
}

void __vivo_leave(VivoUnit *unit, uint32_t function, uint64_t result)
{
    if (runtime_request->mode == REQUEST_SURVEY)
        survey_leave(unit, function, result);
    else
        activations_leave(unit->functions[function].id, result, end_for_mode());
}

void __vivo_file(VivoFileUse use, int folder, const char *path, uintptr_t caller)
{
    if (!runtime_request || !path || runtime_request->claimed)
        return;
    int host_errno = errno;
    if (runtime_request->mode == REQUEST_SURVEY || arg_spec_is_input(request_spec())) {
        const ArgValues *host = inputs_meet_file(use, folder, path, caller);
        if (host)
            freeze_at_call(NULL, host, caller);
    } else if (runtime_request->mode == REQUEST_RECORD) {
        calls_record_file(use, folder, path);
    }
    errno = host_errno;
}

void __vivo_indirect(VivoUnit *unit, uint32_t call, const void *target)
{
    if (runtime_request->mode == REQUEST_SURVEY)
        survey_indirect(unit, call, target);
    else
        coverage_indirect(unit, call, target);
}

/* The fuzzed function may be inlined into the one that is jumped to, so frames cannot tell whether
 * a jump leaves it. One to any buffer that was not set within it does. */
static bool jump_leaves_fuzzed_call(const void *buffer, int result)
{
    static const void *inner[32];
    static size_t count;
    for (size_t i = 0; i < count; i++) {
        if (inner[i] == buffer)
            return false;
    }
    if (count == COUNT_OF(inner))
        return false;
    if (!result)
        inner[count++] = buffer;
    return result != 0;
}

void __vivo_setjmp(const void *buffer, int result)
{
    if (runtime_request->mode == REQUEST_SURVEY)
        return;
    if (in_fuzzed_call && jump_leaves_fuzzed_call(buffer, result))
        activations_cut(fuzzed_depth, end_executed);
    if (result)
        activations_unwind(*(const uintptr_t *)__builtin_frame_address(0), end_for_mode());
}
