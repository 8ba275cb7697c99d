/* A function that is being instrumented: its description in the model, and the places where its
 * counters and hooks belong. All of a unit's functions are described before any is changed. */
#pragma once

#include "plugins/cc/source.h"
#include "plugins/wire/model_writer.h"

/* Where a counter goes: at the start of `block`, but only on the way from `terminator` if set. */
typedef struct {
    LLVMValueRef terminator;
    LLVMBasicBlockRef block;
} CounterPlace;

typedef struct {
    LLVMValueRef call;
    uint32_t number; /* among the unit's call sites */
} IndirectCall;

typedef struct {
    Source *source;
    uint32_t index;     /* in the unit */
    const char *exempt; /* why it gets no entry hook, or NULL */
    uint64_t id;
    uint32_t first_counter; /* that of the entry, whose place is the start of the body */
    GArray *counters;       /* of CounterPlace, for those after the first */
    GArray *indirect_calls; /* of IndirectCall */
    GPtrArray *comparisons; /* instructions that get a hook */
    GPtrArray *setjmps;
} Routine;

/* Takes `source`. */
Routine *routine_new(Source *source, uint32_t index, const char *exempt);
void routine_free(Routine *routine);

/* Adds the function to the model under the name `file`, and notes the places. `routines` maps
 * each of the unit's instrumented functions to its Routine. */
void routine_describe(Routine *routine, const Ir *ir, ModelWriter *model, const char *file,
                      GHashTable *routines);

/* Whether a function is used other than by calling it. */
bool routine_address_is_taken(LLVMValueRef function);
