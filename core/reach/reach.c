#include "core/reach/reach.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/host/recording.h"
#include "core/reach/internal.h"
#include "core/reach/lines.h"
#include "core/store/corpus.h"

#include <string.h>

/* New seeds are read at every refresh. Changes to old ones take a look at all of them; where that
 * is slow, it rests for this many times as long as it took. */
#define AUDIT_SLOW_US 2000
#define AUDIT_REST_FACTOR 200

typedef struct {
    char *name;
    uint32_t function;
    bool past_return;
    GArray *host_blocks;
    GPtrArray *seeds; /* of KnownSeed */
    Territory *territory;
    bool stale; /* its territory holds something that is no longer true */
} KnownPoint;

typedef struct {
    int64_t id;
    KnownPoint *point;
    const char *origin; /* interned */
    GArray *blocks;
    uint64_t nanoseconds, draws;
    Trace *trace;   /* NULL if it has no blocks */
    uint64_t audit; /* the last that saw it */
} KnownSeed;

struct Reach {
    Target *target;
    Atlas *atlas;
    GPtrArray *points;
    GHashTable *seeds; /* KnownSeed by id */
    GArray *source_lines;

    bool configured;
    uint64_t config_hash;
    uint64_t read_revision, audited_revision;
    int64_t last_seed;
    uint64_t audit;
    int64_t rest_until_us;

    Rarity *rarity;
    uint64_t scored_revision;
};

static void known_seed_free(void *data)
{
    KnownSeed *seed = data;
    g_array_unref(seed->blocks);
    g_free(seed);
}

static void known_point_free(void *data)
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
    reach->atlas = atlas_new(program, host_blocks, indirect_calls);
    reach->points = g_ptr_array_new_with_free_func(known_point_free);
    reach->seeds = g_hash_table_new(g_int64_hash, g_int64_equal);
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
    g_hash_table_unref(reach->seeds);
    g_ptr_array_unref(reach->points);
    atlas_free(reach->atlas);
    g_clear_pointer(&reach->target, target_unref);
    g_free(reach);
}

static gboolean has_name(const void *point, const void *name)
{
    return strcmp(((const KnownPoint *)point)->name, name) == 0;
}

static KnownPoint *find_point(const Reach *reach, const char *name)
{
    unsigned index;
    bool found = g_ptr_array_find_with_equal_func(reach->points, name, has_name, &index);
    return found ? reach->points->pdata[index] : NULL;
}

static void trace_seed(Reach *reach, KnownSeed *seed)
{
    seed->trace = NULL;
    if (seed->blocks->len)
        seed->trace = atlas_add_trace(reach->atlas, seed->point->territory, seed->id, seed->blocks,
                                      seed->nanoseconds);
}

static void map_point(Reach *reach, KnownPoint *point)
{
    if (point->territory)
        atlas_remove_territory(reach->atlas, point->territory);
    point->territory =
        atlas_add_territory(reach->atlas, point->function, point->past_return, point->host_blocks);
    for (unsigned i = 0; i < point->seeds->len; i++)
        trace_seed(reach, point->seeds->pdata[i]);
    point->stale = false;
}

/* Takes it out of the present points, or makes it. NULL if its function is unknown. */
static KnownPoint *take_point(Reach *reach, const char *name)
{
    unsigned index;
    if (g_ptr_array_find_with_equal_func(reach->points, name, has_name, &index))
        return g_ptr_array_steal_index(reach->points, index);
    const Function *function = program_find(reach_program(reach), name, NULL);
    if (!function)
        return NULL;
    KnownPoint *point = g_new0(KnownPoint, 1);
    point->name = g_strdup(name);
    point->function = function->index;
    point->host_blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    point->seeds = g_ptr_array_new_with_free_func(known_seed_free);
    return point;
}

