/* A hash that is the same on every machine and in every version, so it may be stored. It is no
 * defence against chosen collisions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Pass 0 as `seed`, or an earlier result to chain. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
uint64_t hash_text(const char *text);
