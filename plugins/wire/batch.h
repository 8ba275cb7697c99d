/* A batch lets one request run many mutants, which saves two context switches for each.
 *
 * The client adds inputs, and makes a request with CHANNEL_RUN_BATCH. The runtime runs them in
 * place of AFL++'s input, and marks those that cover something that no input of a batch has covered
 * before. Only these need go through AFL++, one at a time. */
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
