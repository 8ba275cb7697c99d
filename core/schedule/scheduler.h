/* The campaign's policy: which point runs next and for how long, and which of its seeds AFL++
 * mutates. Time should go where uncovered code is within reach. See docs/architecture.md.
 *
 * Seeds. Each has a score for the uncovered blocks near its path (core/reach/weights.h), and is
 * drawn by that score, less often the more it has been drawn. Scoring all seeds is costly, so after
 * a change the old scores stay in use for many times as long as they took to compute.
 *
 * Points. A new point is first screened: it gets short turns, before all others, until it has had a
 * second. After that it has a share of the time. One part of that is even; the rest follows the sum
 * of its seeds' scores, times the rate at which its mutants have lately gained blocks.
 *
 * Turns. A turn puts its point into debt, and all points pay their debts off at the rate of their
 * shares. The point that will be free of debt first goes next. A turn is booked when it is given
 * out, and corrected by scheduler_charge when it is over.
 *
 * The scheduler owns no process and does no I/O. It serves the campaign's main thread alone. With
 * one random seed it makes the same choices, unless the scores are renewed at other moments.
 *
 * The caller numbers the points with small integers of its choice; a number may be used again once
 * its point is removed. Lists of blocks are sorted uint32_t. `now` is in seconds on any steady
 * clock: it tells when stale weights may be computed again. */
#pragma once

#include "core/program/program.h"

typedef struct Scheduler Scheduler;

typedef enum {
    SCHEDULE_REACH,   /* points and seeds by the uncovered code within their reach */
    SCHEDULE_AFL,     /* points evenly; AFL++ chooses the seeds */
    SCHEDULE_UNIFORM, /* points and seeds evenly */
} ScheduleMode;

/* Reads "reach", "afl" or "uniform". */
bool schedule_parse_mode(const char *name, ScheduleMode *mode, GError **error);
const char *schedule_mode_name(ScheduleMode mode);

/* `host_blocks` and `indirect_calls` are the survey's. The program must outlive the scheduler. */
Scheduler *scheduler_new(const Program *program, const GArray *host_blocks,
                         const GArray *indirect_calls, ScheduleMode mode, uint32_t random_seed);
void scheduler_free(Scheduler *scheduler);

/* `past_return` is true unless the point has `until = return`. `host_blocks` is what the host's own
 * calls cover. A point that has the number already is removed first, with its seeds. */
void scheduler_add_point(Scheduler *scheduler, uint32_t point, uint32_t function, bool past_return,
                         const GArray *host_blocks, bool screened);
void scheduler_remove_point(Scheduler *scheduler, uint32_t point);

/* Keeps a reference to `blocks`, which must not change afterwards. It replaces a seed of the same
 * id, whose count of draws goes on. A seed with no blocks is never drawn. */
void scheduler_add_seed(Scheduler *scheduler, uint32_t point, int64_t id, GArray *blocks,
                        uint64_t nanoseconds, uint64_t draws);

/* A mutant that is not yet a seed has run these blocks, of which some are new to the point. That
 * counts for little if other points' seeds run them all, and for nothing if those lie in tests. */
void scheduler_count_gain(Scheduler *scheduler, uint32_t point, const GArray *blocks);

/* The seed is not drawn again. What it covers stays covered. */
void scheduler_drop_seed(Scheduler *scheduler, uint32_t point, int64_t id);

/* Of IndirectCall; known ones are ignored. */
void scheduler_add_indirect_calls(Scheduler *scheduler, const GArray *calls);

/* Gives most of the time to the points that can reach one of these blocks (uint32_t), and screens
 * them first; and most draws to the seeds that come nearest (core/reach/nearness.h). Call it before
 * there are seeds. NULL favours none. */
void scheduler_favour(Scheduler *scheduler, const GArray *blocks);

typedef enum {
    READINESS_NONE, /* paused, failed, or with no context free for another job */
    READINESS_COLD, /* a live worker must be retired to start one for it: it gets a long turn */
    READINESS_WARM, /* it has an idle worker, or there is room for one */
} Readiness;

typedef Readiness (*ReadinessProbe)(uint32_t point, void *data);

typedef struct {
    uint32_t point;
    double seconds; /* how long it should last: 0.1 to 2 */
    bool screening;
} Turn;

/* False if no point is ready. The turn is booked at once, so that several jobs spread out. */
bool scheduler_next_turn(Scheduler *scheduler, double now, ReadinessProbe probe, void *data,
                         Turn *turn);

/* Settles a turn with what it really took. Call it once for every turn, even one that never ran. */
void scheduler_charge(Scheduler *scheduler, const Turn *turn, double seconds, uint64_t execs);

/* False if the point has no seed to draw, or the mode is SCHEDULE_AFL. */
bool scheduler_draw_seed(Scheduler *scheduler, double now, uint32_t point, int64_t *id);

/* The part of the time that the point is due, 0 to 1, as of the last recomputation. */
double scheduler_share(const Scheduler *scheduler, uint32_t point);
bool scheduler_is_screening(const Scheduler *scheduler, uint32_t point);

/* Screens the point anew, unless it is being screened. */
void scheduler_screen(Scheduler *scheduler, uint32_t point);

/* By the host's calls and the seeds together. */
uint32_t scheduler_blocks_covered(const Scheduler *scheduler, uint32_t point);

/* Whether one of these blocks is not among those. */
bool scheduler_would_gain(const Scheduler *scheduler, uint32_t point, const GArray *blocks);

/* By block, the marks of core/reach/sweep.h for this point; NULL if there is no such point. */
const uint8_t *scheduler_marks(const Scheduler *scheduler, uint32_t point);

/* For how long it has been fuzzed since it last covered a new block. */
double scheduler_seconds_without_gain(const Scheduler *scheduler, uint32_t point);

/* The covered blocks, and all that the point could still get to. */
uint32_t scheduler_blocks_reachable(const Scheduler *scheduler, uint32_t point);

/* By the hosts' whole runs and all points. */
uint32_t scheduler_total_covered(const Scheduler *scheduler);
const uint8_t *scheduler_total_marks(const Scheduler *scheduler);

/* The processor time spent on computing weights. */
double scheduler_seconds_recomputing(const Scheduler *scheduler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)