static void follow_config(Reach *reach, const Config *config)
{
    GPtrArray *points = g_ptr_array_new_with_free_func(known_point_free);
    for (size_t i = 0; i < config_point_count(config); i++) {
        const ConfigPoint *wanted = config_point(config, i);
        KnownPoint *point = take_point(reach, wanted->name);
        if (!point)
            continue;
        bool past_return = wanted->until.kind != CONFIG_UNTIL_RETURN;
        if (!point->territory || point->past_return != past_return) {
            point->past_return = past_return;
            map_point(reach, point);
        }
        g_ptr_array_add(points, point);
    }
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *gone = reach->points->pdata[i];
        for (unsigned s = 0; s < gone->seeds->len; s++)
            g_hash_table_remove(reach->seeds, &((KnownSeed *)gone->seeds->pdata[s])->id);
        atlas_remove_territory(reach->atlas, gone->territory);
    }
    g_ptr_array_unref(reach->points);
    reach->points = points;
}

static bool same_blocks(const GArray *a, const GArray *b)
{
    return a->len == b->len && (!a->len || !memcmp(a->data, b->data, a->len * sizeof(uint32_t)));
}

static int64_t stored_program(const Reach *reach)
{
    return (int64_t)program_id(reach_program(reach));
}

static bool read_trace(Reach *reach, Store *store, KnownSeed *seed, GError **error)
{
    g_autoptr(Query) query =
        store_query(store, "SELECT blocks FROM seeds WHERE id = ? AND program = ?", "ii", seed->id,
                    stored_program(reach));
    g_array_unref(seed->blocks);
    seed->blocks = query_next(query) ? query_array(query, 0, sizeof(uint32_t))
                                     : g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (seed->trace)
        seed->point->stale = true;
    else
        trace_seed(reach, seed);
    return query_finish(query, error);
}

