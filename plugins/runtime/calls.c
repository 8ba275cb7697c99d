#include "plugins/runtime/calls.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/stream.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/updated_files.h"
#include "plugins/runtime/uses.h"

#define CALL_FRAMES 16
#define LOGGED_BYTES_MAX ((uint64_t)32 << 20)
#define STACK_TEXT_MAX 16384
#define FIRST_REPEATS 4
#define STREAM_CALLS_LOGGED 1024

static atomic_flag busy = ATOMIC_FLAG_INIT;
static ArgValues *values;
static int under_way;
static bool covering;

/* The call that was identified last. */
static struct {
    LogCall call;
    Stack stack;
    uint64_t serial;
    char file[PATH_MAX]; /* the name that it was handed, if is_file() applies to one */
} latest;

void calls_lock(void)
{
    while (atomic_flag_test_and_set(&busy))
        SYS(sched_yield, 0);
    if (!values)
        values = sys_reserve(ARG_VALUES_MAX);
}

void calls_unlock(void)
{
    atomic_flag_clear(&busy);
}

/* Addresses differ from run to run, and so does the folder of a private tree. */
static uint64_t hash_addresses(const uintptr_t *addresses, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset;
        const char *name = basename(stack_locate(addresses[i], &offset));
        hash = sys_mix(sys_hash(hash, name, strlen(name)), offset);
    }
    return hash;
}

static long read_named_file(const char *path, void *data, size_t limit)
{
    snprintf(latest.file, sizeof latest.file, "%s", path);
    return host_memory.read_file(path, data, limit);
}

bool calls_read_frame(const void *frame, ArgValues *out)
{
    ArgMemory memory = host_memory;
    memory.read_file = read_named_file;
    return args_read(request_spec(), frame, &memory, out);
}

static bool identify(LogCall *call, CallReader *read, const void *source)
{
    call->ordinal = request_tally(call->stack_hash);
    if (!read(source, values)) {
        runtime_request->unreadable_calls++;
        return false;
    }
    call->values_hash = sys_hash(0, values, arg_values_size(values));
    call->repeat = request_tally(sys_mix(call->stack_hash, call->values_hash));
    return true;
}

bool calls_identify(CallReader *read, const void *source, uintptr_t caller)
{
    stack_capture(&latest.stack, caller, CALL_FRAMES);
    latest.call =
        (LogCall){.stack_hash = hash_addresses(latest.stack.functions, latest.stack.count),
                  .place_hash = hash_addresses(latest.stack.frames, latest.stack.count),
                  .use = REQUEST_USES_MAX};
    latest.call.place_ordinal = request_tally(latest.call.place_hash);
    latest.serial = activations_next_serial();
    latest.file[0] = '\0';
    return identify(&latest.call, read, source);
}

static size_t describe_stack(char *text, const Stack *stack)
{
    size_t size = 0;
    for (size_t i = 0; i < stack->count; i++) {
        uintptr_t offset;
        const char *module = stack_locate(stack->frames[i], &offset);
        int added =
            snprintf(text + size, STACK_TEXT_MAX - size, "%zx %s\n", (size_t)offset, module);
        if ((size_t)added >= STACK_TEXT_MAX - size)
            break;
        size += (size_t)added;
    }
    return size;
}

static void write_record(const char *path)
{
    static char text[STACK_TEXT_MAX];
    static char padded_path[LOG_ALIGN(PATH_MAX)];
    LogCall *call = &latest.call;
    if (!call->continues) {
        call->stack_size = (uint32_t)describe_stack(text, &latest.stack);
        call->threaded = sys_has_other_threads();
    }
    call->path_size = (uint32_t)snprintf(padded_path, sizeof padded_path, "%s", path);
    struct iovec parts[] = {{call, sizeof *call},
                            {text, LOG_ALIGN(call->stack_size)},
                            {padded_path, LOG_ALIGN(call->path_size)},
                            {values, arg_values_size(values)}};
    size_t size = call->stack_size + arg_values_size(values);
    if (atomic_fetch_add(&runtime_request->logged_bytes, size) < LOGGED_BYTES_MAX)
        request_log(LOG_CALL, parts, COUNT_OF(parts));
}

