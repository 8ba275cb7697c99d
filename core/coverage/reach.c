#include "core/coverage/reach.h"

#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/syntax.h"
#include "core/coverage/internal.h"
#include "core/coverage/known.h"
#include "core/coverage/lines.h"

#include <string.h>

void known_point_free(void *data)
{
    KnownPoint *point = data;
    g_ptr_array_unref(point->seeds);
    g_array_unref(point->host_blocks);
    g_free(point->name);
    g_free(point);
}

Reach *reach_new_for_program(const Program *program, const GArray *host_blocks,
                             const GArray *indirect_calls)
{
    Reach *reach = g_new0(Reach, 1);
    reach->coverage_index = coverage_index_new(program, host_blocks, indirect_calls);
    reach->points = g_ptr_array_new_with_free_func(known_point_free);
    reach->seeds = g_hash_table_new(g_int64_hash, g_int64_equal);
    reach->bypasses = bypasses_new();
    return reach;
}

Reach *reach_new(Target *target)
{
    const Survey *survey = target_survey(target);
    Reach *reach = reach_new_for_program(target_program(target), survey_blocks(survey),
                                         survey_indirect_calls(survey));
    reach->target = target_ref(target);
    return reach;
}

void reach_free(Reach *reach)
{
    if (!reach)
        return;
    rarity_free(reach->rarity);
    g_clear_pointer(&reach->source_lines, g_array_unref);
    g_clear_pointer(&reach->checksum_rows, g_array_unref);
    g_array_unref(reach->bypasses);
    g_hash_table_unref(reach->seeds);
    g_ptr_array_unref(reach->points);
    coverage_index_free(reach->coverage_index);
    g_clear_pointer(&reach->target, target_unref);
    g_free(reach);
}

gboolean known_point_has_name(const void *point, const void *name)
{
    return strcmp(((const KnownPoint *)point)->name, name) == 0;
}

KnownPoint *known_point_find(const Reach *reach, const char *name)
{
    unsigned index;
    bool found =
        g_ptr_array_find_with_equal_func(reach->points, name, known_point_has_name, &index);
    if (!found)
        return NULL;
    return reach->points->pdata[index];
}

uint64_t reach_revision(const Reach *reach)
{
    return reach->coverage_index->revision + reach->bypass_revision;
}

const Program *reach_program(const Reach *reach)
{
    return reach->coverage_index->graph->program;
}

uint32_t reach_point_count(const Reach *reach)
{
    return reach->points->len;
}

const char *reach_point_name(const Reach *reach, uint32_t index)
{
    return ((const KnownPoint *)reach->points->pdata[index])->name;
}

const char *reach_find_point(const Reach *reach, const char *name, GError **error)
{
    const KnownPoint *exact = known_point_find(reach, name);
    if (exact)
        return exact->name;
    const Function *function = program_find(reach_program(reach), name, NULL);
    g_autofree const char **names = g_new0(const char *, reach->points->len + 1);
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *point = reach->points->pdata[i];
        if (function && point->function == function->index)
            return point->name;
        names[i] = point->name;
    }
    g_autofree char *hint = spelling_hint(name, names);
    g_autofree char *word = syntax_shell_word(name);
    if (function)
        error_set(error, VIVO_ERROR_USAGE, "%s is not a point; make it one with `vivo tag %s`",
                  name, word);
    else
        error_set(error, VIVO_ERROR_USAGE, "no point \"%s\" in this build%s", name,
                  *hint ? hint : "; `vivo status` lists the points");
    return NULL;
}

bool reach_has_run(const Reach *reach, const char *point)
{
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *known = reach->points->pdata[i];
        if ((!point || known_point_has_name(known, point)) && known->point_coverage->covered)
            return true;
    }
    return false;
}

uint32_t reach_untraced_count(const Reach *reach, const char *point)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *known = reach->points->pdata[i];
        if (point && !known_point_has_name(known, point))
            continue;
        for (unsigned j = 0; j < known->seeds->len; j++) {
            const KnownSeed *seed = known->seeds->pdata[j];
            count += !seed->seed_path && !seed->is_culled;
        }
    }
    return count;
}

const GArray *reach_indirect_calls(const Reach *reach)
{
    return reach->coverage_index->graph->indirect_calls;
}

