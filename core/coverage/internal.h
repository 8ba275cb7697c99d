/* What the models in this folder see of a Reach. */
#pragma once

#include "core/coverage/reach.h"
#include "core/reach/coverage_index.h"

const CoverageIndex *reach_coverage_index(const Reach *reach);

/* NULL for an unknown point. */
const PointCoverage *reach_point_coverage(const Reach *reach, const char *point);

/* The blocks that a seed covers, and its point's coverage; NULL for an unknown seed. */
const GArray *reach_seed_blocks(const Reach *reach, int64_t seed,
                                const PointCoverage **point_coverage);

/* source_lines_list() of the whole program, made at first use. */
const GArray *reach_source_lines(Reach *reach);
