#include "plugins/afl/random.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = seed;
}

/* A counter, scrambled by one wide multiplication. */
uint64_t random_bits(void)
{
    state += 0x9e3779b97f4a7c15U;
    unsigned __int128 product = (unsigned __int128)state * (state ^ 0xd6e8feb86659fd93U);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

size_t random_below(size_t bound)
{
    return (random_bits() >> 32) * bound >> 32;
}

bool random_one_in(size_t count)
{
    return random_below(count) == 0;
}

size_t random_scale(size_t most)
{
    size_t least = (size_t)1 << random_below(64 - (size_t)__builtin_clzll(most));
    size_t end = 2 * least <= most ? 2 * least : most + 1;
    return least + random_below(end - least);
}
