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
} IndirectCallSite;

/* A branch or a comparison that gets a switch. */
typedef struct {
    LLVMValueRef instruction;
    uint32_t number; /* among the unit's checks */
    bool is_negated; /* the branch's first target is its false side in the source */
} CheckPlace;

typedef struct {
    SourceFunction *source;
    uint32_t index;     /* in the unit */
    const char *exempt; /* why it gets no entry hook, or NULL */
    uint64_t id;
    uint32_t first_counter;  /* that of the entry, whose place is the start of the body */
    GArray *counters;        /* of CounterPlace, for those after the first */
    GArray *indirect_calls;  /* of IndirectCallSite */
    GPtrArray *comparisons;  /* instructions that get a hook */
    GPtrArray *letter_tests; /* of LetterTest */
    GArray *checks;          /* of CheckPlace */
    GArray *observed;        /* of ObservedComparison */
    GPtrArray *setjmps;
} InstrumentedFunction;

/* Takes `source`. */
InstrumentedFunction *instrumented_function_new(SourceFunction *source, uint32_t index,
                                                const char *exempt);
void instrumented_function_free(InstrumentedFunction *instrumented);

/* Adds the function to the model under the name `file`, and notes the places. `functions` maps
 * each of the unit's instrumented functions to its InstrumentedFunction. */
void instrumented_function_describe(InstrumentedFunction *instrumented, const Ir *ir,
                                    ModelWriter *model, const char *file, GHashTable *functions);

/* Whether a function is used other than by calling it. */
bool function_address_is_taken(LLVMValueRef function);
