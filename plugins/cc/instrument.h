/* Rewrites one unit's unoptimised bitcode: adds the model, the counters and the hooks. */
#pragma once

#include "plugins/cc/entry.h"

typedef struct {
    const char *root;           /* of the workspace */
    const char *folder;         /* where the compiler ran */
    const char *source;         /* as on the command line */
    const char *const *headers; /* as the compiler found them */
    EntryLevel level;
} InstrumentOptions;

typedef struct {
    uint64_t id;
    bool defers_assembly;  /* it needs deferred_assembly_restore() once it is optimised */
    bool holds_only_tests; /* and none of its functions relies on being inlined */
} UnitFacts;

/* The new bitcode; NULL if the bitcode is not for x86-64. */
GBytes *instrument_bitcode(GBytes *bitcode, const InstrumentOptions *options, UnitFacts *facts);
