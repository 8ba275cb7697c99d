/* Gathering the mutants that AFL++ makes into batches (plugins/wire/batch.h), and handing it back
 * those that turn out to be novel. */
#pragma once

#include "plugins/wire/channel.h"

typedef struct {
    Channel *channel;
    bool drawn;           /* the entry at hand was the scheduler's choice, not AFL++'s */
    bool slow;            /* it is a slow seed, which gets few mutants and no batches */
    uint32_t count;       /* of its mutants */
    uint32_t changes;     /* in the one that is being made */
    uint32_t handed_back; /* inputs of the batch that have run, and been handed back if novel */
} Mutants;

typedef enum {
    INPUT_RUN,       /* AFL++ runs the input */
    INPUT_HOLD,      /* it has joined the batch, and nothing runs */
    INPUT_RUN_NOVEL, /* AFL++ runs a novel input of the batch in its place */
    INPUT_RUN_BATCH, /* the batch runs in its place */
} InputAction;

void mutants_begin_entry(Mutants *mutants, bool drawn, bool slow);

/* AFL++ is about to make one more change to this input. */
void mutants_note_change(Mutants *mutants, const uint8_t *input, size_t size);

/* AFL++ is about to run an input, which need not be a mutant. Only INPUT_RUN_NOVEL changes it. Once
 * a drawn entry has had its share, this asks AFL++ to go on to the next. */
InputAction mutants_decide(Mutants *mutants, uint8_t **input, size_t *size);
