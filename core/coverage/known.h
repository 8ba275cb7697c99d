/* What a Reach holds: reach.c answers from it, and refresh.c keeps it up with the store. */
#pragma once

#include "core/coverage/bypassed.h"
#include "core/coverage/internal.h"
#include "core/coverage/reach.h"

typedef struct {
    char *name;
    uint32_t function;
    bool past_return;
    GArray *host_blocks;
    GPtrArray *seeds; /* of KnownSeed */
    PointCoverage *point_coverage;
    bool stale; /* `point_coverage` is out of date */
} KnownPoint;

typedef struct {
    int64_t id;
    KnownPoint *point;
    const char *origin; /* interned */
    GArray *blocks;     /* with those that are opened */
    OpenedBlocks opened;
    uint64_t n_own_blocks;
    uint64_t nanoseconds, draws;
    SeedPath *seed_path; /* NULL if it has no blocks, or is culled */
    bool is_culled;
    uint64_t audit; /* the last full reading of the store that saw it */
} KnownSeed;

struct Reach {
    Target *target;
    CoverageIndex *coverage_index;
    GPtrArray *points;
    GHashTable *seeds; /* KnownSeed by id */
    GArray *source_lines;

    bool configured;
    uint64_t config_hash;
    uint64_t read_revision, audited_revision;
    int64_t last_seed;
    uint64_t audit;
    int64_t rest_until_us;

    GArray *bypasses;
    GArray *checksum_rows; /* or NULL */
    uint64_t mutants_shown;
    uint64_t bypass_revision;

    Rarity *rarity;
    uint64_t scored_revision;
};

void known_point_free(void *data);
gboolean known_point_has_name(const void *point, const void *name);

/* NULL if there is none. */
KnownPoint *known_point_find(const Reach *reach, const char *name);

/* bypassed.c. After a change, the first has the seeds read again that have opened blocks. The
 * second is for a seed whose own blocks have just been read. */
bool known_bypasses_read(Reach *reach, const Config *config, Store *store, bool *changed,
                         GError **error);
bool known_seed_add_opened(const Reach *reach, Store *store, KnownSeed *seed, GError **error);
