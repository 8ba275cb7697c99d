/* What the points have covered and what lies within their reach, as any process sees it through
 * the store. See overlay.h, blockers.h and coverage.h for what is made from it.
 *
 * A Reach serves one thread at a time. Points are named as in vivo.conf. */
#pragma once

#include "core/host/target.h"
#include "core/store/store.h"

typedef struct Reach Reach;

/* Knows only what the hosts cover, until it is refreshed. Keeps a reference to the target. */
Reach *reach_new(Target *target);

/* The same without a target. It borrows the program; the lists are as in the survey. */
Reach *reach_new_for_program(const Program *program, const GArray *host_blocks,
                             const GArray *indirect_calls);
void reach_free(Reach *reach);

/* Follows the points of `config`, and reads the seeds that are new. It costs next to nothing when
 * neither has changed. A point whose function is unknown is left out. */
bool reach_refresh(Reach *reach, const Config *config, Store *store, GError **error);

/* Records the hosts' calls of one point, or with NULL of all, where no campaign has done so for
 * this build. It runs the hosts, and only warns of a point that cannot be recorded. */
bool reach_record_missing(Reach *reach, const Config *config, const char *point, Task *task,
                          GError **error);

/* Differs after a refresh that changed coverage or weights: overlays are then out of date. */
uint64_t reach_revision(const Reach *reach);

const Program *reach_program(const Reach *reach);

/* In the order of vivo.conf. */
uint32_t reach_point_count(const Reach *reach);
const char *reach_point_name(const Reach *reach, uint32_t index);

/* The name of the point that a user means by `name`, which may spell its function in another way.
 * NULL, with a usage error, if there is none. */
const char *reach_find_point(const Reach *reach, const char *name, GError **error);

/* Of one point, or with NULL of all: whether it has covered anything in this program, and
 * how many seeds have not run cleanly in it. */
bool reach_has_run(const Reach *reach, const char *point);
uint32_t reach_untraced_count(const Reach *reach, const char *point);

/* Of IndirectCall, each once: the hosts' and the shadow executions'. */
const GArray *reach_indirect_calls(const Reach *reach);

/* A seed as the scheduler weighs it. Its values are in the store: see corpus_seeds(). */
typedef struct {
    int64_t id;
    const char *origin;
    const GArray *blocks; /* sorted uint32_t; empty, and the weight 0, until it has run cleanly */
    uint64_t nanoseconds;
    uint64_t draws;
    uint32_t reachable; /* uncovered blocks within its reach */
    uint32_t nearest;   /* the least depth of those, or 0 */
    double score;       /* the sum over those of 1 / (depth * seeds that have it at that depth) */
    double weight;      /* its chance of being drawn among its point's seeds: they sum to 1 */
    bool is_culled;     /* cheaper seeds cover all that it does, so its weight is 0 */
} SeedWeight;

/* Of SeedWeight, heaviest first; empty for an unknown point. The caller frees the array, whose
 * pointers hold until the next refresh. Weights are computed at the first call after a change. */
GArray *reach_seeds(Reach *reach, const char *point);

/* The name of a seed's point; NULL for an unknown seed. */
const char *reach_seed_point(const Reach *reach, int64_t seed);

/* An uncovered block within a seed's reach. */
typedef struct {
    uint32_t block;
    uint32_t depth; /* conditionals to pass */
    uint32_t seeds; /* how many, of all points, have it at this depth */
    double score;   /* its part of the seed's score */
} SeedGoal;

/* Of SeedGoal, highest score first; empty for an unknown seed. The caller frees it. */
GArray *reach_seed_goals(Reach *reach, int64_t seed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)
