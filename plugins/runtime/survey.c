#include "plugins/runtime/survey.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "plugins/runtime/inputs.h"
#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define EXTENT_MAX ((size_t)1 << 20)
#define FRAME_MAX 1024
#define NEAR_BYTES 1024 /* kept of what the frame points at */
#define FAR_BYTES 64    /* and of what that points at */
#define OBJECTS_MAX 48
#define FIRST_CALLS 4  /* of a function in a process are sampled, then each power of two */
#define LAST_CALL 1024 /* until this one */
#define SAMPLES_FREE                                                            \
    24 /* of a function in all processes; later ones give only their first call \
        */
#define SAMPLES_MAX 64
#define NESTING_MAX 128

typedef struct {
    LogSample header;
    size_t size;
    LogObject *objects[OBJECTS_MAX];
    _Alignas(8) uint8_t body[FRAME_MAX + OBJECTS_MAX * (sizeof(LogObject) + NEAR_BYTES)];
} Draft;

typedef struct {
    const VivoFunction *function;
    uint32_t sequence;
} Activation;

static atomic_flag drafting = ATOMIC_FLAG_INIT;
static atomic_uint sequence;
static _Thread_local Activation sampled[NESTING_MAX];
static _Thread_local uint32_t depth;

/* A server is ended with SIGTERM, which would lose its counters. */
static void end_by_signal(int number, siginfo_t *info, void *context)
{
    (void)info;
    (void)context;
    units_log_hits(false);
    SYS(rt_sigaction, number, &(SysAction){0}, NULL, sizeof(uint64_t));
    SYS(kill, SYS(getpid, 0), number);
}

void survey_start(void)
{
    uint32_t pid = (uint32_t)SYS(getpid, 0);
    request_log_one(LOG_PROCESS, &pid, sizeof pid);
    if (runtime_request->announce) {
        int fd = request_connect();
        for (char unused; SYS(read, fd, &unused, 1) == -EINTR;)
            ;
        SYS(close, fd);
    }
    inputs_survey_standard();
    SysAction action = {0};
    SYS(rt_sigaction, SIGTERM, NULL, &action, sizeof action.mask);
    if (!action.handler)
        sys_handle(SIGTERM, end_by_signal, 0);
    pthread_atfork(NULL, NULL, units_clear_counters);
}

static int64_t find_nul(const char *text, size_t extent)
{
    for (size_t i = 0; i < extent; i++) {
        if (!((const volatile char *)text)[i])
            return (int64_t)i;
    }
    return -1;
}

static bool names_file(const char *text, int64_t length)
{
    struct stat status = {0};
    return length > 0 && length < 1024 && (uint8_t)text[0] > ' ' && SYS(stat, text, &status) == 0 &&
           S_ISREG(status.st_mode);
}

static void add_object(Draft *draft, uint64_t address, size_t keep)
{
    for (uint32_t i = 0; i < draft->header.n_objects; i++) {
        if (draft->objects[i]->address == address)
            return;
    }
    bool exact;
    size_t extent = memory_extent((const void *)address, EXTENT_MAX, &exact);
    if (!extent && !exact)
        return;
    int64_t text = find_nul((const char *)address, extent);
    LogObject *object = (LogObject *)(draft->body + draft->size);
    *object = (LogObject){address, extent,
                          text,    extent < keep ? extent : keep,
                          exact,   names_file((const char *)address, text)};
    sys_copy(object + 1, (const void *)address, object->size);
    draft->size += sizeof *object + LOG_ALIGN(object->size);
    draft->objects[draft->header.n_objects++] = object;
}

/* Without types, any word that could be a pointer is followed. */
static void add_pointees(Draft *draft, const void *bytes, size_t size, size_t keep)
{
    const uint64_t *words = bytes;
    for (size_t i = 0; i < size / sizeof *words && draft->header.n_objects < OBJECTS_MAX; i++) {
        if (words[i] >= 16 * PAGE_BYTES)
            add_object(draft, words[i], keep);
    }
}

static void log_sample(const VivoFunction *function, const void *frame, uint32_t number)
{
    static Draft draft;
    draft.header = (LogSample){function->id, number, depth, function->frame_size, 0};
    sys_copy(draft.body, frame, function->frame_size);
    draft.size = LOG_ALIGN(function->frame_size);
    add_pointees(&draft, draft.body, function->frame_size, NEAR_BYTES);
    for (uint32_t i = 0, near = draft.header.n_objects; i < near; i++)
        add_pointees(&draft, draft.objects[i] + 1, draft.objects[i]->size, FAR_BYTES);
    struct iovec parts[] = {{&draft.header, sizeof draft.header}, {draft.body, draft.size}};
    request_log(LOG_SAMPLE, parts, COUNT_OF(parts));
}

static bool wants_sample(const VivoFunction *function, uint32_t call)
{
    if ((call > FIRST_CALLS && (call & (call - 1))) || function->frame_size > FRAME_MAX)
        return false;
    if (request_tally(sys_mix(function->id, 0)) < SAMPLES_FREE)
        return true;
    return call == 1 && request_tally(function->id) < SAMPLES_MAX - SAMPLES_FREE;
}

void survey_enter(VivoUnit *unit, uint32_t function, const void *frame)
{
    const VivoFunction *entered = &unit->functions[function];
    uint32_t call = unit->counters[entered->entry_counter] + 1;
    if (call == 1)
        request_log_one(LOG_REACHED, &entered->id, sizeof entered->id);
    if (call >= LAST_CALL)
        unit->armed[function] = false;
    if (!wants_sample(entered, call) || atomic_flag_test_and_set(&drafting))
        return;
    uint32_t number = ++sequence;
    log_sample(entered, frame, number);
    atomic_flag_clear(&drafting);
    if (depth < NESTING_MAX)
        sampled[depth++] = (Activation){entered, number};
}

void survey_leave(const VivoUnit *unit, uint32_t function, uint64_t result)
{
    /* Activations above the one that returns were left by longjmp. */
    for (uint32_t i = depth; i-- > 0;) {
        if (sampled[i].function == &unit->functions[function]) {
            request_log_one(LOG_RETURN, &(LogReturn){sampled[i].sequence, result},
                            sizeof(LogReturn));
            depth = i;
            return;
        }
    }
}

void survey_indirect(const VivoUnit *unit, uint32_t call, const void *target)
{
    static uint64_t recent[4096];
    uint64_t key = sys_mix(sys_mix(unit->id, call), (uintptr_t)target);
    if (recent[key % COUNT_OF(recent)] == key)
        return;
    recent[key % COUNT_OF(recent)] = key;
    LogIndirect record;
    stack_describe_call(&record, unit->id, call, target);
    if (request_tally(sys_mix(sys_mix(unit->id, call), record.offset)) == 0)
        request_log_one(LOG_INDIRECT, &record, sizeof record);
}
