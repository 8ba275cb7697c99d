#include "plugins/runtime/activations.h"

#include <sys/mman.h>

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sys.h"

#define DEPTH_MAX 512

static atomic_ullong last_serial;
static _Thread_local size_t depth;
static _Thread_local size_t unlisted; /* entered while the stack was full */
static _Thread_local Activation *stack;

/* Thread-local memory would come out of the thread's own stack, and a rewind must restore it. */
static bool has_room(void)
{
    if (!stack) {
        long start = SYS(mmap, NULL, DEPTH_MAX * sizeof *stack, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        stack = sys_failed(start) ? NULL : (Activation *)start;
    }
    return stack && depth < DEPTH_MAX;
}

static void take_off(bool returned, uint64_t result, ActivationEnd *end)
{
    Activation ended = stack[--depth];
    unlisted = 0;
    end(&ended, returned, result);
}

void activations_cut(size_t new_depth, ActivationEnd *end)
{
    while (depth > new_depth)
        take_off(false, 0, end);
}

void activations_unwind(uintptr_t base, ActivationEnd *end)
{
    /* The fuzzed one ends only by a return or by longjmp: a coroutine may have any base. */
    while (depth > 0 && stack[depth - 1].base < base && !stack[depth - 1].is_fuzzed)
        take_off(false, 0, end);
}

/* No hook sees an exception, nor every longjmp. Activations with one base are inlined into each
 * other only if they return to one place, and none is there twice. */
static void take_off_stale(uint64_t id, const HookPlace *place, ActivationEnd *end)
{
    activations_unwind(place->base, end);
    for (size_t i = depth; i-- > 0 && stack[i].base == place->base && !stack[i].is_fuzzed;) {
        if (stack[i].return_address != place->return_address ||
            (stack[i].id == id && stack[i].site == place->site))
            activations_cut(i, end);
    }
}

static void note_parameters(Activation *activation, const uint8_t *frame)
{
    const RequestFunction *called = activation->called;
    size_t n_objects = 0;
    size_t n_outputs = 0;
    for (uint32_t left = called->pointers; left; left &= left - 1) {
        unsigned slot = (unsigned)__builtin_ctz(left);
        uint64_t pointer = *(const uint64_t *)(frame + (size_t)slot * VIVO_FRAME_ALIGN);
        activation->has_freed_parameter |= memory_is_freed(pointer);
        if (!pointer)
            activation->null_parameters |= 1U << slot;
        else if (called->objects & 1U << slot && n_objects < ACTIVATION_OBJECTS)
            activation->objects[n_objects++] = pointer;
        else if (called->outputs & 1U << slot && n_outputs < ACTIVATION_OBJECTS)
            activation->outputs[n_outputs++] = pointer;
    }
}

Activation *activations_enter(const VivoUnit *unit, uint32_t function, const void *frame,
                              const HookPlace *place, ActivationEnd *end)
{
    take_off_stale(unit->functions[function].id, place, end);
    if (!has_room()) {
        unlisted++;
        return NULL;
    }
    bool in_library = depth > 0 && stack[depth - 1].armed & ARMED_LIBRARY;
    Activation *activation = &stack[depth++];
    *activation = (Activation){
        .id = unit->functions[function].id,
        .serial = ++last_serial,
        .base = place->base,
        .return_address = place->return_address,
        .site = place->site,
        .armed = unit->armed[function],
    };
    if (activation->armed & ARMED_LIBRARY && !in_library)
        activation->called = request_function(activation->id);
    if (activation->called)
        note_parameters(activation, frame);
    return activation;
}

void activations_leave(uint64_t id, uint64_t result, ActivationEnd *end)
{
    if (unlisted) {
        unlisted--;
        return;
    }
    for (size_t i = depth; i-- > 0;) {
        if (stack[i].id != id)
            continue;
        activations_cut(i + 1, end);
        take_off(true, result, end);
        return;
    }
}

size_t activations_depth(void)
{
    return depth;
}

Activation *activations_at(size_t index)
{
    return &stack[index];
}

uint64_t activations_next_serial(void)
{
    return last_serial + 1;
}

const Activation *activations_host_before(uint64_t serial)
{
    for (size_t i = depth; i-- > 0;) {
        if (stack[i].armed & ARMED_HOST && stack[i].serial < serial)
            return &stack[i];
    }
    return NULL;
}

const Activation *activations_library_call(void)
{
    for (size_t i = depth; i-- > 0 && stack[i].armed & ARMED_LIBRARY;) {
        if (stack[i].called)
            return &stack[i];
    }
    return NULL;
}

const void *activations_thread(void)
{
    return &depth;
}
