/* Times the computations of core/reach on random programs, in processor time. It fails if one
 * misses its target. */
#include "core/reach/closure.h"
#include "core/reach/coverage_index.h"
#include "tests/support/maze.h"

#include <stdio.h>
#include <time.h>

#define BLOCKS_A_FUNCTION 20
#define DISTINCT_PATHS 1000 /* more seeds than this repeat them, to spare memory */
#define REPEATS 3
#define TARGET_MS 100.0
#define TOLERANCE 1.25 /* for noise, and for data that no longer fit in a cache */

typedef struct {
    double milliseconds; /* the median */
    double work;         /* the blocks that one search for each seed would go through */
} Timing;

static double milliseconds_since(clock_t start)
{
    return 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static Timing time_scoring(unsigned n_blocks, unsigned n_seeds, unsigned path_length)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Program) program =
        maze_random(random, n_blocks / BLOCKS_A_FUNCTION, BLOCKS_A_FUNCTION);
    g_autoptr(CoverageIndex) coverage_index = coverage_index_new(program, NULL, NULL);
    PointCoverage *point = coverage_index_add_point(coverage_index, 0, false, NULL);
    for (unsigned i = 0; i < n_seeds; i++) {
        const SeedPath *like =
            i < DISTINCT_PATHS ? NULL : point->seed_paths->pdata[i % DISTINCT_PATHS];
        g_autoptr(GArray) blocks =
            like ? g_array_ref(like->path) : maze_walk(random, program, 0, path_length);
        coverage_index_add_path(coverage_index, point, i, blocks, 0);
    }
    double times[REPEATS], covered = 0, reachable = 0;
    for (int i = 0; i < REPEATS; i++) {
        clock_t start = clock();
        rarity_free(coverage_index_score(coverage_index));
        times[i] = milliseconds_since(start);
    }
    qsort(times, REPEATS, sizeof *times, compare_times);
    for (unsigned i = 0; i < n_seeds; i++) {
        const SeedPath *seed_path = point->seed_paths->pdata[i];
        covered += seed_path->path->len;
        reachable += seed_path->reachable;
    }
    printf("weights, %u blocks (%u covered), %u seeds (each runs %.0f, reaches %.0f): %.1f ms\n",
           program_n_blocks(program), point->covered, n_seeds, covered / n_seeds,
           reachable / n_seeds, times[REPEATS / 2]);
    return (Timing){times[REPEATS / 2], covered + reachable};
}

static void time_closures(unsigned n_functions)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Program) program = maze_random(random, n_functions, BLOCKS_A_FUNCTION);
    clock_t start = clock();
    g_autofree ClosureSize *sizes = closure_sizes(program, NULL);
    printf("closures of %u functions (the first has %u): %.1f ms\n", n_functions,
           sizes[0].functions, milliseconds_since(start));
}

/* The same shape at both sizes: each seed runs this part of the program. */
static bool time_both_sizes(double part)
{
    Timing small = time_scoring(20000, 1000, (unsigned)(20000 * part));
    Timing large = time_scoring(200000, 10000, (unsigned)(200000 * part));
    double slower = large.milliseconds / small.milliseconds, more = large.work / small.work;
    printf("  %.0f times the work takes %.0f times as long\n", more, slower);
    if (small.milliseconds >= TARGET_MS)
        printf("  missed: under %.0f ms at 20,000 blocks\n", TARGET_MS);
    if (slower > more * TOLERANCE)
        puts("  missed: time that grows no faster than the work");
    return small.milliseconds < TARGET_MS && slower <= more * TOLERANCE;
}

int main(void)
{
    bool early = time_both_sizes(0.01), late = time_both_sizes(0.15);
    time_closures(20000);
    return !(early && late);
}
