#include "plugins/runtime/uses.h"

#include "plugins/runtime/request.h"
#include "plugins/runtime/sys.h"

#define FOLLOWED_MAX 24
#define OBJECTS_MAX 32
#define OBJECTS_KEPT 8 /* the first ones, when later ones take each other's place */
#define SITES 256
#define STACK_BYTES ((uintptr_t)8 << 20)

#define LONG_TAIL 16        /* library calls that are no use, for an execution to end early */
#define GAP_MAX 64          /* the same, for a call to be followed no further */
#define ADOPTED_CALLS 8     /* after a host has opened an input, so many count as uses */
#define FURTHER_CALLS_MAX 8 /* of the point, which an object that all tests share may link */

typedef struct {
    CallUse *use; /* NULL if this is free */
    const void *thread;
    uint64_t serial;
    uint64_t point_serial;
    uint64_t frame_serial; /* of the activation that CallUse.frame names; 0 once it has ended */
    uint64_t using_serial; /* of the library call whose new objects are to be added */
    uint64_t stream_object;
    bool is_stream;
    unsigned to_adopt;
    unsigned further_calls;
    unsigned gap;
    unsigned n_objects; /* ever added */
    uint64_t objects[OBJECTS_MAX];
    uint32_t site_counts[SITES];
} Followed;

static Followed followed[FOLLOWED_MAX];
static unsigned n_followed;

static bool is_here(const Followed *call)
{
    return call->use && call->thread == activations_thread();
}

static void stop_following(Followed *call)
{
    call->use = NULL;
    n_followed--;
    runtime_request->open_calls--;
}

static uint64_t *find_object(Followed *call, uint64_t object)
{
    for (unsigned i = 0; object && i < call->n_objects && i < OBJECTS_MAX; i++) {
        if (call->objects[i] == object)
            return &call->objects[i];
    }
    return NULL;
}

static void add_object(Followed *call, uint64_t object)
{
    if (object < PAGE_BYTES || find_object(call, object))
        return;
    unsigned index = call->n_objects++;
    if (index >= OBJECTS_MAX)
        index = OBJECTS_KEPT + index % (OBJECTS_MAX - OBJECTS_KEPT);
    call->objects[index] = object;
}

static void add_handed_objects(Followed *call, const Activation *activation)
{
    for (size_t i = 0; i < ACTIVATION_OBJECTS; i++)
        add_object(call, activation->objects[i]);
}

/* The pointer at an address that the host has passed, which may be anything. */
static uint64_t stored_pointer(uint64_t address)
{
    if (!address || address % sizeof(uint64_t) || !sys_readable(address))
        return 0;
    return *(const uint64_t *)address;
}

/* The one that has gone longest without a use makes room. */
static Followed *find_room(void)
{
    Followed *idlest = &followed[0];
    for (size_t i = 0; i < FOLLOWED_MAX; i++) {
        if (!followed[i].use)
            return &followed[i];
        if (followed[i].gap > idlest->gap)
            idlest = &followed[i];
    }
    if (idlest->gap < LONG_TAIL)
        return NULL;
    stop_following(idlest);
    return idlest;
}

static void hold_in_host_frame(Followed *call)
{
    const Activation *host = activations_host_before(call->serial);
    call->use->frame = host ? host->id : 0;
    call->frame_serial = host ? host->serial : UINT64_MAX;
}

uint32_t uses_follow(uint64_t serial, const Activation *point, uint64_t stream_object)
{
    Followed *call = runtime_request->n_uses < REQUEST_USES_MAX ? find_room() : NULL;
    uint32_t index = call ? runtime_request->n_uses++ : REQUEST_USES_MAX;
    if (index >= REQUEST_USES_MAX)
        return REQUEST_USES_MAX;
    *call = (Followed){
        .use = &runtime_request->uses[index],
        .thread = activations_thread(),
        .serial = serial,
        .point_serial = point ? point->serial : 0,
        .stream_object = stream_object,
        .is_stream = arg_spec_is_stream(request_spec()),
    };
    n_followed++;
    runtime_request->open_calls++;
    call->use->stream_calls = 1;
    hold_in_host_frame(call);
    const Activation *library = activations_library_call();
    if (library) {
        add_handed_objects(call, library);
        call->using_serial = library->serial;
        call->use->function = library->id;
        call->use->site = library->site;
    }
    if (!point && !library)
        call->to_adopt = ADOPTED_CALLS;
    return index;
}

static void note_use(Followed *call, const Activation *activation)
{
    hold_in_host_frame(call);
    call->gap = 0;
    call->using_serial = activation->serial;
    call->use->ends_early = false;
    call->use->function = activation->id;
    call->use->site = activation->site;
    call->use->count = call->site_counts[activation->site % SITES];
}

