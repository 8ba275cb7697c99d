#include "core/coverage/values_seen.h"

#include <string.h>

#include "core/args/lang/values.h"
#include "core/coverage/bypassed.h"
#include "core/coverage/values_format.h"
#include "core/engine/runner.h"
#include "core/program/conditions.h"
#include "core/store/corpus.h"

#define SEEDS_A_QUERY 24
#define CALLS_MAX 3
#define CALLEE_BLOCKS_MAX 32

/* For one point, once its host is up. */
#define RUNNING_US ((int64_t)2 * G_USEC_PER_SEC)

typedef struct {
    const ValuesQuery *query;
    const Block *block;
    const ModelCondition *condition;
    EdgeKind side; /* the condition's outcome that no seed has */
    uint32_t site;
    GHashTable *observations; /* a set of GBytes, each an Observation */
    unsigned n_seeds;
} Watch;

static void clear_query(void *data)
{
    ValuesQuery *query = data;
    g_free(query->point);
    g_array_unref(query->seeds);
}

GArray *values_queries_new(void)
{
    GArray *queries = g_array_new(false, false, sizeof(ValuesQuery));
    g_array_set_clear_func(queries, clear_query);
    return queries;
}

/* Seeds of all ages are taken, and always the first. */
void values_queries_add(GArray *queries, const Blocker *blocker)
{
    if (blocker->sides->len == 0)
        return;
    ValuesQuery query = {blocker->block, g_array_index(blocker->sides, const Edge *, 0)->kind,
                         g_strdup(blocker->point), g_array_new(false, false, sizeof(int64_t))};
    size_t all = blocker->seeds->len, count = MIN(all, SEEDS_A_QUERY);
    for (size_t i = 0; i < count; i++)
        g_array_append_val(query.seeds, g_array_index(blocker->seeds, int64_t, i * all / count));
    g_array_append_val(queries, query);
}

/* For `if (has_magic(header))`, the comparison that the callee returns says more than its 0. */
static const Block *find_returned_comparison(const Program *program, uint32_t block)
{
    g_autoptr(GArray) origins = program_origins(program, block, USE_TESTED);
    const Origin *origin = origins->len == 1 ? &g_array_index(origins, Origin, 0) : NULL;
    if (!origin || origin->kind != FROM_CALL || origin->is_changed ||
        origin->call->callee == PROGRAM_NONE)
        return NULL;
    const Function *callee = program_function(program, origin->call->callee);
    for (uint32_t i = 0; i < MIN(callee->n_blocks, CALLEE_BLOCKS_MAX); i++) {
        const Block *inner = program_block(program, callee->first_block + i);
        const ModelCondition *condition = program_condition(program, inner->index);
        if (condition && inner->end != BLOCK_BRANCHES && condition->flags & CONDITION_IS_OBSERVABLE)
            return inner;
    }
    return NULL;
}

static Watch watch_for(const Program *program, const ValuesQuery *query)
{
    Watch watch = {query, program_block(program, query->block),
                   program_condition(program, query->block), .side = query->side};
    const Block *inner = NULL;
    if (watch.condition && !(watch.condition->flags & CONDITION_IS_OBSERVABLE))
        inner = find_returned_comparison(program, query->block);
    if (inner) {
        watch.side = condition_side_for(watch.condition, 1) == query->side ? EDGE_TRUE : EDGE_FALSE;
        watch.block = inner;
        watch.condition = program_condition(program, inner->index);
    }
    const Function *function = program_function(program, watch.block->function);
    watch.site = observed_site(function->id, watch.block->index - function->first_block);
    watch.observations =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return watch;
}

static void clear_watch(void *watch)
{
    g_hash_table_unref(((Watch *)watch)->observations);
}

static void take_observations(const GPtrArray *watches, const GArray *observations)
{
    for (unsigned i = 0; i < watches->len; i++) {
        Watch *watch = watches->pdata[i];
        bool came = false;
        for (unsigned j = 0; j < observations->len; j++) {
            const Observation *observation = &g_array_index(observations, Observation, j);
            if (observation->site != watch->site)
                continue;
            g_hash_table_add(watch->observations, g_bytes_new(observation, sizeof *observation));
            came = true;
        }
        watch->n_seeds += came;
    }
}

