#include "core/reach/nearness.h"

/* The arcs into each block, laid out as BlockGraph's are. Their `to` is where they come from. */
typedef struct {
    uint32_t *first;
    Arc *arcs;
} Predecessors;

static Predecessors find_predecessors(const BlockGraph *graph)
{
    uint32_t n_arcs = graph->first[graph->n_blocks];
    Predecessors found = {g_new0(uint32_t, graph->n_blocks + 1), g_new(Arc, n_arcs + 1)};
    for (uint32_t i = 0; i < n_arcs; i++)
        found.first[graph->arcs[i].to]++;
    for (uint32_t block = 1; block <= graph->n_blocks; block++)
        found.first[block] += found.first[block - 1];
    for (uint32_t block = 0; block < graph->n_blocks; block++) {
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++)
            found.arcs[--found.first[graph->arcs[i].to]] = (Arc){block, graph->arcs[i].conditional};
    }
    return found;
}

/* By block: 1 more than the fewest conditionals between it and an uncovered wanted block, with only
 * uncovered blocks in between; 0 if there is no such way. */
static uint32_t *measure_depths(const BlockGraph *graph, const uint8_t *marks, const GArray *wanted)
{
    uint32_t *depths = g_new0(uint32_t, graph->n_blocks);
    GQueue queue = G_QUEUE_INIT;
    for (guint i = 0; i < wanted->len; i++) {
        uint32_t block = g_array_index(wanted, uint32_t, i);
        if (marks[block] & MARK_SEEDED)
            continue;
        depths[block] = 1;
        g_queue_push_tail(&queue, GUINT_TO_POINTER(block));
    }
    Predecessors before = find_predecessors(graph);
    while (queue.length) {
        uint32_t block = GPOINTER_TO_UINT(g_queue_pop_head(&queue));
        for (uint32_t i = before.first[block]; i < before.first[block + 1]; i++) {
            uint32_t from = before.arcs[i].to;
            uint32_t depth = depths[block] + before.arcs[i].conditional;
            if (depths[from] && depths[from] <= depth)
                continue;
            depths[from] = depth;
            if (!(marks[from] & MARK_SEEDED))
                g_queue_push_tail(&queue, GUINT_TO_POINTER(from));
        }
    }
    g_free(before.first);
    g_free(before.arcs);
    return depths;
}

/* By block, how many of the seeds run it. */
static uint32_t *count_seeds(const BlockGraph *graph, const GPtrArray *seed_paths)
{
    uint32_t *counts = g_new0(uint32_t, graph->n_blocks);
    for (guint i = 0; i < seed_paths->len; i++) {
        const GArray *path = ((const SeedPath *)seed_paths->pdata[i])->path;
        for (guint j = 0; j < path->len; j++)
            counts[g_array_index(path, uint32_t, j)]++;
    }
    return counts;
}

static void value_covered(const GArray *wanted, const uint32_t *counts, double *values)
{
    unsigned covered = 0;
    for (guint i = 0; i < wanted->len; i++)
        covered += counts[g_array_index(wanted, uint32_t, i)] > 0;
    for (guint i = 0; i < wanted->len; i++) {
        uint32_t block = g_array_index(wanted, uint32_t, i);
        if (counts[block])
            values[block] += 1.0 / covered;
    }
}

static double value_at(uint32_t depth)
{
    return 1 / ((double)depth * depth);
}

static void value_approaches(uint32_t n_blocks, const uint32_t *depths, const uint32_t *counts,
                             double *values)
{
    double total = 0;
    for (uint32_t block = 0; block < n_blocks; block++) {
        if (depths[block] && counts[block])
            total += value_at(depths[block]);
    }
    for (uint32_t block = 0; total > 0 && block < n_blocks; block++) {
        if (depths[block] && counts[block])
            values[block] += value_at(depths[block]) / total;
    }
}

void nearness_score(const BlockGraph *graph, const uint8_t *marks, const GArray *wanted,
                    const GPtrArray *seed_paths)
{
    g_autofree uint32_t *counts = count_seeds(graph, seed_paths);
    g_autofree uint32_t *depths = measure_depths(graph, marks, wanted);
    g_autofree double *values = g_new0(double, graph->n_blocks);
    value_covered(wanted, counts, values);
    value_approaches(graph->n_blocks, depths, counts, values);
    for (guint i = 0; i < seed_paths->len; i++) {
        SeedPath *seed_path = seed_paths->pdata[i];
        seed_path->nearness = 0;
        for (guint j = 0; j < seed_path->path->len; j++) {
            uint32_t block = g_array_index(seed_path->path, uint32_t, j);
            if (values[block] > 0)
                seed_path->nearness += values[block] / counts[block];
        }
    }
}
