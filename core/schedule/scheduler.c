#include "core/schedule/scheduler.h"

#include "core/base/error.h"
#include "core/reach/coverage_index.h"
#include "core/schedule/scoring.h"

#include <math.h>
#include <string.h>

/* Weights rest for this many times as long as they took to compute; and for longer while all that
 * is new are seeds that cover no new block. */
#define COOLDOWN_FACTOR 10
#define MINOR_COOLDOWN_FACTOR 60

/* Each draw lowers its seed's chance. The chances are computed again after a few. */
#define STALE_DRAWS_MIN 8
#define SEEDS_A_STALE_DRAW 256

/* Screening ends with the first of these. */
#define SCREENING_SECONDS 1.0
#define SCREENING_EXECS 50000

#define SCREENING_TURN 0.1
#define WARM_TURN 0.25
#define COLD_TURN 2.0 /* ten times what it takes to start a worker */

/* Parts of all time: the one that points share evenly, and the one kept for favoured points. */
#define POINT_FLOOR 0.25
#define FAVOURED_PART 0.8

/* A point's rate of gains is taken over about this much of its time, and begins at one gain in
 * FIRST_GAIN_SECONDS. */
#define MEMORY_SECONDS 30.0
#define FIRST_GAIN_SECONDS 5.0
#define REPEATED_GAIN 0.05 /* of blocks that another point has found before */

typedef struct {
    uint32_t number;
    PointCoverage *point_coverage;
    GHashTable *seed_paths; /* by id */
    double *cumulative;     /* the running sum of the traces' chances; NULL when out of date */
    unsigned draws;         /* since that was computed */
    double score;           /* of all its traces */
    double seconds_without_gain;
    double recent_gains, recent_seconds; /* both fade with the point's own time */
    double share;
    double debt; /* seconds that it has had beyond its share */

    bool screening;
    double screened_seconds, booked_seconds;
    uint64_t screened_execs;

    bool favoured;
    uint32_t reachable_at_favour; /* `favoured` holds while the reachable blocks stay as many */
} ScheduledPoint;

struct Scheduler {
    ScheduleMode mode;
    GRand *random;
    CoverageIndex *coverage_index;
    GPtrArray *points;
    GHashTable *by_number;
    GArray *favoured_blocks; /* of uint32_t */
    Scoring *scoring;        /* under way, or NULL */
    uint64_t scored_revision;
    uint64_t minor_revisions; /* since then */
    double scored_at, scoring_seconds;
    double seconds_recomputing;
};

static const char *const mode_names[] = {
    [SCHEDULE_REACH] = "reach", [SCHEDULE_AFL] = "afl", [SCHEDULE_UNIFORM] = "uniform"};

const char *schedule_mode_name(ScheduleMode mode)
{
    return mode_names[mode];
}

bool schedule_parse_mode(const char *name, ScheduleMode *mode, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mode_names); i++) {
        if (strcmp(name, mode_names[i]) == 0) {
            *mode = i;
            return true;
        }
    }
    return error_set(error, VIVO_ERROR_USAGE, "no schedule \"%s\"; use reach, afl or uniform",
                     name);
}

static void scheduled_point_free(void *data)
{
    ScheduledPoint *scheduled = data;
    g_hash_table_unref(scheduled->seed_paths);
    g_free(scheduled->cumulative);
    g_free(scheduled);
}

static ScheduledPoint *find_point(const Scheduler *scheduler, uint32_t point)
{
    return g_hash_table_lookup(scheduler->by_number, GUINT_TO_POINTER(point));
}