static void score_seeds(Reach *reach)
{
    if (reach->scored_revision == reach->coverage_index->revision)
        return;
    rarity_free(reach->rarity);
    reach->rarity = coverage_index_score(reach->coverage_index);
    reach->scored_revision = reach->coverage_index->revision;
}

static int compare_weights(const void *left, const void *right)
{
    const SeedWeight *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void add_weight(GArray *weights, const KnownSeed *seed, double chance)
{
    SeedWeight weight = {seed->id,
                         seed->origin,
                         seed->blocks,
                         seed->nanoseconds,
                         seed->draws,
                         .weight = chance,
                         .is_culled = seed->is_culled};
    if (seed->seed_path) {
        weight.reachable = seed->seed_path->reachable;
        weight.nearest = seed->seed_path->nearest;
        weight.score = seed->seed_path->score;
    }
    g_array_append_val(weights, weight);
}

GArray *reach_seeds(Reach *reach, const char *point)
{
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(SeedWeight));
    const KnownPoint *known = known_point_find(reach, point);
    if (!known)
        return weights;
    score_seeds(reach);
    for (unsigned i = 0; i < known->seeds->len; i++) {
        const KnownSeed *seed = known->seeds->pdata[i];
        if (seed->seed_path)
            seed->seed_path->draws = seed->draws;
    }
    const GPtrArray *seed_paths = known->point_coverage->seed_paths;
    g_autofree double *chances = weights_chances(seed_paths);
    for (unsigned i = 0; i < seed_paths->len; i++) {
        const SeedPath *seed_path = seed_paths->pdata[i];
        const KnownSeed *seed = g_hash_table_lookup(reach->seeds, &seed_path->id);
        if (seed)
            add_weight(weights, seed, chances[i]);
    }
    for (unsigned i = 0; i < known->seeds->len; i++)
        if (!((const KnownSeed *)known->seeds->pdata[i])->seed_path)
            add_weight(weights, known->seeds->pdata[i], 0);
    g_array_sort(weights, compare_weights);
    return weights;
}

static int compare_goals(const void *left, const void *right)
{
    const SeedGoal *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->block > b->block) - (a->block < b->block);
}

GArray *reach_seed_goals(Reach *reach, int64_t seed)
{
    GArray *goals = g_array_new(FALSE, FALSE, sizeof(SeedGoal));
    const KnownSeed *known = g_hash_table_lookup(reach->seeds, &seed);
    if (!known || !known->seed_path)
        return goals;
    score_seeds(reach);
    g_autoptr(Sweep) sweep = sweep_new(reach->coverage_index->graph, reach->coverage_index->marks);
    sweep_start_beyond(sweep, 0, known->seed_path->path);
    size_t count;
    const SweepVisit *visits = sweep_run_outside_tests(sweep, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t block = visits[i].block, depth = visits[i].depth;
        uint32_t sharers = rarity_count(reach->rarity, block, depth);
        SeedGoal goal = {block, depth, sharers, 1 / ((double)depth * sharers)};
        g_array_append_val(goals, goal);
    }
    g_array_sort(goals, compare_goals);
    return goals;
}

const CoverageIndex *reach_coverage_index(const Reach *reach)
{
    return reach->coverage_index;
}

const PointCoverage *reach_point_coverage(const Reach *reach, const char *point)
{
    const KnownPoint *known = known_point_find(reach, point);
    if (!known)
        return NULL;
    return known->point_coverage;
}

const GArray *reach_seed_blocks(const Reach *reach, int64_t seed,
                                const PointCoverage **point_coverage)
{
    const KnownSeed *known = g_hash_table_lookup(reach->seeds, &seed);
    if (!known)
        return NULL;
    *point_coverage = known->point->point_coverage;
    return known->blocks;
}

const char *reach_seed_point(const Reach *reach, int64_t seed)
{
    const KnownSeed *known = g_hash_table_lookup(reach->seeds, &seed);
    return known ? known->point->name : NULL;
}

const GArray *reach_source_lines(Reach *reach)
{
    if (!reach->source_lines)
        reach->source_lines = source_lines_list(reach_program(reach), NULL);
    return reach->source_lines;
}