/* A call that repeats an earlier one brings no seed, but may find the library in another state. */
static bool worth_logging(const LogCall *call)
{
    if (call->continues)
        return runtime_request->uses[call->use].stream_calls <= STREAM_CALLS_LOGGED;
    return call->place_ordinal == 0 || call->repeat < FIRST_REPEATS ||
           !(call->repeat & (call->repeat - 1));
}

static void follow_uses(const Activation *point, uint64_t stream_object)
{
    LogCall *call = &latest.call;
    call->use = uses_continue_stream(stream_object);
    call->continues = call->use != REQUEST_USES_MAX;
    if (call->continues)
        return;
    uses_note_next_call();
    uint64_t serial = point ? point->serial : latest.serial;
    const Activation *host = activations_host_before(serial);
    call->host_frame = host ? host->id : 0;
    if (worth_logging(call))
        call->use = uses_follow(serial, point, stream_object);
}

static uint32_t count_call(void)
{
    uint32_t number = ++runtime_request->calls;
    if (number >= REQUEST_CALLS_MAX)
        units_disarm(ARMED_POINT);
    if (!covering)
        units_clear_counters();
    covering = true;
    return number;
}

uint32_t calls_log(const Activation *point, uint64_t stream_object, const char *path, bool named)
{
    latest.call.number = count_call();
    latest.call.named = named;
    if (runtime_request->n_functions)
        follow_uses(point, stream_object);
    if (worth_logging(&latest.call))
        write_record(path);
    return latest.call.number;
}

void calls_record_enter(Activation *point, const void *frame, uintptr_t caller)
{
    runtime_request->open_calls++;
    point->is_recorded = true;
    under_way++;
    /* An input point's calls are the files that are opened while it runs. */
    if (arg_spec_is_input(request_spec()))
        return;
    if (calls_identify(calls_read_frame, frame, caller))
        calls_log(point, stream_object(frame), "", false);
    else
        count_call();
}

void calls_record_end(const Activation *activation, bool returned, uint64_t result)
{
    uses_end(activation, returned, result);
    if (activation->is_recorded) {
        runtime_request->open_calls--;
        under_way--;
    }
    if (under_way > 0 || !covering)
        return;
    bool over = runtime_request->until == REQUEST_UNTIL_RETURN ||
                (runtime_request->until == REQUEST_UNTIL_LAST_USE && !uses_any());
    if (over || activation->is_recorded)
        units_log_hits(true);
    covering = !over;
}

void calls_record_file(VivoFileUse use, int folder, const char *path)
{
    uint64_t number = latest.call.number;
    if (!latest.file[0] || strcmp(latest.file, path) != 0)
        return;
    if (use == VIVO_FILE_WRITTEN) {
        request_log_one(LOG_WRITTEN, &number, sizeof number);
    } else if (use == VIVO_FILE_UPDATE) {
        calls_lock();
        updated_files_watch(folder, path, number);
        calls_unlock();
    }
}

bool calls_covering(void)
{
    return covering;
}

const ArgValues *calls_match(CallReader *read, const void *source, uintptr_t caller)
{
    runtime_request->calls++;
    Stack stack;
    stack_capture(&stack, caller, CALL_FRAMES);
    LogCall call = {.stack_hash = hash_addresses(stack.functions, stack.count)};
    if (call.stack_hash != runtime_request->stack_hash || runtime_request->claimed)
        return NULL;
    calls_lock();
    bool found = !runtime_request->claimed && identify(&call, read, source);
    if (runtime_request->match_values)
        found = found && call.values_hash == runtime_request->values_hash &&
                call.repeat == runtime_request->repeat;
    else
        found = found && call.ordinal == runtime_request->ordinal;
    found = found && !atomic_exchange(&runtime_request->claimed, 1);
    calls_unlock();
    return found ? values : NULL;
}