Scheduler *scheduler_new(const Program *program, const GArray *host_blocks,
                         const GArray *indirect_calls, ScheduleMode mode, uint32_t random_seed)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);
    scheduler->mode = mode;
    scheduler->random = g_rand_new_with_seed(random_seed);
    scheduler->coverage_index = coverage_index_new(program, host_blocks, indirect_calls);
    scheduler->points = g_ptr_array_new_with_free_func(scheduled_point_free);
    scheduler->by_number = g_hash_table_new(NULL, NULL);
    scheduler->favoured_blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    scheduler->scored_at = -G_MAXDOUBLE;
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    scoring_free(scheduler->scoring);
    g_array_unref(scheduler->favoured_blocks);
    g_hash_table_unref(scheduler->by_number);
    g_ptr_array_unref(scheduler->points);
    coverage_index_free(scheduler->coverage_index);
    g_rand_free(scheduler->random);
    g_free(scheduler);
}

static bool is_favoured(const Scheduler *scheduler, ScheduledPoint *scheduled)
{
    const PointCoverage *point_coverage = scheduled->point_coverage;
    if (scheduled->reachable_at_favour == point_coverage->reachable)
        return scheduled->favoured;
    scheduled->reachable_at_favour = point_coverage->reachable;
    scheduled->favoured = false;
    for (unsigned i = 0; i < scheduler->favoured_blocks->len; i++)
        if (point_coverage->marks[g_array_index(scheduler->favoured_blocks, uint32_t, i)] &
            MARK_REACHABLE)
            scheduled->favoured = true;
    return scheduled->favoured;
}

/* The score is what the graph promises, which may depend on values that are not fuzzed, or take too
 * long to reach. The rate of gains is how well the point has kept that promise. */
static double weight_of(const ScheduledPoint *scheduled)
{
    return scheduled->score * (scheduled->recent_gains + 1) /
           (scheduled->recent_seconds + FIRST_GAIN_SECONDS);
}

static void update_shares(Scheduler *scheduler)
{
    const GPtrArray *points = scheduler->points;
    double weights = 0, favoured = 0;
    for (unsigned i = 0; i < points->len; i++)
        weights += weight_of(points->pdata[i]);
    for (unsigned i = 0; i < points->len; i++) {
        ScheduledPoint *scheduled = points->pdata[i];
        double even = 1.0 / points->len;
        double earned = weights > 0 ? weight_of(scheduled) / weights : even;
        scheduled->share = POINT_FLOOR * even + (1 - POINT_FLOOR) * earned;
        if (is_favoured(scheduler, scheduled))
            favoured += scheduled->share;
    }
    for (unsigned i = 0; favoured > 0 && i < points->len; i++) {
        ScheduledPoint *scheduled = points->pdata[i];
        double factor = 1 - FAVOURED_PART;
        if (scheduled->favoured)
            factor += FAVOURED_PART / favoured;
        scheduled->share *= factor;
    }
}

static void take_scores(Scheduler *scheduler, double now)
{
    double took = scoring_apply(scheduler->scoring, scheduler->coverage_index);
    g_clear_pointer(&scheduler->scoring, scoring_free);
    for (unsigned i = 0; i < scheduler->points->len; i++) {
        ScheduledPoint *scheduled = scheduler->points->pdata[i];
        const GPtrArray *seed_paths = scheduled->point_coverage->seed_paths;
        g_clear_pointer(&scheduled->cumulative, g_free);
        scheduled->score = 0;
        for (unsigned t = 0; t < seed_paths->len; t++)
            scheduled->score += ((const SeedPath *)seed_paths->pdata[t])->score;
    }
    update_shares(scheduler);
    scheduler->seconds_recomputing += took;
    scheduler->scored_at = now + took;
    scheduler->scoring_seconds = took;
}

static bool is_scoring_due(const Scheduler *scheduler, double now)
{
    uint64_t revisions = scheduler->coverage_index->revision - scheduler->scored_revision;
    double rest = revisions > scheduler->minor_revisions ? COOLDOWN_FACTOR : MINOR_COOLDOWN_FACTOR;
    return scheduler->mode == SCHEDULE_REACH && revisions &&
           now >= scheduler->scored_at + rest * scheduler->scoring_seconds;
}

