/* Which way to force a line's checks when the user does not say. */
#pragma once

#include "core/program/check_line.h"

/* What has run a block, in rising order. */
typedef enum {
    RUN_BY_NONE,
    RUN_BY_SEED,
    RUN_BY_HOST,
} RunBy;

/* The words for check_line_force, as a new string. `run_by` has an entry for each block of the
 * program, or is NULL. Of the ways out of the line it takes the first of these that there is:
 *
 * 1. one that fuzzing has not found;
 * 2. the one that the hosts take, if fuzzing has found the others;
 * 3. the one for equal operands;
 * 4. the one with most code behind it. */
char *check_side_choose(const CheckLine *line, const RunBy *run_by);
