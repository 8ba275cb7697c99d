/* The map of the library: for each file and function, how much is covered, and why the rest is not
 * fuzzed. A block is fuzzed if the executions of some point run it; see causes.h for the others.
 * A map is a snapshot that borrows only the program. */
#pragma once

#include "core/coverage/causes.h"

/* The blocks that are not fuzzed for one kind of cause. */
typedef struct {
    uint32_t blocks;
    Cause largest;              /* the one cause that accounts for most of them */
    uint32_t blocks_of_largest; /* 0 if there are no blocks */
} MapGap;

/* Of a function, a file or the whole library. The first four counts add up to `total`. */
typedef struct {
    uint32_t host;      /* covered by the hosts' whole runs */
    uint32_t gained;    /* by seeds, and not by the hosts */
    uint32_t reachable; /* uncovered, and within some point's reach */
    uint32_t unreached; /* uncovered, and out of every point's reach */
    uint32_t total;
    uint32_t unfuzzed; /* the sum of the gaps */
    MapGap gaps[CAUSE_KIND_COUNT];
} MapSums;

typedef struct {
    const char *file;
    const Function *function; /* NULL in a file's own row */
    uint32_t file_row;
    uint32_t n_functions; /* in a file's row: their rows follow it */
    MapSums sums;
} MapRow;

typedef struct {
    MapSums library;
    GArray *rows;  /* of MapRow, in the order of file and line: the same for one program */
    Cause *causes; /* by block */
} LibraryMap;

LibraryMap *library_map_new(const Reach *reach);
void library_map_free(LibraryMap *map);

const MapRow *library_map_row(const LibraryMap *map, size_t index);

/* Fills `gaps` with those that have blocks, the largest first, and returns their number. */
unsigned map_list_gaps(const MapSums *sums, const MapGap *gaps[CAUSE_KIND_COUNT]);

typedef struct {
    Cause cause;
    uint32_t blocks;
} MapCause;

/* Of MapCause: all causes of a row, or with NULL of the library, the largest first. */
GArray *map_list_causes(const LibraryMap *map, const MapRow *row);

/* A new string: "471 of 1327 blocks are not fuzzed; the hosts alone cover 18 of those". */
char *map_describe_sums(const MapSums *sums);

/* A new string: "behind branches that no seed takes, 58 of them at parse.c:412". */
char *map_describe_gap(const MapGap *gap);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibraryMap, library_map_free)
