#include "plugins/afl/mutants.h"

#include <signal.h>

/* AFL++ would mutate one entry 600 times as often as another, which would undo the weights. */
#define MUTANTS_A_DRAW 2048

void mutants_begin_entry(Mutants *mutants, bool drawn)
{
    mutants->drawn = drawn;
    mutants->count = 0;
}

/* AFL++'s own choice of entries depends on how often it sees each path, so it must see all. */
static bool is_batching(const Mutants *mutants)
{
    return mutants->drawn && mutants->channel->takes_batches;
}

/* The next input to hand back, if any. A batch that has been dealt with is emptied. */
static const BatchInput *sift(Mutants *mutants)
{
    Batch *batch = &mutants->channel->batch;
    for (; mutants->sifted < batch->done; mutants->sifted++) {
        if (batch->inputs[mutants->sifted].novel)
            return &batch->inputs[mutants->sifted];
    }
    if (batch->done == batch->count) {
        batch_clear(batch);
        mutants->sifted = 0;
    }
    return NULL;
}

static bool hold(Mutants *mutants, const uint8_t *input, size_t size)
{
    Channel *channel = mutants->channel;
    bool held =
        !sift(mutants) && !channel->batch.done &&
        batch_add(&channel->batch, input, size < channel->input_max ? size : channel->input_max);
    mutants->count += held;
    return held;
}

/* AFL++ stacks more changes after rounds that found nothing, and rounds that race by make it do so
 * at once. So an input is also a mutant after its first 1, 2, 4, 8... changes. */
void mutants_note_change(Mutants *mutants, const uint8_t *input, size_t size)
{
    uint32_t made = mutants->changes++;
    if (made && !(made & (made - 1)) && is_batching(mutants))
        hold(mutants, input, size);
}

Fate mutants_decide(Mutants *mutants, uint8_t **input, size_t *size)
{
    if (!mutants->changes)
        return FATE_RUN;
    mutants->changes = 0;
    Batch *batch = &mutants->channel->batch;
    Fate fate = FATE_RUN;
    if (is_batching(mutants)) {
        const BatchInput *novel = sift(mutants);
        if (novel) {
            mutants->sifted++;
            *input = batch->bytes + novel->start;
            *size = novel->size;
            return FATE_RUN_NOVEL;
        }
        if (hold(mutants, *input, *size))
            return FATE_HOLD;
        fate = batch->count ? FATE_RUN_BATCH : FATE_RUN;
    }
    mutants->count += fate == FATE_RUN;
    if (mutants->drawn && mutants->count >= MUTANTS_A_DRAW)
        raise(SIGUSR1);
    return fate;
}