static bool read_opened(Seed *seed, const Point *point, Store *store, GError **error)
{
    OpenedBlocks opened;
    bool is_read =
        opened_blocks_get(store, target_program(point->target), seed->id, &opened, error);
    seed->opened = g_steal_pointer(&opened.blocks);
    opened_blocks_clear(&opened);
    return is_read;
}

/* Of Seed: the first of each watch, then the second of each, and so on. */
static GPtrArray *read_seeds(const GPtrArray *watches, const Point *point, Store *store,
                             GError **error)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned round = 0; round < SEEDS_A_QUERY; round++) {
        for (unsigned i = 0; i < watches->len; i++) {
            const GArray *ids = ((const Watch *)watches->pdata[i])->query->seeds;
            if (round >= ids->len || !g_hash_table_add(taken, &g_array_index(ids, int64_t, round)))
                continue;
            Seed *seed;
            if (!corpus_find_seed(store, point->name, NULL, g_array_index(ids, int64_t, round),
                                  &seed, error))
                return NULL;
            if (!seed)
                continue;
            g_ptr_array_add(seeds, seed);
            if (!read_opened(seed, point, store, error))
                return NULL;
        }
    }
    return g_steal_pointer(&seeds);
}

static bool has_silent_watch(const GPtrArray *watches)
{
    for (unsigned i = 0; i < watches->len; i++) {
        if (((const Watch *)watches->pdata[i])->n_seeds == 0)
            return true;
    }
    return false;
}

/* `orders` may be NULL. Damaged values are passed over. */
static bool run_values(const GPtrArray *watches, Runner *runner, GBytes *stored,
                       const GArray *orders, GError **error)
{
    g_autoptr(ArgValues) values =
        arg_values_load(g_bytes_get_data(stored, NULL), g_bytes_get_size(stored), NULL);
    if (!values)
        return true;
    CheckedRun checked = {.orders = orders, .skips_coverage = true};
    g_autoptr(ExecResult) result = runner_run_checked(runner, values, checked, error);
    if (!result)
        return false;
    take_observations(watches, result->observations);
    return true;
}

/* `orders` are for the seeds that get further while checks are forced. */
static bool run_at_call(const GPtrArray *watches, Point *point, const HostCall *call,
                        const GPtrArray *seeds, const GArray *orders, Task *task, GError **error)
{
    g_autoptr(Runner) runner = runner_new(point, call, ENGINE_AUTO, task, error);
    if (!runner)
        return false;
    if (seeds->len == 0)
        return run_values(watches, runner, call->values, NULL, error);
    int64_t deadline = g_get_monotonic_time() + RUNNING_US;
    for (unsigned i = 0; i < seeds->len; i++) {
        if (i >= watches->len && g_get_monotonic_time() > deadline)
            break;
        const Seed *seed = seeds->pdata[i];
        if (!run_values(watches, runner, seed->values, seed->opened ? orders : NULL, error))
            return false;
    }
    return true;
}

static void add_call(GPtrArray *calls, const HostCall *call)
{
    if (calls->len < CALLS_MAX && !g_ptr_array_find(calls, call, NULL))
        g_ptr_array_add(calls, (void *)call);
}

/* A branch may need the state of one call, so further ones are tried while a watch sees nothing. */
static bool observe_point(const GPtrArray *watches, Point *point, const GArray *orders,
                          Store *store, Task *task, GError **error)
{
    for (unsigned i = 0; i < watches->len; i++)
        point->observed_sites[point->n_observed_sites++] = ((const Watch *)watches->pdata[i])->site;
    g_autoptr(Recording) recording = recording_new(point, NULL, task, error);
    g_autoptr(GPtrArray) seeds = recording ? read_seeds(watches, point, store, error) : NULL;
    if (!seeds)
        return false;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (unsigned i = 0; i < seeds->len; i++)
        add_call(calls, recording_call_or_first(recording, ((const Seed *)seeds->pdata[i])->call));
    for (unsigned i = 0; i < recording->calls->len; i++)
        add_call(calls, recording->calls->pdata[i]);
    for (unsigned i = 0; i < calls->len && has_silent_watch(watches); i++) {
        if (!run_at_call(watches, point, calls->pdata[i], seeds, orders, task, error))
            return false;
    }
    return true;
}

