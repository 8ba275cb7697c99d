/* A batch lets one request run many mutants.
 *
 * A request from afl-fuzz costs two context switches and several passes over its map, which is more
 * than a rewound execution takes. And nearly every mutant covers nothing new, so that afl-fuzz has
 * no use for its result. So mutants are run in bulk, and afl-fuzz sees only the few that matter:
 *
 * 1. The plugin (plugins/afl/search.h) fills the batch with mutants, AFL++'s or its own.
 * 2. It lets one request through, as CHANNEL_RUN_BATCH. The runtime runs the batch in place of
 *    AFL++'s input, and gives each input a verdict.
 * 3. The plugin gives afl-fuzz the novel inputs in place of its next mutants, and so each runs once
 *    more, alone. AFL++ decides whether to keep it. It would keep none that is only shorter, so
 *    those go straight to core. Then the plugin clears the batch.
 *
 * Failures do not take this way, but go straight to core. The batch lies in the Channel. The plugin
 * and the runtime never run at the same time, so it needs no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "plugins/wire/draws.h"

#define BATCH_INPUTS 128
#define BATCH_BYTES (256U << 10) /* give or take the last input */

/* How an input's counters compare with those of all earlier batches, by AFL++'s ranges. */
typedef enum {
    BATCH_KNOWN,
    BATCH_SHORTER, /* only inputs that are clearly longer have had one of them in that range */
    BATCH_NOVEL,   /* none has */
} BatchVerdict;

typedef struct {
    uint32_t start; /* in Batch.bytes */
    uint32_t size;
    uint32_t verdict;
} BatchInput;

typedef struct {
    uint32_t count;
    uint32_t done; /* less than `count` if the turn or the executor has ended: ask again */
    uint32_t used_bytes;
    uint32_t has_seeds; /* they all run on after the point's return, as mutants need not */
    BatchInput inputs[BATCH_INPUTS];
    uint8_t bytes[BATCH_BYTES + DRAW_INPUT_MAX];
} Batch;

/* Until then it has room for any input. */
static inline bool batch_is_full(const Batch *batch)
{
    return batch->count == BATCH_INPUTS || batch->used_bytes > BATCH_BYTES;
}

/* An input can be made in place, and then be added by its size. */
static inline uint8_t *batch_next_bytes(Batch *batch)
{
    return batch->bytes + batch->used_bytes;
}

static inline void batch_commit(Batch *batch, size_t size)
{
    batch->inputs[batch->count++] = (BatchInput){batch->used_bytes, (uint32_t)size, BATCH_KNOWN};
    batch->used_bytes += (uint32_t)size;
}

/* False if there is no room. */
static inline bool batch_add(Batch *batch, const void *input, size_t size)
{
    if (batch_is_full(batch) || size > DRAW_INPUT_MAX)
        return false;
    memcpy(batch_next_bytes(batch), input, size);
    batch_commit(batch, size);
    return true;
}

static inline void batch_clear(Batch *batch)
{
    batch->count = batch->done = batch->used_bytes = 0;
}
