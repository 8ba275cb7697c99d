/* The seeds of each point, with what they cover, and coverage over time. Blocks are indices into
 * one program, so each query names it. Those of an earlier program are renumbered if its library is
 * the same, and otherwise left out. A seed can be read or added without blocks, with NULL for the
 * program. */
#pragma once

#include "core/program/program.h"
#include "core/store/store.h"

typedef struct {
    int64_t id;
    char *origin;   /* "host", "tree", "user", "fuzzer", "sample", "shared" or "merged" */
    char *call;     /* the key of the call at which it was traced, or NULL */
    GBytes *values; /* ArgValues */
    GArray *blocks; /* sorted uint32_t; empty until it has run cleanly in this program */
    GArray *opened; /* see opened_blocks_get(); nothing here reads or writes them */
    uint64_t nanoseconds;
    uint64_t draws; /* how often the scheduler had AFL++ mutate it */
    bool is_culled; /* cheaper seeds cover all that it does */
    double added;   /* in seconds since 1970 */
} Seed;

void seed_free(Seed *seed);

/* By some campaign, rather than given by a host or the user. */
bool seed_was_found(const Seed *seed);

/* A point's seeds whose id is above `after`, oldest first. */
GPtrArray *corpus_seeds(Store *store, const char *point, const Program *program, int64_t after,
                        GError **error);

/* Of all points' seeds; 0 if there is none, or the store cannot be read. */
int64_t corpus_last_id(Store *store);

/* `seed` gets the point's seed with this id, or NULL. */
bool corpus_find_seed(Store *store, const char *point, const Program *program, int64_t id,
                      Seed **seed, GError **error);

/* Adds a seed unless the point has one with these values, and sets its id either way. Its trace
 * replaces the stored one if it has any blocks. */
bool corpus_add(Store *store, const char *point, const Program *program, Seed *seed,
                GError **error);

bool corpus_count_draws(Store *store, int64_t seed, uint64_t draws, GError **error);

bool corpus_set_culled(Store *store, int64_t seed, bool is_culled, GError **error);

/* Of GBytes: the values of the next few seeds of other points, but for culled, sample and shared
 * ones. It looks at those whose id is above `*after`, and moves that on. */
GPtrArray *corpus_of_other_points(Store *store, const char *point, int64_t *after, GError **error);

/* The blocks of one seed in a program: sorted uint32_t, perhaps none. */
GArray *corpus_seed_blocks(Store *store, int64_t seed, const Program *program, GError **error);

/* A seed without its values and its blocks, which are the bulk of it. */
typedef struct {
    int64_t id;
    const char *point;
    const char *origin;
    uint64_t draws;
    uint64_t nanoseconds; /* 0, like n_blocks, unless its trace holds in the program */
    uint64_t n_blocks;    /* as stored */
    bool is_culled;
} SeedSummary;

/* Visits the seeds of all points whose id is above `after`, oldest first, until `visit` fails. */
typedef bool (*SeedVisitor)(const SeedSummary *seed, void *data, GError **error);
bool corpus_visit(Store *store, const Program *program, int64_t after, SeedVisitor visit,
                  void *data, GError **error);

/* What carries over from one store to another. Traces do not, being of another build. */
typedef struct {
    int64_t id;
    char *point;
    GBytes *values;
} PortableSeed;

/* Of PortableSeed: the next few seeds of all points whose id is above `after`, oldest first. There
 * are few enough for one short transaction, and none at the end. */
GPtrArray *corpus_next_batch(Store *store, int64_t after, GError **error);

/* Adds it with the origin "merged", unless its point has these values; `added` tells which. */
bool corpus_add_merged(Store *store, const PortableSeed *seed, bool *added, GError **error);

/* The blocks that the host's own calls of a point cover: sorted uint32_t, perhaps none. */
GArray *corpus_host_blocks(Store *store, const char *point, const Program *program, GError **error);
bool corpus_set_host_blocks(Store *store, const char *point, const Program *program,
                            const GArray *blocks, GError **error);

typedef struct {
    double seconds; /* spent fuzzing the point */
    uint64_t execs;
    uint32_t blocks;
} Progress;

/* Of Progress, a row for each gain, oldest first. The point "" stands for all together. */
GArray *corpus_progress(Store *store, const char *point, GError **error);
bool corpus_add_progress(Store *store, const char *point, const Progress *progress, GError **error);

/* Of IndirectCall: those that shadow executions made. The survey has the hosts'. */
GArray *corpus_indirect_calls(Store *store, const Program *program, GError **error);
bool corpus_add_indirect_calls(Store *store, const Program *program, const GArray *calls,
                               GError **error);
