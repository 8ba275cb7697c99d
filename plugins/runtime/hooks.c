/* Where instrumented code enters the runtime. Outside vivo no unit is armed, and nothing but
 * the start-up and __vivo_register ever runs. */

#include <errno.h>

#include "plugins/runtime/calls.h"
#include "plugins/runtime/coverage.h"
#include "plugins/runtime/freeze.h"
#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/survey.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

/* AFL++'s runtime is linked for its comparison hooks alone. These keep it from attaching to
 * segments, starting a fork server and taking over signals before main. */
extern OPTIONAL uint32_t __afl_already_initialized_init;
extern OPTIONAL uint32_t __afl_already_initialized_shm;

/* Activations of the point that were entered in a shadow execution's thread, the first too. */
static _Thread_local unsigned shadow_depth;

static void start(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    if (&__afl_already_initialized_init)
        __afl_already_initialized_init = 1;
    if (&__afl_already_initialized_shm)
        __afl_already_initialized_shm = 1;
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
    unit->watching = runtime_request->mode == REQUEST_SURVEY;
    if (!runtime_request->claimed)
        unit_arm(unit, runtime_request->function, true);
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

void __vivo_enter(VivoUnit *unit, uint32_t function, void *frame)
{
    int host_errno = errno;
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (runtime_request->mode == REQUEST_SURVEY) {
        survey_enter(unit, function, frame);
    } else if (runtime_request->mode == REQUEST_RECORD) {
        calls_record_enter(frame, caller);
    } else if (shadow_depth) {
        shadow_depth++;
    } else {
        const ArgValues *host = calls_match(frame, caller);
        if (host) {
            shadow_depth = 1;
            freeze_at_call(frame, host);
        }
    }
    errno = host_errno;
}

void __vivo_leave(VivoUnit *unit, uint32_t function, uint64_t result)
{
    if (runtime_request->mode == REQUEST_SURVEY)
        survey_leave(unit, function, result);
    else if (runtime_request->mode == REQUEST_RECORD)
        calls_record_leave();
    else if (shadow_depth && --shadow_depth == 0)
        shadow_returned(result);
}

void __vivo_indirect(VivoUnit *unit, uint32_t call, const void *target)
{
    if (runtime_request->mode == REQUEST_SURVEY)
        survey_indirect(unit, call, target);
    else
        coverage_indirect(unit, call, target);
}

void __vivo_setjmp(const void *buffer, int result)
{
    /* The buffers that were set within the call. A jump to any other one leaves the point. */
    static const void *inner[32];
    static size_t count;
    if (!shadow_depth)
        return;
    for (size_t i = 0; i < count; i++) {
        if (inner[i] == buffer)
            return;
    }
    if (result && count < COUNT_OF(inner)) {
        shadow_depth = 0;
        shadow_returned(0);
    } else if (count < COUNT_OF(inner)) {
        inner[count++] = buffer;
    }
}

static void stage_operand(uint8_t *to, const uint8_t *from, size_t limit, bool text)
{
    size_t size = memory_extent(from, limit, NULL);
    sys_fill(to, 0, VIVO_OPERAND_STRIDE);
    for (size_t i = 0; i < size && (from[i] || !text); i++)
        to[i] = from[i];
}

uint8_t *__vivo_operands(const void *a, const void *b, size_t limit, int text)
{
    /* AFL++ also stops at the end of a page. */
    static _Alignas(4 * VIVO_OPERAND_STRIDE) uint8_t staged[2 * VIVO_OPERAND_STRIDE];
    if (limit >= VIVO_OPERAND_STRIDE)
        limit = VIVO_OPERAND_STRIDE - 1;
    stage_operand(staged, a, limit, text);
    stage_operand(staged + VIVO_OPERAND_STRIDE, b, limit, text);
    return staged;
}
