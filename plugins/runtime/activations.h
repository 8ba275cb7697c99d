/* The armed functions that a thread is in: a stack that the hooks keep beside the real one. It
 * knows functions as the source has them, inlined or not. */
#pragma once

#include "plugins/runtime/units.h"
#include "plugins/wire/request.h"

#define ACTIVATION_OBJECTS 4

/* Where a hook was called from. */
typedef struct {
    uintptr_t caller; /* the address to which the hook returns */
    uintptr_t base;   /* the frame pointer of the function, or of the one that it is inlined into */
    uintptr_t return_address; /* of that frame */
    uint32_t site;            /* tells apart the places from which the host calls it, in any run */
} HookPlace;

typedef struct {
    uint64_t id;
    uint64_t serial; /* later ones have higher numbers, in all threads */
    uintptr_t base;
    uintptr_t return_address;
    uint32_t site;
    uint8_t armed;    /* why, when it was entered */
    bool is_fuzzed;   /* its arguments are a shadow execution's */
    bool is_last_use; /* the execution ends with it */
    bool is_recorded;

    /* Of a library function that the host has called itself; else NULL. */
    const RequestFunction *called;
    uint32_t null_parameters;
    bool has_freed_parameter;
    uint64_t objects[ACTIVATION_OBJECTS]; /* that it was handed; 0 for none */
    uint64_t outputs[ACTIVATION_OBJECTS]; /* where it may put new ones */
} Activation;

/* Told of each activation as it is taken off. One that a jump has left has not `returned`. */
typedef void ActivationEnd(const Activation *activation, bool returned, uint64_t result);

/* NULL if the stack is full. */
Activation *activations_enter(const VivoUnit *unit, uint32_t function, const void *frame,
                              const HookPlace *place, ActivationEnd *end);
void activations_leave(uint64_t id, uint64_t result, ActivationEnd *end);

/* Takes off those whose frames lie below `base`, as after a jump to that frame. */
void activations_unwind(uintptr_t base, ActivationEnd *end);

/* Takes off all from number `depth` up. */
void activations_cut(size_t depth, ActivationEnd *end);

/* The outermost is number 0. */
size_t activations_depth(void);
Activation *activations_at(size_t index);

/* The serial that the next one will have. */
uint64_t activations_next_serial(void);

/* The innermost that was entered before `serial`, and is a host's; or NULL. */
const Activation *activations_host_before(uint64_t serial);

/* The library call that the host is in: the one that the innermost host function has made. */
const Activation *activations_library_call(void);

/* Tells threads apart. */
const void *activations_thread(void);
