/* What a Reach holds: reach.c answers from it, and refresh.c keeps it up with the store. */
#pragma once

#include "core/reach/internal.h"
#include "core/reach/reach.h"

typedef struct {
    char *name;
    uint32_t function;
    bool past_return;
    GArray *host_blocks;
    GPtrArray *seeds; /* of KnownSeed */
    Territory *territory;
    bool stale; /* its territory holds something that is no longer true */
} KnownPoint;

typedef struct {
    int64_t id;
    KnownPoint *point;
    const char *origin; /* interned */
    GArray *blocks;
    uint64_t nanoseconds, draws;
    Trace *trace;   /* NULL if it has no blocks */
    uint64_t audit; /* the last that saw it */
} KnownSeed;

struct Reach {
    Target *target;
    Atlas *atlas;
    GPtrArray *points;
    GHashTable *seeds; /* KnownSeed by id */
    GArray *source_lines;

    bool configured;
    uint64_t config_hash;
    uint64_t read_revision, audited_revision;
    int64_t last_seed;
    uint64_t audit;
    int64_t rest_until_us;

    Rarity *rarity;
    uint64_t scored_revision;
};

void known_point_free(void *data);
gboolean known_point_has_name(const void *point, const void *name);

/* NULL if there is none. */
KnownPoint *known_point_find(const Reach *reach, const char *name);
