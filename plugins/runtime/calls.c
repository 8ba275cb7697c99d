#include "plugins/runtime/calls.h"

#include <stdio.h>
#include <string.h>

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define CALL_FRAMES 16
#define LOGGED_BYTES_MAX ((uint64_t)32 << 20)
#define STACK_TEXT_MAX 16384
#define FIRST_REPEATS 4

static atomic_flag busy = ATOMIC_FLAG_INIT;
static ArgValues *values;
static atomic_int under_way;
static bool covering;

static void lock(void)
{
    while (atomic_flag_test_and_set(&busy))
        SYS(sched_yield, 0);
    if (!values)
        values = sys_reserve(ARG_VALUES_MAX);
}

static void unlock(void)
{
    atomic_flag_clear(&busy);
}

/* Addresses differ from run to run, and so does the folder of a private tree. */
static uint64_t hash_stack(const Stack *stack)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->count; i++) {
        uintptr_t offset;
        const char *name = basename(stack_locate(stack->frames[i], &offset));
        hash = sys_mix(sys_hash(hash, name, strlen(name)), offset);
    }
    return hash;
}

static bool identify(LogCall *call, const void *frame)
{
    call->ordinal = request_tally(call->stack_hash);
    if (!args_read(request_spec(), frame, &host_memory, values)) {
        runtime_request->unreadable_calls++;
        return false;
    }
    call->values_hash = sys_hash(0, values, arg_values_size(values));
    call->repeat = request_tally(sys_mix(call->stack_hash, call->values_hash));
    return true;
}

static void log_call(LogCall *call, const Stack *stack)
{
    static char text[STACK_TEXT_MAX];
    size_t size = 0;
    for (size_t i = 0; i < stack->count; i++) {
        uintptr_t offset;
        const char *module = stack_locate(stack->frames[i], &offset);
        int added = snprintf(text + size, sizeof text - size, "%zx %s\n", (size_t)offset, module);
        if ((size_t)added >= sizeof text - size)
            break;
        size += (size_t)added;
    }
    call->stack_size = (uint32_t)size;
    call->threaded = sys_has_other_threads();
    struct iovec parts[] = {
        {call, sizeof *call}, {text, LOG_ALIGN(size)}, {values, arg_values_size(values)}};
    if (atomic_fetch_add(&runtime_request->logged_bytes, size + parts[2].iov_len) <
        LOGGED_BYTES_MAX)
        request_log(LOG_CALL, parts, COUNT_OF(parts));
}

/* A call that repeats an earlier one brings no seed, but may find the library in another state. */
static bool worth_logging(const LogCall *call)
{
    return call->repeat < FIRST_REPEATS || !(call->repeat & (call->repeat - 1));
}

void calls_record_enter(const void *frame, uintptr_t caller)
{
    runtime_request->open_calls++;
    if (++runtime_request->calls >= REQUEST_CALLS_MAX)
        units_arm(runtime_request->function, false);
    Stack stack;
    stack_capture(&stack, caller, CALL_FRAMES);
    LogCall call = {.stack_hash = hash_stack(&stack)};
    lock();
    if (identify(&call, frame) && worth_logging(&call))
        log_call(&call, &stack);
    if (!covering)
        units_clear_counters();
    covering = true;
    under_way++;
    unlock();
}

void calls_record_leave(void)
{
    lock();
    if (--under_way == 0) {
        units_log_hits(true);
        covering = runtime_request->until != REQUEST_UNTIL_RETURN;
    }
    unlock();
    runtime_request->open_calls--;
}

bool calls_covering(void)
{
    return covering;
}

const ArgValues *calls_match(const void *frame, uintptr_t caller)
{
    runtime_request->calls++;
    Stack stack;
    stack_capture(&stack, caller, CALL_FRAMES);
    LogCall call = {.stack_hash = hash_stack(&stack)};
    if (call.stack_hash != runtime_request->stack_hash || runtime_request->claimed)
        return NULL;
    lock();
    bool found =
        !runtime_request->claimed && identify(&call, frame) &&
        (runtime_request->match_values ? call.values_hash == runtime_request->values_hash &&
                                             call.repeat == runtime_request->repeat
                                       : call.ordinal == runtime_request->ordinal) &&
        !atomic_exchange(&runtime_request->claimed, 1);
    unlock();
    return found ? values : NULL;
}
