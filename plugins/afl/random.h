/* Fast random numbers for mutation. The plugin has one thread, and so one generator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_bits(void);

/* From 0 up to but without `bound`, which is below 2^32; 0 if that is 0. */
size_t random_below(size_t bound);

bool random_one_in(size_t count);

/* From 1 to `most`, with each power of two as likely as the next. `most` is at least 1. */
size_t random_scale(size_t most);
