/* Where in a long seed a change is likely to matter.
 *
 * Most bytes of a font or an image steer nothing, and those that do lie together. So the places at
 * which mutants have found new coverage are remembered, each with the bytes around it. By those a
 * place is known again in the mutant, in its seed, and in the relatives of both. */
#pragma once

#include "plugins/afl/bytes.h"

typedef struct PlaceMemory PlaceMemory;

#define PLACES_LISTED 64

/* How far what belongs to a place reaches on. Parsers read forwards. */
#define PLACE_REACH 128

/* The places of one seed, the latest first. A short seed has none. */
typedef struct {
    size_t count;
    uint32_t at[PLACES_LISTED];
    bool has_own; /* the first is a change that the seed still holds, most likely its last */
} Places;

/* NULL if there is no memory. */
PlaceMemory *place_memory_new(void);
void place_memory_free(PlaceMemory *memory);

/* `mutant` has covered something new. It is left out if its changes lie far apart. */
void place_memory_note(PlaceMemory *memory, Bytes seed, Bytes mutant);

void place_memory_list(const PlaceMemory *memory, Bytes seed, Places *places);

/* An offset near one of the places, of which there is one. It may lie past the seed's end. */
size_t places_choose(const Places *places);
