/* What the models in this folder see of a Reach. */
#pragma once

#include "core/reach/atlas.h"
#include "core/reach/reach.h"

const Atlas *reach_atlas(const Reach *reach);

/* NULL for an unknown point. */
const Territory *reach_territory(const Reach *reach, const char *point);

/* The blocks that a seed covers, and its point's territory; NULL for an unknown seed. */
const GArray *reach_seed_blocks(const Reach *reach, int64_t seed, const Territory **territory);

/* source_lines_list() of the whole program, made at first use. */
const GArray *reach_source_lines(Reach *reach);
