#include "core/reach/weights.h"

#include <string.h>

/* The merit of a seed with nothing within reach: bugs hide in covered code too. */
#define SEED_FLOOR 0.2

/* The part of a seed's merit that its nearness decides, where any seed of the point has some. */
#define NEARNESS_PART 0.75

/* Until it is scored, for a seed that was the first to cover a block. Others get the mean, 1. */
#define GAIN_MERIT 6.0

/* A seed's merit is halved after this many draws, since the first ones find most. So it is if the
 * seed takes this long, since it then gets few mutants from a draw. */
#define DRAWS_TO_HALVE 6.0
#define NANOSECONDS_TO_HALVE 1e6

/* A block's counts by depth. Its depths lie close together, so they are kept as one range. */
typedef struct {
    uint32_t start; /* in Rarity.counts */
    uint32_t least_depth;
    uint32_t n_depths;
} DepthCounts;

struct Rarity {
    DepthCounts *ranges; /* by block */
    GArray *counts;
};

static uint32_t *range_counts(const Rarity *rarity, const DepthCounts *range)
{
    return &g_array_index(rarity->counts, uint32_t, range->start);
}

/* Moves the range to the end of the pool, with room to spare on both sides. */
static void widen_range(Rarity *rarity, DepthCounts *range, uint32_t depth)
{
    DepthCounts old = *range;
    uint32_t least = depth, end = depth + 1;
    if (old.n_depths) {
        least = MIN(old.least_depth, least);
        end = MAX(old.least_depth + old.n_depths, end);
    }
    uint32_t spare = old.n_depths / 2 + 2;
    least -= MIN(least - 1, spare);
    *range = (DepthCounts){rarity->counts->len, least, end + spare - least};
    g_array_set_size(rarity->counts, range->start + range->n_depths);
    if (old.n_depths)
        memcpy(range_counts(rarity, range) + (old.least_depth - least), range_counts(rarity, &old),
               old.n_depths * sizeof(uint32_t));
}

static void count_visit(Rarity *rarity, const SweepVisit *visit)
{
    DepthCounts *range = &rarity->ranges[visit->block];
    if (visit->depth - range->least_depth >= range->n_depths)
        widen_range(rarity, range, visit->depth);
    range_counts(rarity, range)[visit->depth - range->least_depth] +=
        __builtin_popcountll(visit->lanes);
}

static unsigned batch_size(const GPtrArray *seed_paths, unsigned first)
{
    return MIN(LANE_COUNT, seed_paths->len - first);
}

static const SweepVisit *sweep_batch(Sweep *sweep, const GPtrArray *seed_paths, unsigned first,
                                     size_t *count)
{
    for (unsigned lane = 0; lane < batch_size(seed_paths, first); lane++) {
        const SeedPath *seed_path = seed_paths->pdata[first + lane];
        sweep_start_beyond(sweep, lane, seed_path->path);
    }
    return sweep_run_outside_tests(sweep, count);
}

Rarity *rarity_new(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *seed_paths)
{
    Rarity *rarity = g_new(Rarity, 1);
    rarity->ranges = g_new0(DepthCounts, graph->n_blocks);
    rarity->counts = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autoptr(Sweep) sweep = sweep_new(graph, marks);
    for (unsigned first = 0; first < seed_paths->len; first += LANE_COUNT) {
        size_t count;
        const SweepVisit *visits = sweep_batch(sweep, seed_paths, first, &count);
        for (size_t i = 0; i < count; i++)
            count_visit(rarity, &visits[i]);
    }
    return rarity;
}

void rarity_free(Rarity *rarity)
{
    if (!rarity)
        return;
    g_array_unref(rarity->counts);
    g_free(rarity->ranges);
    g_free(rarity);
}

uint32_t rarity_count(const Rarity *rarity, uint32_t block, uint32_t depth)
{
    const DepthCounts *range = &rarity->ranges[block];
    uint32_t offset = depth - range->least_depth;
    if (offset >= range->n_depths)
        return 0;
    return range_counts(rarity, range)[offset];
}

