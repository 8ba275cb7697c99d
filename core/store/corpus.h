/* The seeds of each point, with what they cover, and coverage over time. Blocks are indices into
 * one program, so each query names it by its program_id. */
#pragma once

#include "core/store/store.h"

typedef struct {
    int64_t id;
    char *origin;   /* "host", "user", "fuzzer" or "merged" */
    char *call;     /* the key of the call at which it was traced, or NULL */
    GBytes *values; /* ArgValues */
    GArray *blocks; /* sorted uint32_t; empty until it has run cleanly in this program */
    uint64_t nanoseconds;
    uint64_t draws; /* how often the scheduler had AFL++ mutate it */
    double added;   /* in seconds since 1970 */
} Seed;

void seed_free(Seed *seed);

/* A point's seeds whose id is above `after`, oldest first. */
GPtrArray *corpus_seeds(Store *store, const char *point, uint64_t program, int64_t after,
                        GError **error);

/* Adds a seed unless the point has one with these values, and sets its id either way. Its trace
 * replaces the stored one if it has any blocks. */
bool corpus_add(Store *store, const char *point, uint64_t program, Seed *seed, GError **error);

bool corpus_count_draws(Store *store, int64_t seed, uint64_t draws, GError **error);

/* The blocks that the host's own calls of a point cover: sorted uint32_t, perhaps none. */
GArray *corpus_host_blocks(Store *store, const char *point, uint64_t program, GError **error);

typedef struct {
    double seconds; /* spent fuzzing the point */
    uint64_t execs;
    uint32_t blocks;
} Progress;

/* Of Progress, a row for each gain, oldest first. The point "" stands for all together. */
GArray *corpus_progress(Store *store, const char *point, GError **error);
bool corpus_add_progress(Store *store, const char *point, const Progress *progress, GError **error);

/* Of IndirectCall: those that shadow executions made. The survey has the hosts'. */
GArray *corpus_indirect_calls(Store *store, uint64_t program, GError **error);
bool corpus_add_indirect_calls(Store *store, uint64_t program, const GArray *calls, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seed, seed_free)
