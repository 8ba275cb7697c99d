/* The random changes that the plugin makes to inputs, beside those of AFL++'s havoc. Most mutants
 * get one or two, since each further change is likely to spoil what the seed has reached. */
#pragma once

#include "plugins/afl/places.h"
#include "plugins/afl/tokens.h"

typedef struct {
    const Tokens *tokens;
    const Places *places; /* of the seed */
    Bytes donor;          /* another input, to take pieces from; may be empty */
    bool is_text; /* the seed is, so new bytes are mostly printable and pieces mostly words */
} ChangeSources;

/* Makes one or more changes. The mutant has room for a byte, and is not empty afterwards. */
void changes_make(Mutant *mutant, const ChangeSources *sources);