/* The n seed paths that have a block at one depth each get 1 / (depth * n), so n cancels out. */
double rarity_block_weight(const Rarity *rarity, uint32_t block)
{
    const DepthCounts *range = &rarity->ranges[block];
    double weight = 0;
    for (uint32_t i = 0; i < range->n_depths; i++)
        if (range_counts(rarity, range)[i])
            weight += 1.0 / (range->least_depth + i);
    return weight;
}

static void score_batch(Sweep *sweep, const Rarity *rarity, const GPtrArray *seed_paths,
                        unsigned first)
{
    Tally tally = {0};
    uint32_t nearest[LANE_COUNT] = {0};
    Lanes arrived = 0;
    size_t count;
    const SweepVisit *visits = sweep_batch(sweep, seed_paths, first, &count);
    for (size_t i = 0; i < count; i++) {
        SweepVisit visit = visits[i];
        double sharers = rarity_count(rarity, visit.block, visit.depth);
        tally_add(&tally, visit.lanes, 1 / (visit.depth * sharers));
        for (Lanes fresh = visit.lanes & ~arrived; fresh; fresh &= fresh - 1)
            nearest[__builtin_ctzll(fresh)] = visit.depth;
        arrived |= visit.lanes;
    }
    for (unsigned lane = 0; lane < batch_size(seed_paths, first); lane++) {
        SeedPath *seed_path = seed_paths->pdata[first + lane];
        TallySum sum = tally_read(&tally, lane);
        seed_path->scored = true;
        seed_path->reachable = sum.count;
        seed_path->nearest = nearest[lane];
        seed_path->score = sum.amount;
    }
}

/* Searching twice keeps the memory linear: all batches' visits together would not be. */
Rarity *weights_score(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *seed_paths)
{
    Rarity *rarity = rarity_new(graph, marks, seed_paths);
    g_autoptr(Sweep) sweep = sweep_new(graph, marks);
    for (unsigned first = 0; first < seed_paths->len; first += LANE_COUNT)
        score_batch(sweep, rarity, seed_paths, first);
    return rarity;
}

static double mean_score(const GPtrArray *seed_paths)
{
    double sum = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < seed_paths->len; i++) {
        const SeedPath *seed_path = seed_paths->pdata[i];
        if (seed_path->scored) {
            sum += seed_path->score;
            count++;
        }
    }
    if (!count)
        return 0;
    return sum / count;
}

static double mean_nearness(const GPtrArray *seed_paths)
{
    double mean = 0;
    for (unsigned i = 0; i < seed_paths->len; i++)
        mean += ((const SeedPath *)seed_paths->pdata[i])->nearness / seed_paths->len;
    return mean;
}

static double handicap(const SeedPath *seed_path)
{
    double slowness = 1 + (double)seed_path->nanoseconds / NANOSECONDS_TO_HALVE;
    return slowness * (1 + (double)seed_path->draws / DRAWS_TO_HALVE);
}

/* A large library has more seeds than a minute has draws, most of them for a count alone. In plain
 * proportion to merit those would get most of the time, so the chances go by its square. */
double *weights_chances(const GPtrArray *seed_paths)
{
    double *chances = g_new(double, seed_paths->len);
    double mean = mean_score(seed_paths), total = 0;
    double nearness = mean_nearness(seed_paths);
    for (unsigned i = 0; i < seed_paths->len; i++) {
        const SeedPath *seed_path = seed_paths->pdata[i];
        double merit = seed_path->has_gained && !seed_path->scored ? GAIN_MERIT : 1;
        if (seed_path->scored && mean > 0)
            merit = seed_path->score / mean;
        if (seed_path->scored && nearness > 0)
            merit = (1 - NEARNESS_PART) * merit + NEARNESS_PART * seed_path->nearness / nearness;
        merit = (SEED_FLOOR + (1 - SEED_FLOOR) * merit) / handicap(seed_path);
        chances[i] = merit * merit;
        total += chances[i];
    }
    for (unsigned i = 0; i < seed_paths->len; i++)
        chances[i] /= total;
    return chances;
}
