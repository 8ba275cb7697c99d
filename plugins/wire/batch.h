/* A batch lets one request run many mutants.
 *
 * A request from afl-fuzz costs two context switches and several passes over its map, which is more
 * than a rewound execution takes. And nearly every mutant covers nothing new, so that afl-fuzz has
 * no use for its result. So mutants are run in bulk, and afl-fuzz sees only the few that matter:
 *
 * 1. The plugin (plugins/afl/mutants.h) adds each mutant to the batch, and tells afl-fuzz to skip
 * it.
 * 2. When the batch is full, the plugin lets one request through, as CHANNEL_RUN_BATCH. The runtime
 *    runs the batch in place of AFL++'s input. It marks an input as novel if it brings a counter
 *    into a range in which no input of a batch has had it before.
 * 3. The plugin gives afl-fuzz the novel inputs in place of its next mutants, and so each runs once
 *    more, alone. AFL++ decides whether to keep it. Then the plugin clears the batch.
 *
 * Failures do not take this way, but go straight to core. The batch lies in the Channel. The plugin
 * and the runtime never run at the same time, so it needs no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BATCH_INPUTS 128
#define BATCH_BYTES (256U << 10)

typedef struct {
    uint32_t start; /* in Batch.bytes */
    uint32_t size;
    uint32_t novel;
} BatchInput;

typedef struct {
    uint32_t count;
    uint32_t done; /* less than `count` if the turn or the executor has ended: ask again */
    uint32_t used_bytes;
    BatchInput inputs[BATCH_INPUTS];
    uint8_t bytes[BATCH_BYTES];
} Batch;

/* False if there is no room. */
static inline bool batch_add(Batch *batch, const void *input, size_t size)
{
    if (batch->count == BATCH_INPUTS || size > BATCH_BYTES - batch->used_bytes)
        return false;
    batch->inputs[batch->count++] = (BatchInput){batch->used_bytes, (uint32_t)size, false};
    memcpy(batch->bytes + batch->used_bytes, input, size);
    batch->used_bytes += (uint32_t)size;
    return true;
}

static inline void batch_clear(Batch *batch)
{
    batch->count = batch->done = batch->used_bytes = 0;
}
