/* The hooks at a function's entry and returns, which make it a possible point. */
#pragma once

#include "plugins/cc/unit_data.h"

/* Hooks hide from the optimiser that a parameter is a constant, and some code compiles only when
 * it sees that. Each level leaves more static functions without them. */
typedef enum {
    ENTRY_HOOK_ALL,
    ENTRY_SPARE_ASSEMBLY,  /* those with inline assembly or a compile-time assertion */
    ENTRY_SPARE_CONSTANTS, /* also those that some call passes a constant */
    ENTRY_N_LEVELS,
} EntryLevel;

/* Why a function cannot have the hooks, or NULL. */
const char *entry_exemption(const SourceFunction *source, EntryLevel level);

/* For a function that is not exempt, once its counters are in. */
void entry_insert(const Ir *ir, const UnitData *data, const InstrumentedFunction *instrumented);