static void recompute_if_due(Scheduler *scheduler, double now)
{
    if (!scheduler->scoring && is_scoring_due(scheduler, now)) {
        scheduler->scoring = scoring_start(scheduler->coverage_index, scheduler->favoured_blocks);
        scheduler->scored_revision = scheduler->coverage_index->revision;
        scheduler->minor_revisions = 0;
    }
    if (scheduler->scoring && scoring_is_done(scheduler->scoring))
        take_scores(scheduler, now);
}

void scheduler_add_point(Scheduler *scheduler, uint32_t point, uint32_t function, bool past_return,
                         const GArray *host_blocks, bool screened)
{
    scheduler_remove_point(scheduler, point);
    ScheduledPoint *scheduled = g_new0(ScheduledPoint, 1);
    scheduled->number = point;
    scheduled->point_coverage =
        coverage_index_add_point(scheduler->coverage_index, function, past_return, host_blocks);
    scheduled->seed_paths = g_hash_table_new(g_int64_hash, g_int64_equal);
    scheduled->screening = !screened;
    g_ptr_array_add(scheduler->points, scheduled);
    g_hash_table_insert(scheduler->by_number, GUINT_TO_POINTER(point), scheduled);
    update_shares(scheduler);
}

void scheduler_remove_point(Scheduler *scheduler, uint32_t point)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    if (!scheduled)
        return;
    coverage_index_remove_point(scheduler->coverage_index, scheduled->point_coverage);
    g_hash_table_remove(scheduler->by_number, GUINT_TO_POINTER(point));
    g_ptr_array_remove(scheduler->points, scheduled);
    update_shares(scheduler);
}

void scheduler_add_seed(Scheduler *scheduler, uint32_t point, int64_t id, GArray *blocks,
                        uint64_t nanoseconds, uint64_t draws)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    const SeedPath *known = scheduled ? g_hash_table_lookup(scheduled->seed_paths, &id) : NULL;
    if (known && known->blocks == blocks)
        return;
    if (known)
        draws = known->draws;
    scheduler_drop_seed(scheduler, point, id);
    if (!scheduled || !blocks || !blocks->len)
        return;
    uint32_t covered = scheduled->point_coverage->covered;
    SeedPath *seed_path = coverage_index_add_path(
        scheduler->coverage_index, scheduled->point_coverage, id, blocks, nanoseconds);
    seed_path->draws = draws;
    seed_path->has_gained = scheduled->point_coverage->covered > covered;
    g_hash_table_insert(scheduled->seed_paths, &seed_path->id, seed_path);
    g_clear_pointer(&scheduled->cumulative, g_free);
    if (seed_path->has_gained)
        scheduled->seconds_without_gain = 0;
    else
        scheduler->minor_revisions++;
}

/* Whether one of the blocks has none of the `wanted` marks. */
static bool has_unmarked(const Scheduler *scheduler, const GArray *blocks, const uint8_t *marks,
                         uint8_t wanted)
{
    for (unsigned i = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        if (block < scheduler->coverage_index->graph->n_blocks && !(marks[block] & wanted))
            return true;
    }
    return false;
}

static GArray *without_tests(const BlockGraph *graph, const GArray *blocks)
{
    GArray *others = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (unsigned i = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        if (block < graph->n_blocks && !graph->in_test[block])
            g_array_append_val(others, block);
    }
    return others;
}

void scheduler_count_gain(Scheduler *scheduler, uint32_t point, const GArray *blocks)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    g_autoptr(GArray) counted = without_tests(scheduler->coverage_index->graph, blocks);
    if (!scheduler_would_gain(scheduler, point, counted))
        return;
    bool is_new_to_all =
        has_unmarked(scheduler, counted, scheduler->coverage_index->marks, MARK_SEEDED);
    scheduled->recent_gains += is_new_to_all ? 1 : REPEATED_GAIN;
}

