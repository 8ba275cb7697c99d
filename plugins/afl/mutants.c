#include "plugins/afl/mutants.h"

#include <signal.h>

#include "plugins/wire/fuzzer.h"

/* AFL++ would mutate one entry 600 times as often as another, which would undo the weights. */
#define MUTANTS_A_DRAW 2048

void mutants_begin_entry(Mutants *mutants, bool drawn, bool slow)
{
    mutants->slow = slow;
    mutants->drawn = drawn;
    mutants->count = 0;
}

/* AFL++'s own choice of entries depends on how often it sees each path, so it must see all. */
static bool is_batching(const Mutants *mutants)
{
    return mutants->drawn && !mutants->slow && mutants->channel->takes_batches;
}

/* The next input to hand back, if any. A batch that has been dealt with is emptied. */
static const BatchInput *next_novel(Mutants *mutants)
{
    Batch *batch = &mutants->channel->batch;
    for (; mutants->handed_back < batch->done; mutants->handed_back++) {
        if (batch->inputs[mutants->handed_back].novel)
            return &batch->inputs[mutants->handed_back];
    }
    if (batch->done == batch->count) {
        batch_clear(batch);
        mutants->handed_back = 0;
    }
    return NULL;
}

static bool hold(Mutants *mutants, const uint8_t *input, size_t size)
{
    Channel *channel = mutants->channel;
    if (next_novel(mutants) || channel->batch.done)
        return false;
    if (size > channel->input_max)
        size = channel->input_max;
    if (!batch_add(&channel->batch, input, size))
        return false;
    mutants->count++;
    return true;
}

/* AFL++ stacks more changes after rounds that found nothing, and rounds that race by make it do so
 * at once. So an input is also a mutant after its first 1, 2, 4, 8... changes. */
void mutants_note_change(Mutants *mutants, const uint8_t *input, size_t size)
{
    uint32_t made = mutants->changes++;
    bool is_power_of_two = made && !(made & (made - 1));
    if (is_power_of_two && is_batching(mutants))
        hold(mutants, input, size);
}

InputAction mutants_decide(Mutants *mutants, uint8_t **input, size_t *size)
{
    if (!mutants->changes)
        return INPUT_RUN;
    mutants->changes = 0;
    Batch *batch = &mutants->channel->batch;
    InputAction action = INPUT_RUN;
    if (is_batching(mutants)) {
        const BatchInput *novel = next_novel(mutants);
        if (novel) {
            mutants->handed_back++;
            *input = batch->bytes + novel->start;
            *size = novel->size;
            return INPUT_RUN_NOVEL;
        }
        if (hold(mutants, *input, *size))
            return INPUT_HOLD;
        action = batch->count ? INPUT_RUN_BATCH : INPUT_RUN;
    }
    if (action == INPUT_RUN)
        mutants->count++;
    /* This signal makes afl-fuzz leave the entry. */
    if (mutants->drawn && mutants->count >= (mutants->slow ? FUZZER_SLOW_EXECS : MUTANTS_A_DRAW))
        raise(SIGUSR1);
    return action;
}
