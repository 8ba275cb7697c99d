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

/* The new bitcode, with the unit's id in `id`; NULL if the bitcode is not for x86-64. With
 * `defers_assembly` it needs deferred_assembly_restore() once it is optimised. */
GBytes *instrument_bitcode(GBytes *bitcode, const InstrumentOptions *options, uint64_t *id,
                           bool *defers_assembly);
