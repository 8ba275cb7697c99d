/* Scores the seeds of a coverage index as they are at one moment. With many seeds in a large
 * program that takes seconds, and then a thread does it, so that the campaign goes on. */
#pragma once

#include "core/reach/coverage_index.h"

typedef struct Scoring Scoring;

/* It copies what it needs. `wanted` has the blocks for nearness_score(), perhaps none. */
Scoring *scoring_start(const CoverageIndex *index, const GArray *wanted);

/* It waits for the end. */
void scoring_free(Scoring *scoring);

bool scoring_is_done(const Scoring *scoring);

/* When it is done: gives the scores to those of the seeds that the index still has. Returns the
 * seconds of processor time that it took. */
double scoring_apply(const Scoring *scoring, CoverageIndex *index);