static KnownSeed *add_seed(Reach *reach, KnownPoint *point, int64_t id, const char *origin)
{
    KnownSeed *seed = g_new(KnownSeed, 1);
    *seed = (KnownSeed){id, point, g_intern_string(origin),
                        .blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_ptr_array_add(point->seeds, seed);
    g_hash_table_replace(reach->seeds, &seed->id, seed);
    return seed;
}

/* Reads a seed's blocks only if its time or their number shows that it has been traced anew. */
static bool read_seed(Reach *reach, Store *store, const Query *row, GError **error)
{
    int64_t id = query_int(row, 0);
    const char *name = query_text(row, 1);
    reach->last_seed = MAX(reach->last_seed, id);
    KnownSeed *seed = g_hash_table_lookup(reach->seeds, &id);
    if (!seed || !has_name(seed->point, name)) {
        KnownPoint *point = find_point(reach, name);
        if (!point)
            return true;
        seed = add_seed(reach, point, id, query_text(row, 2));
    }
    uint64_t nanoseconds = query_int(row, 4), n_blocks = query_int(row, 5) / sizeof(uint32_t);
    bool retraced = nanoseconds != seed->nanoseconds || n_blocks != seed->blocks->len;
    seed->audit = reach->audit;
    seed->draws = query_int(row, 3);
    seed->nanoseconds = nanoseconds;
    return !retraced || read_trace(reach, store, seed, error);
}

static bool read_seeds(Reach *reach, Store *store, int64_t after, GError **error)
{
    g_autoptr(Query) rows = store_query(store,
                                        "SELECT id, point, origin, draws,"
                                        " CASE WHEN program = ?1 THEN nanoseconds END,"
                                        " CASE WHEN program = ?1 THEN length(blocks) END"
                                        " FROM seeds WHERE id > ?2 ORDER BY id",
                                        "ii", stored_program(reach), after);
    while (query_next(rows))
        if (!read_seed(reach, store, rows, error))
            return false;
    return query_finish(rows, error);
}

static void forget_unseen_seeds(Reach *reach, KnownPoint *point)
{
    for (unsigned i = point->seeds->len; i-- > 0;) {
        KnownSeed *seed = point->seeds->pdata[i];
        if (seed->audit == reach->audit)
            continue;
        if (g_hash_table_lookup(reach->seeds, &seed->id) == seed)
            g_hash_table_remove(reach->seeds, &seed->id);
        g_ptr_array_remove_index(point->seeds, i);
        point->stale = true;
    }
}

static void set_host_blocks(Reach *reach, KnownPoint *point, const GArray *blocks)
{
    if (!blocks->len || same_blocks(blocks, point->host_blocks))
        return;
    g_array_set_size(point->host_blocks, 0);
    g_array_append_vals(point->host_blocks, blocks->data, blocks->len);
    map_point(reach, point);
}

static bool read_host_blocks(Reach *reach, Store *store, KnownPoint *point, GError **error)
{
    g_autoptr(GArray) blocks = corpus_host_blocks(store, point->name, stored_program(reach), error);
    if (blocks)
        set_host_blocks(reach, point, blocks);
    return blocks != NULL;
}

static bool audit_store(Reach *reach, Store *store, GError **error)
{
    g_autoptr(GArray) calls = corpus_indirect_calls(store, stored_program(reach), error);
    if (!calls)
        return false;
    atlas_add_calls(reach->atlas, calls);
    for (unsigned i = 0; i < reach->points->len; i++)
        if (!read_host_blocks(reach, store, reach->points->pdata[i], error))
            return false;
    reach->audit++;
    reach->last_seed = 0;
    if (!read_seeds(reach, store, 0, error))
        return false;
    for (unsigned i = 0; i < reach->points->len; i++)
        forget_unseen_seeds(reach, reach->points->pdata[i]);
    return true;
}

static bool follow_store(Reach *reach, Store *store, bool audit_now, GError **error)
{
    uint64_t revision = store_revision(store), mapped = reach->atlas->revision;
    int64_t now = g_get_monotonic_time();
    if (audit_now || (revision != reach->audited_revision && now >= reach->rest_until_us)) {
        if (!audit_store(reach, store, error))
            return false;
        /* An audit that found something has spent its time on that, and earns a short rest. */
        int64_t took = g_get_monotonic_time() - now;
        int64_t factor = reach->atlas->revision == mapped ? AUDIT_REST_FACTOR : 10;
        reach->rest_until_us = took > AUDIT_SLOW_US ? now + factor * took : 0;
        reach->audited_revision = revision;
    } else if (revision != reach->read_revision &&
               !read_seeds(reach, store, reach->last_seed, error)) {
        return false;
    }
    reach->read_revision = revision;
    return true;
}

bool reach_refresh(Reach *reach, const Config *config, Store *store, GError **error)
{
    bool reconfigured = !reach->configured || reach->config_hash != config_hash(config);
    if (reconfigured)
        follow_config(reach, config);
    bool ok = follow_store(reach, store, reconfigured, error);
    reach->configured = ok;
    reach->config_hash = config_hash(config);
    for (unsigned i = 0; i < reach->points->len; i++) {
        KnownPoint *point = reach->points->pdata[i];
        if (point->stale)
            map_point(reach, point);
    }
    return ok;
}

bool reach_record_missing(Reach *reach, const Config *config, const char *point, Task *task,
                          GError **error)
{
    for (unsigned i = 0; reach->target && i < reach->points->len; i++) {
        KnownPoint *known = reach->points->pdata[i];
        if (known->host_blocks->len || (point && !has_name(known, point)))
            continue;
        g_autoptr(GError) failure = NULL;
        g_autoptr(Point) compiled = point_new(reach->target, config, known->name, &failure);
        g_autoptr(Recording) recording =
            compiled ? recording_new(compiled, NULL, task, &failure) : NULL;
        if (task_cancelled(task, error))
            return false;
        if (recording)
            set_host_blocks(reach, known, recording->blocks);
        else
            task_report(task, TASK_WARNING, "%s", failure->message);
    }
    return true;
}

uint64_t reach_revision(const Reach *reach)
{
    return reach->atlas->revision;
}

const Program *reach_program(const Reach *reach)
{
    return reach->atlas->graph->program;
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
    const KnownPoint *exact = find_point(reach, name);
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
    g_autofree char *hint = text_did_you_mean(name, names);
    if (function)
        error_set(error, VIVO_ERROR_USAGE, "%s is not a point; make it one with `vivo tag %s`",
                  name, name);
    else
        error_set(error, VIVO_ERROR_USAGE, "no point \"%s\" in this build%s", name,
                  *hint ? hint : "; `vivo status` lists the points");
    return NULL;
}

bool reach_has_run(const Reach *reach, const char *point)
{
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *known = reach->points->pdata[i];
        if ((!point || has_name(known, point)) && known->territory->covered)
            return true;
    }
    return false;
}

