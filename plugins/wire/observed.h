/* The operands of chosen comparisons, for showing them to the user. */
#pragma once

#include <stdint.h>

#define OBSERVED_SITES_MAX 64
#define OBSERVED_OF_SITE_MAX 128 /* in one execution */
#define OBSERVED_MAX (OBSERVED_SITES_MAX * OBSERVED_OF_SITE_MAX)
#define OBSERVED_BYTES 24

/* Names the comparison of a function's block, in every copy of that function. */
static inline uint32_t observed_site(uint64_t function_id, uint32_t block)
{
    return ((uint32_t)function_id + block) & INT32_MAX;
}

/* A number has 8 bytes, in little-endian order. */
typedef struct {
    uint32_t site;
    uint8_t sizes[2];
    uint8_t reserved[2];
    uint8_t operands[2][OBSERVED_BYTES];
} Observation;
