/* Sets of a program's blocks, as sorted arrays of uint32_t. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool blocks_equal(const GArray *a, const GArray *b);

/* A new array with those of `blocks` that `known` lacks. */
GArray *blocks_without(const GArray *blocks, const GArray *known);

/* A new array with the blocks of both sorted arrays. */
GArray *blocks_union(const GArray *a, const GArray *b);

/* Whether a sorted array has the block. */
bool blocks_contain(const GArray *blocks, uint32_t block);

void blocks_sort(GArray *blocks);