uint32_t reach_untraced_count(const Reach *reach, const char *point)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *known = reach->points->pdata[i];
        if (!point || has_name(known, point))
            count += known->seeds->len - known->territory->traces->len;
    }
    return count;
}

const GArray *reach_indirect_calls(const Reach *reach)
{
    return reach->atlas->graph->indirect_calls;
}

static void score_seeds(Reach *reach)
{
    if (reach->scored_revision == reach->atlas->revision)
        return;
    rarity_free(reach->rarity);
    reach->rarity = atlas_score(reach->atlas);
    reach->scored_revision = reach->atlas->revision;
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
    SeedWeight weight = {seed->id,          seed->origin, seed->blocks,
                         seed->nanoseconds, seed->draws,  .weight = chance};
    if (seed->trace) {
        weight.reachable = seed->trace->reachable;
        weight.nearest = seed->trace->nearest;
        weight.score = seed->trace->score;
    }
    g_array_append_val(weights, weight);
}

GArray *reach_seeds(Reach *reach, const char *point)
{
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(SeedWeight));
    const KnownPoint *known = find_point(reach, point);
    if (!known)
        return weights;
    score_seeds(reach);
    const GPtrArray *traces = known->territory->traces;
    g_autofree double *chances = weights_chances(traces);
    for (unsigned i = 0; i < traces->len; i++) {
        const Trace *trace = traces->pdata[i];
        const KnownSeed *seed = g_hash_table_lookup(reach->seeds, &trace->id);
        if (seed)
            add_weight(weights, seed, chances[i]);
    }
    for (unsigned i = 0; i < known->seeds->len; i++)
        if (!((const KnownSeed *)known->seeds->pdata[i])->trace)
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
    if (!known || !known->trace)
        return goals;
    score_seeds(reach);
    g_autoptr(Sweep) sweep = sweep_new(reach->atlas->graph, reach->atlas->marks);
    sweep_start_beyond(sweep, 0, known->trace->path);
    size_t count;
    const Visit *visits = sweep_run(sweep, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t block = visits[i].block, depth = visits[i].depth;
        uint32_t sharers = rarity_count(reach->rarity, block, depth);
        SeedGoal goal = {block, depth, sharers, 1 / ((double)depth * sharers)};
        g_array_append_val(goals, goal);
    }
    g_array_sort(goals, compare_goals);
    return goals;
}

const Atlas *reach_atlas(const Reach *reach)
{
    return reach->atlas;
}

const Territory *reach_territory(const Reach *reach, const char *point)
{
    const KnownPoint *known = find_point(reach, point);
    return known ? known->territory : NULL;
}

const GArray *reach_seed_blocks(const Reach *reach, int64_t seed, const Territory **territory)
{
    const KnownSeed *known = g_hash_table_lookup(reach->seeds, &seed);
    if (!known)
        return NULL;
    *territory = known->point->territory;
    return known->blocks;
}

const GArray *reach_source_lines(Reach *reach)
{
    if (!reach->source_lines)
        reach->source_lines = source_lines_list(reach_program(reach), NULL);
    return reach->source_lines;
}
