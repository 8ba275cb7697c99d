/* Getting past comparisons. One execution of a seed logs their operands. Where one side of a
 * comparison is found in the seed, the other side is put in its place.
 *
 * Most comparisons are made for every seed. So those that have been tried least come first, and
 * the others get ever fewer mutants. */
#pragma once

#include "plugins/afl/places.h"
#include "plugins/afl/tokens.h"
#include "plugins/wire/operands.h"

typedef struct Solver Solver;

/* NULL if there is no memory. */
Solver *solver_new(void);
void solver_free(Solver *solver);

/* Plans up to `most` mutants of `seed`, which must last while they are made. An operand is
 * looked for near its `places` above all. The operands also become tokens. */
void solver_begin(Solver *solver, Bytes seed, const Places *places, const OperandLog *log,
                  size_t most, Tokens *tokens);

/* False when there are no more. */
bool solver_next(Solver *solver, Mutant *mutant);

/* The most mutants that can be planned. */
#define SOLVER_MUTANTS_MAX 4096
