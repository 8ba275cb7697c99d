#include "core/schedule/scoring.h"

#include <time.h>

#include "core/reach/nearness.h"

/* Seeds times blocks. This many take some 10 ms. */
#define WORK_WITHOUT_THREAD 4000000

struct Scoring {
    BlockGraph graph; /* its arcs are a copy; it borrows what never changes */
    uint8_t *marks;
    GArray *wanted;
    GPtrArray *seed_paths;
    GThread *thread; /* or NULL */
    double seconds;
    int is_done; /* atomic */
};

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *score(void *data)
{
    Scoring *scoring = data;
    double started = thread_seconds();
    rarity_free(weights_score(&scoring->graph, scoring->marks, scoring->seed_paths));
    if (scoring->wanted->len)
        nearness_score(&scoring->graph, scoring->marks, scoring->wanted, scoring->seed_paths);
    scoring->seconds = thread_seconds() - started;
    g_atomic_int_set(&scoring->is_done, true);
    return NULL;
}

static BlockGraph copy_arcs(const BlockGraph *graph)
{
    return (BlockGraph){
        .program = graph->program,
        .n_blocks = graph->n_blocks,
        .in_test = graph->in_test,
        .first = g_memdup2(graph->first, (graph->n_blocks + 1) * sizeof *graph->first),
        .arcs = g_memdup2(graph->arcs, graph->first[graph->n_blocks] * sizeof *graph->arcs),
    };
}

static void free_copy(void *data)
{
    SeedPath *copy = data;
    g_array_unref(copy->path);
    g_free(copy);
}

static GPtrArray *copy_seed_paths(const CoverageIndex *index)
{
    g_autoptr(GPtrArray) originals = coverage_index_paths(index);
    GPtrArray *copies = g_ptr_array_new_full(originals->len, free_copy);
    for (unsigned i = 0; i < originals->len; i++) {
        const SeedPath *original = originals->pdata[i];
        SeedPath copy = {.id = original->id, .path = g_array_ref(original->path)};
        g_ptr_array_add(copies, g_memdup2(&copy, sizeof copy));
    }
    return copies;
}

Scoring *scoring_start(const CoverageIndex *index, const GArray *wanted)
{
    Scoring *scoring = g_new(Scoring, 1);
    *scoring = (Scoring){
        .graph = copy_arcs(index->graph),
        .marks = g_memdup2(index->marks, index->graph->n_blocks),
        .wanted = g_array_copy((GArray *)wanted),
        .seed_paths = copy_seed_paths(index),
    };
    if ((uint64_t)scoring->seed_paths->len * index->graph->n_blocks > WORK_WITHOUT_THREAD)
        scoring->thread = g_thread_new("scoring", score, scoring);
    else
        score(scoring);
    return scoring;
}

void scoring_free(Scoring *scoring)
{
    if (!scoring)
        return;
    if (scoring->thread)
        g_thread_join(scoring->thread);
    g_ptr_array_unref(scoring->seed_paths);
    g_array_unref(scoring->wanted);
    g_free(scoring->marks);
    g_free(scoring->graph.arcs);
    g_free(scoring->graph.first);
    g_free(scoring);
}

bool scoring_is_done(const Scoring *scoring)
{
    return g_atomic_int_get(&scoring->is_done);
}

double scoring_apply(const Scoring *scoring, CoverageIndex *index)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < scoring->seed_paths->len; i++) {
        SeedPath *copy = scoring->seed_paths->pdata[i];
        g_hash_table_insert(by_id, &copy->id, copy);
    }
    g_autoptr(GPtrArray) seed_paths = coverage_index_paths(index);
    for (unsigned i = 0; i < seed_paths->len; i++) {
        SeedPath *seed_path = seed_paths->pdata[i];
        const SeedPath *copy = g_hash_table_lookup(by_id, &seed_path->id);
        if (!copy)
            continue;
        seed_path->scored = true;
        seed_path->reachable = copy->reachable;
        seed_path->nearest = copy->nearest;
        seed_path->score = copy->score;
        seed_path->nearness = copy->nearness;
    }
    return scoring->seconds;
}
