#include "plugins/afl/places.h"

#include <stdlib.h>
#include <string.h>

#include "plugins/afl/random.h"

#define REMEMBERED 4096
#define SEED_BYTES_MIN 2048
#define CHANGED_BYTES_MAX 256

typedef struct {
    uint32_t at;
    uint64_t old_bytes; /* from `at` on, in the seed */
    uint64_t new_bytes; /* and in the mutant */
} Change;

struct PlaceMemory {
    size_t n_noted;
    Change changes[REMEMBERED]; /* a ring */
};

PlaceMemory *place_memory_new(void)
{
    return calloc(1, sizeof(PlaceMemory));
}

void place_memory_free(PlaceMemory *memory)
{
    free(memory);
}

static bool has_word_at(Bytes bytes, size_t at)
{
    return at + sizeof(uint64_t) <= bytes.size;
}

static uint64_t word_at(Bytes bytes, size_t at)
{
    uint64_t word;
    memcpy(&word, bytes.data + at, sizeof word);
    return word;
}

void place_memory_note(PlaceMemory *memory, Bytes seed, Bytes mutant)
{
    size_t shorter = size_min(seed.size, mutant.size);
    if (shorter < SEED_BYTES_MIN)
        return;
    size_t head = 0;
    while (head < shorter && seed.data[head] == mutant.data[head])
        head++;
    size_t tail = 0;
    while (head + tail < shorter &&
           seed.data[seed.size - 1 - tail] == mutant.data[mutant.size - 1 - tail])
        tail++;
    if (shorter - head - tail > CHANGED_BYTES_MAX || !has_word_at(seed, head) ||
        !has_word_at(mutant, head))
        return;
    memory->changes[memory->n_noted++ % REMEMBERED] =
        (Change){(uint32_t)head, word_at(seed, head), word_at(mutant, head)};
}

/* One field gives many finds, and must not crowd out the others. */
static bool is_listed(const Places *places, uint32_t at)
{
    for (size_t i = 0; i < places->count; i++) {
        if (places->at[i] / 8 == at / 8)
            return true;
    }
    return false;
}

static void list_own(Places *places, uint32_t at)
{
    places->count = size_min(places->count + 1, PLACES_LISTED);
    memmove(places->at + 1, places->at, (places->count - 1) * sizeof *places->at);
    places->at[0] = at;
    places->has_own = true;
}

void place_memory_list(const PlaceMemory *memory, Bytes seed, Places *places)
{
    *places = (Places){0};
    if (seed.size < SEED_BYTES_MIN)
        return;
    for (size_t age = 1; age <= size_min(memory->n_noted, REMEMBERED); age++) {
        const Change *change = &memory->changes[(memory->n_noted - age) % REMEMBERED];
        if (!has_word_at(seed, change->at))
            continue;
        uint64_t word = word_at(seed, change->at);
        if (word != change->old_bytes && word != change->new_bytes)
            continue;
        if (word == change->new_bytes && !places->has_own)
            list_own(places, change->at);
        else if (places->count < PLACES_LISTED && !is_listed(places, change->at))
            places->at[places->count++] = change->at;
    }
}

size_t places_choose(const Places *places)
{
    size_t index = places->has_own && random_one_in(2) ? 0 : random_below(places->count);
    size_t at = places->at[index];
    size_t distance = random_below(random_scale(PLACE_REACH) + 1);
    return random_one_in(4) ? at - size_min(at, distance) : at + distance;
}
