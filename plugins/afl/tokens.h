/* The pieces that mutants are given: the point's dictionary, and what executions were lately seen
 * to compare their data with. */
#pragma once

#include "plugins/afl/bytes.h"

typedef struct Tokens Tokens;

/* Reads FUZZER_DICTIONARY. NULL if that fails. */
Tokens *tokens_new(void);
void tokens_free(Tokens *tokens);

/* Keeps a copy, until another token takes its place. */
void tokens_note_compared(Tokens *tokens, Bytes token);

/* Empty if there is none. */
Bytes tokens_choose(const Tokens *tokens);

/* One of the tokens of a single byte, or else any byte. */
uint8_t tokens_choose_byte(const Tokens *tokens);