uint32_t uses_continue_stream(uint64_t object)
{
    for (size_t i = 0; i < FOLLOWED_MAX; i++) {
        Followed *call = &followed[i];
        if (!is_here(call) || !call->is_stream || call->stream_object != object)
            continue;
        call->use->stream_calls++;
        const Activation *library = activations_library_call();
        if (library)
            note_use(call, library);
        return (uint32_t)(call->use - runtime_request->uses);
    }
    return REQUEST_USES_MAX;
}

void uses_note_next_call(void)
{
    for (size_t i = 0; i < FOLLOWED_MAX; i++) {
        if (is_here(&followed[i])) {
            followed[i].further_calls++;
            followed[i].to_adopt = 0;
        }
    }
}

static bool is_use(Followed *call, const Activation *activation, const uint64_t *stored)
{
    if (call->further_calls > FURTHER_CALLS_MAX)
        return false;
    /* A library without objects keeps its results in globals, until the point is called again. */
    if (!call->n_objects && !call->to_adopt)
        return call->frame_serial && !call->further_calls && !(activation->armed & ARMED_POINT);
    for (size_t i = 0; i < ACTIVATION_OBJECTS; i++) {
        if (find_object(call, activation->objects[i]) || find_object(call, stored[i]))
            return true;
    }
    return false;
}

static void note_other_call(Followed *call)
{
    call->gap++;
    if (call->gap >= LONG_TAIL && call->frame_serial && call->use->function)
        call->use->ends_early = true;
    if (call->gap >= GAP_MAX && (!call->frame_serial || call->further_calls))
        stop_following(call);
}

void uses_enter(const Activation *activation)
{
    if (!activation->called || !n_followed)
        return;
    uint64_t stored[ACTIVATION_OBJECTS];
    for (size_t i = 0; i < ACTIVATION_OBJECTS; i++)
        stored[i] = stored_pointer(activation->outputs[i]);
    for (size_t i = 0; i < FOLLOWED_MAX; i++) {
        Followed *call = &followed[i];
        if (!is_here(call))
            continue;
        call->site_counts[activation->site % SITES]++;
        /* A callback's calls are a part of the use that is under way. */
        if (call->using_serial)
            continue;
        if (call->to_adopt) {
            call->to_adopt--;
            add_handed_objects(call, activation);
            note_use(call, activation);
        } else if (is_use(call, activation, stored)) {
            note_use(call, activation);
        } else {
            note_other_call(call);
        }
    }
}

static void forget_object(Followed *call, uint64_t *object)
{
    if (call->is_stream && *object == call->stream_object)
        call->is_stream = false;
    *object = 0;
}

/* Another test's variable may come to lie at the same address. */
static void forget_locals(Followed *call, const Activation *ended)
{
    size_t depth = activations_depth();
    if (depth > 0 && activations_at(depth - 1)->base == ended->base)
        return;
    for (unsigned i = 0; i < call->n_objects && i < OBJECTS_MAX; i++) {
        if (ended->base - call->objects[i] < STACK_BYTES)
            forget_object(call, &call->objects[i]);
    }
}

static void end_host_function(Followed *call, const Activation *ended)
{
    forget_locals(call, ended);
    if (ended->serial != call->frame_serial)
        return;
    call->frame_serial = 0;
    /* A helper that only reads the file ends before the first library call. */
    if (call->to_adopt < ADOPTED_CALLS)
        call->to_adopt = 0;
}

static void end_library_call(Followed *call, const Activation *ended, bool returned,
                             uint64_t result)
{
    uint64_t object = returned && ended->called->returns_object ? result : 0;
    if (ended->serial != call->using_serial) {
        /* The allocator has given the address out again. */
        uint64_t *known = call->using_serial ? NULL : find_object(call, object);
        if (known && !ended->objects[0])
            forget_object(call, known);
        return;
    }
    call->using_serial = 0;
    add_object(call, object);
    for (size_t i = 0; returned && i < ACTIVATION_OBJECTS; i++)
        add_object(call, stored_pointer(ended->outputs[i]));
}

void uses_end(const Activation *activation, bool returned, uint64_t result)
{
    for (size_t i = 0; n_followed && i < FOLLOWED_MAX; i++) {
        Followed *call = &followed[i];
        if (!is_here(call))
            continue;
        if (activation->serial == call->point_serial) {
            call->use->result = result;
            call->use->has_result = true;
        }
        if (activation->called)
            end_library_call(call, activation, returned, result);
        else if (activation->armed & ARMED_HOST)
            end_host_function(call, activation);
    }
}

bool uses_any(void)
{
    return n_followed > 0;
}