static GPtrArray *watches_of_point(GArray *all, const char *point)
{
    GPtrArray *watches = g_ptr_array_new();
    for (unsigned i = 0; i < all->len && watches->len < OBSERVED_SITES_MAX; i++) {
        Watch *watch = &g_array_index(all, Watch, i);
        if (watch->condition && watch->condition->flags & CONDITION_IS_OBSERVABLE &&
            g_str_equal(watch->query->point, point))
            g_ptr_array_add(watches, watch);
    }
    return watches;
}

static void values_seen_free(void *data)
{
    ValuesSeen *seen = data;
    if (!seen)
        return;
    g_strfreev(seen->values);
    g_free(seen->range);
    g_free(seen->needed);
    g_free(seen);
}

static ValuesSeen *summarise(const Program *program, const Watch *watch)
{
    if (!watch->condition)
        return NULL;
    ValuesSeen *seen = g_new0(ValuesSeen, 1);
    *seen = (ValuesSeen){.n_seeds = watch->n_seeds, .compared = watch->block};
    if (values_format(seen, program, watch->condition, watch->side, watch->observations))
        return seen;
    values_seen_free(seen);
    return NULL;
}

GHashTable *values_seen_find(const GArray *queries, Target *target, const Config *config,
                             Store *store, Task *task, GError **error)
{
    const Program *program = target_program(target);
    g_autoptr(GArray) checksums = checksums_list(store, program, error);
    if (!checksums)
        return NULL;
    g_autoptr(GArray) bypasses = bypasses_list(program, config, checksums);
    g_autoptr(GArray) orders = bypasses_orders(program, bypasses, 0);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Watch));
    g_array_set_clear_func(all, clear_watch);
    for (unsigned i = 0; i < queries->len; i++) {
        Watch watch = watch_for(program, &g_array_index(queries, ValuesQuery, i));
        g_array_append_val(all, watch);
    }
    for (size_t i = 0; i < config_point_count(config); i++) {
        const char *name = config_point(config, i)->name;
        g_autoptr(GPtrArray) watches = watches_of_point(all, name);
        if (watches->len == 0)
            continue;
        g_autoptr(GError) failure = NULL;
        g_autoptr(Point) point = point_new(target, config, name, &failure);
        if (point && observe_point(watches, point, orders, store, task, &failure))
            continue;
        if (task_cancelled(task, error))
            return NULL;
        task_report(task, TASK_WARNING, "no values are shown for %s: %s", name, failure->message);
    }
    GHashTable *answers = g_hash_table_new_full(NULL, NULL, NULL, values_seen_free);
    for (unsigned i = 0; i < all->len; i++) {
        const Watch *watch = &g_array_index(all, Watch, i);
        g_hash_table_insert(answers, GUINT_TO_POINTER(watch->query->block),
                            summarise(program, watch));
    }
    return answers;
}

char *values_seen_describe(const ValuesSeen *seen, unsigned limit)
{
    GString *text = g_string_new(NULL);
    if (seen->range && seen->n_values > limit) {
        g_string_append(text, seen->range);
    } else {
        unsigned shown = MIN(g_strv_length(seen->values), limit);
        for (unsigned i = 0; i < shown; i++)
            g_string_append_printf(text, "%s%s", i ? ", " : "", seen->values[i]);
        if (shown < seen->n_values)
            g_string_append_printf(text, " and %u more", seen->n_values - shown);
    }
    if (seen->needed)
        g_string_append_printf(text, "; needs %s", seen->needed);
    return g_string_free(text, false);
}
