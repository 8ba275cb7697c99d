#include "core/base/hash.h"

#include <glib.h>
#include <string.h>

/* The finaliser of SplitMix64: a bijection in which every bit affects every other. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
    uint64_t hash = mix(mix(seed + 0x9e3779b97f4a7c15U) + size);
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, MIN(sizeof word, size - done));
        hash = mix(hash ^ GUINT64_FROM_LE(word));
    }
    return hash;
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(0, text, strlen(text));
}