void scheduler_drop_seed(Scheduler *scheduler, uint32_t point, int64_t id)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    SeedPath *seed_path = scheduled ? g_hash_table_lookup(scheduled->seed_paths, &id) : NULL;
    if (!seed_path)
        return;
    g_hash_table_remove(scheduled->seed_paths, &id);
    coverage_index_remove_path(scheduler->coverage_index, scheduled->point_coverage, seed_path);
    g_clear_pointer(&scheduled->cumulative, g_free);
    scheduler->minor_revisions++;
}

void scheduler_add_indirect_calls(Scheduler *scheduler, const GArray *calls)
{
    coverage_index_add_calls(scheduler->coverage_index, calls);
}

void scheduler_favour(Scheduler *scheduler, const GArray *blocks)
{
    g_array_set_size(scheduler->favoured_blocks, 0);
    if (blocks)
        g_array_append_vals(scheduler->favoured_blocks, blocks->data, blocks->len);
    for (unsigned i = 0; i < scheduler->points->len; i++)
        ((ScheduledPoint *)scheduler->points->pdata[i])->reachable_at_favour = 0;
    update_shares(scheduler);
}

static double screening_left(const ScheduledPoint *scheduled)
{
    double left = SCREENING_SECONDS - scheduled->screened_seconds - scheduled->booked_seconds;
    return scheduled->screening ? left : 0;
}

/* Screening comes first, and in it the favoured points and then the least screened. Otherwise it
 * is the point whose share would pay off its debt first. */
static bool goes_before(const ScheduledPoint *a, const ScheduledPoint *b)
{
    double a_left = MAX(screening_left(a), 0), b_left = MAX(screening_left(b), 0);
    if (a_left > 0 && b_left > 0 && a->favoured != b->favoured)
        return a->favoured;
    if (a_left != b_left)
        return a_left > b_left;
    double a_wait = a->debt / a->share, b_wait = b->debt / b->share;
    if (a_wait != b_wait)
        return a_wait < b_wait;
    return a->share > b->share;
}

/* No point saves up credit, so one that was paused does not take over when it is resumed. */
static void pay_debts(Scheduler *scheduler, double seconds)
{
    for (unsigned i = 0; i < scheduler->points->len; i++) {
        ScheduledPoint *scheduled = scheduler->points->pdata[i];
        scheduled->debt = MAX(0, scheduled->debt - seconds * scheduled->share);
    }
}

static Turn book_turn(Scheduler *scheduler, ScheduledPoint *scheduled, bool cold)
{
    Turn turn = {scheduled->number, cold ? COLD_TURN : WARM_TURN, screening_left(scheduled) > 0};
    if (turn.screening) {
        turn.seconds = cold ? MAX(screening_left(scheduled), SCREENING_TURN) : SCREENING_TURN;
        scheduled->booked_seconds += turn.seconds;
    } else {
        pay_debts(scheduler, scheduled->debt / scheduled->share);
        scheduled->debt += turn.seconds;
    }
    return turn;
}

bool scheduler_next_turn(Scheduler *scheduler, double now, ReadinessProbe probe, void *data,
                         Turn *turn)
{
    recompute_if_due(scheduler, now);
    update_shares(scheduler);
    ScheduledPoint *best = NULL;
    Readiness best_readiness = READINESS_NONE;
    for (unsigned i = 0; i < scheduler->points->len; i++) {
        ScheduledPoint *scheduled = scheduler->points->pdata[i];
        if (best && !goes_before(scheduled, best))
            continue;
        Readiness readiness = probe(scheduled->number, data);
        if (readiness != READINESS_NONE) {
            best = scheduled;
            best_readiness = readiness;
        }
    }
    if (best)
        *turn = book_turn(scheduler, best, best_readiness == READINESS_COLD);
    return best != NULL;
}

void scheduler_charge(Scheduler *scheduler, const Turn *turn, double seconds, uint64_t execs)
{
    /* Sums of tenths of a second fall short of the whole by a rounding error. */
    const double slack = 1e-6;
    ScheduledPoint *scheduled = find_point(scheduler, turn->point);
    if (!scheduled)
        return;
    scheduled->seconds_without_gain += seconds;
    double fading = exp(-seconds / MEMORY_SECONDS);
    scheduled->recent_gains *= fading;
    scheduled->recent_seconds = scheduled->recent_seconds * fading + MEMORY_SECONDS * (1 - fading);
    if (turn->screening)
        scheduled->booked_seconds = MAX(0, scheduled->booked_seconds - turn->seconds);
    else
        scheduled->debt = MAX(0, scheduled->debt + seconds - turn->seconds);
    /* A turn that overran has mostly waited for its host to start. */
    scheduled->screened_seconds += MIN(seconds, 2 * turn->seconds);
    scheduled->screened_execs += execs;
    if (scheduled->screened_seconds + slack >= SCREENING_SECONDS ||
        scheduled->screened_execs >= SCREENING_EXECS)
        scheduled->screening = false;
}

static unsigned draw_by_weight(Scheduler *scheduler, ScheduledPoint *scheduled)
{
    const GPtrArray *seed_paths = scheduled->point_coverage->seed_paths;
    if (++scheduled->draws > MAX(seed_paths->len / SEEDS_A_STALE_DRAW, STALE_DRAWS_MIN))
        g_clear_pointer(&scheduled->cumulative, g_free);
    if (!scheduled->cumulative) {
        scheduled->draws = 0;
        scheduled->cumulative = weights_chances(seed_paths);
        for (unsigned i = 1; i < seed_paths->len; i++)
            scheduled->cumulative[i] += scheduled->cumulative[i - 1];
    }
    double random = g_rand_double(scheduler->random);
    unsigned low = 0, high = seed_paths->len - 1;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (random < scheduled->cumulative[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool scheduler_draw_seed(Scheduler *scheduler, double now, uint32_t point, int64_t *id)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    if (scheduler->mode == SCHEDULE_AFL || !scheduled ||
        !scheduled->point_coverage->seed_paths->len)
        return false;
    recompute_if_due(scheduler, now);
    const GPtrArray *seed_paths = scheduled->point_coverage->seed_paths;
    unsigned index = scheduler->mode == SCHEDULE_REACH
                         ? draw_by_weight(scheduler, scheduled)
                         : (unsigned)g_rand_int_range(scheduler->random, 0, (int)seed_paths->len);
    SeedPath *seed_path = seed_paths->pdata[index];
    seed_path->draws++;
    *id = seed_path->id;
    return true;
}

double scheduler_share(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled ? scheduled->share : 0;
}

bool scheduler_is_screening(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled && scheduled->screening;
}

void scheduler_screen(Scheduler *scheduler, uint32_t point)
{
    ScheduledPoint *scheduled = find_point(scheduler, point);
    if (!scheduled || scheduled->screening)
        return;
    scheduled->screening = true;
    scheduled->screened_seconds = 0;
    scheduled->screened_execs = 0;
}

uint32_t scheduler_blocks_covered(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled ? scheduled->point_coverage->covered : 0;
}

bool scheduler_would_gain(const Scheduler *scheduler, uint32_t point, const GArray *blocks)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled && has_unmarked(scheduler, blocks, scheduled->point_coverage->marks,
                                     MARK_HOST | MARK_SEEDED);
}

const uint8_t *scheduler_marks(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled ? scheduled->point_coverage->marks : NULL;
}

double scheduler_seconds_without_gain(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled ? scheduled->seconds_without_gain : 0;
}

uint32_t scheduler_blocks_reachable(const Scheduler *scheduler, uint32_t point)
{
    const ScheduledPoint *scheduled = find_point(scheduler, point);
    return scheduled ? scheduled->point_coverage->reachable : 0;
}

uint32_t scheduler_total_covered(const Scheduler *scheduler)
{
    return scheduler->coverage_index->covered;
}

const uint8_t *scheduler_total_marks(const Scheduler *scheduler)
{
    return scheduler->coverage_index->marks;
}

double scheduler_seconds_recomputing(const Scheduler *scheduler)
{
    return scheduler->seconds_recomputing;
}
