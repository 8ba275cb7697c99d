/* Keeping a Reach up with vivo.conf and the store. */

#include <string.h>

#include "core/coverage/known.h"
#include "core/host/recording.h"
#include "core/program/blocks.h"
#include "core/store/corpus.h"

/* New seeds are read at every refresh. Changes to old ones take a look at all of them; where that
 * is slow, it rests for this many times as long as it took. */
#define AUDIT_SLOW_US 2000
#define AUDIT_REST_FACTOR 200

static void known_seed_free(void *data)
{
    KnownSeed *seed = data;
    g_array_unref(seed->blocks);
    opened_blocks_clear(&seed->opened);
    g_free(seed);
}

static void index_seed(Reach *reach, KnownSeed *seed)
{
    seed->seed_path = NULL;
    if (seed->blocks->len && !seed->is_culled)
        seed->seed_path =
            coverage_index_add_path(reach->coverage_index, seed->point->point_coverage, seed->id,
                                    seed->blocks, seed->nanoseconds);
}

static void index_point(Reach *reach, KnownPoint *point)
{
    if (point->point_coverage)
        coverage_index_remove_point(reach->coverage_index, point->point_coverage);
    point->point_coverage = coverage_index_add_point(reach->coverage_index, point->function,
                                                     point->past_return, point->host_blocks);
    for (unsigned i = 0; i < point->seeds->len; i++)
        index_seed(reach, point->seeds->pdata[i]);
    point->stale = false;
}

/* Takes it out of the present points, or makes it. NULL if its function is unknown. */
static KnownPoint *take_point(Reach *reach, const char *name)
{
    unsigned index;
    if (g_ptr_array_find_with_equal_func(reach->points, name, known_point_has_name, &index))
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
        if (!point->point_coverage || point->past_return != past_return) {
            point->past_return = past_return;
            index_point(reach, point);
        }
        g_ptr_array_add(points, point);
    }
    for (unsigned i = 0; i < reach->points->len; i++) {
        const KnownPoint *gone = reach->points->pdata[i];
        for (unsigned s = 0; s < gone->seeds->len; s++)
            g_hash_table_remove(reach->seeds, &((KnownSeed *)gone->seeds->pdata[s])->id);
        coverage_index_remove_point(reach->coverage_index, gone->point_coverage);
    }
    g_ptr_array_unref(reach->points);
    reach->points = points;
}

static bool read_blocks(Reach *reach, Store *store, KnownSeed *seed, GError **error)
{
    GArray *blocks = corpus_seed_blocks(store, seed->id, reach_program(reach), error);
    if (!blocks)
        return false;
    g_array_unref(seed->blocks);
    seed->blocks = blocks;
    if (!known_seed_add_opened(reach, store, seed, error))
        return false;
    if (seed->seed_path)
        seed->point->stale = true;
    else
        index_seed(reach, seed);
    return true;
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

/* Other seeds cover all that a culled one does, so its point need not be indexed anew. */
static void set_culled(Reach *reach, KnownSeed *seed, bool is_culled)
{
    seed->is_culled = is_culled;
    if (seed->seed_path)
        coverage_index_remove_path(reach->coverage_index, seed->point->point_coverage,
                                   seed->seed_path);
    index_seed(reach, seed);
}

typedef struct {
    Reach *reach;
    Store *store;
} SeedReader;

/* Reads a seed's blocks only if its time or their number shows that it has been traced anew. */
static bool read_seed(const SeedSummary *stored, void *data, GError **error)
{
    const SeedReader *reader = data;
    Reach *reach = reader->reach;
    reach->last_seed = MAX(reach->last_seed, stored->id);
    KnownSeed *seed = g_hash_table_lookup(reach->seeds, &stored->id);
    if (!seed || !known_point_has_name(seed->point, stored->point)) {
        KnownPoint *point = known_point_find(reach, stored->point);
        if (!point)
            return true;
        seed = add_seed(reach, point, stored->id, stored->origin);
    }
    bool retraced =
        stored->nanoseconds != seed->nanoseconds || stored->n_blocks != seed->n_own_blocks;
    seed->audit = reach->audit;
    seed->draws = stored->draws;
    seed->nanoseconds = stored->nanoseconds;
    seed->n_own_blocks = stored->n_blocks;
    if (seed->is_culled != stored->is_culled)
        set_culled(reach, seed, stored->is_culled);
    return !retraced || read_blocks(reach, reader->store, seed, error);
}

static bool read_seeds(Reach *reach, Store *store, int64_t after, GError **error)
{
    SeedReader reader = {reach, store};
    return corpus_visit(store, reach_program(reach), after, read_seed, &reader, error);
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
    if (!blocks->len || blocks_equal(blocks, point->host_blocks))
        return;
    g_array_set_size(point->host_blocks, 0);
    g_array_append_vals(point->host_blocks, blocks->data, blocks->len);
    index_point(reach, point);
}

static bool read_host_blocks(Reach *reach, Store *store, KnownPoint *point, GError **error)
{
    g_autoptr(GArray) blocks = corpus_host_blocks(store, point->name, reach_program(reach), error);
    if (blocks)
        set_host_blocks(reach, point, blocks);
    return blocks != NULL;
}

static bool read_whole_store(Reach *reach, Store *store, GError **error)
{
    g_autoptr(GArray) calls = corpus_indirect_calls(store, reach_program(reach), error);
    if (!calls)
        return false;
    coverage_index_add_calls(reach->coverage_index, calls);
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

static bool follow_store(Reach *reach, Store *store, bool read_all, GError **error)
{
    uint64_t revision = store_revision(store), indexed = reach->coverage_index->revision;
    int64_t now = g_get_monotonic_time();
    if (read_all || (revision != reach->audited_revision && now >= reach->rest_until_us)) {
        if (!read_whole_store(reach, store, error))
            return false;
        /* If the reading found changes, its time was well spent, and the next may come sooner. */
        int64_t took = g_get_monotonic_time() - now;
        int64_t factor = 10;
        if (reach->coverage_index->revision == indexed)
            factor = AUDIT_REST_FACTOR;
        if (took > AUDIT_SLOW_US)
            reach->rest_until_us = now + factor * took;
        else
            reach->rest_until_us = 0;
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
    bool has_other_bypasses = false;
    if ((reconfigured || store_revision(store) != reach->read_revision) &&
        !known_bypasses_read(reach, config, store, &has_other_bypasses, error))
        return false;
    bool ok = follow_store(reach, store, reconfigured || has_other_bypasses, error);
    reach->configured = ok;
    reach->config_hash = config_hash(config);
    for (unsigned i = 0; i < reach->points->len; i++) {
        KnownPoint *point = reach->points->pdata[i];
        if (point->stale)
            index_point(reach, point);
    }
    return ok;
}

bool reach_record_missing(Reach *reach, const Config *config, const char *point, Task *task,
                          GError **error)
{
    for (unsigned i = 0; reach->target && i < reach->points->len; i++) {
        KnownPoint *known = reach->points->pdata[i];
        if (known->host_blocks->len || (point && !known_point_has_name(known, point)))
            continue;
        g_autoptr(GError) failure = NULL;
        g_autoptr(Point) compiled = point_new(reach->target, config, known->name, &failure);
        g_autoptr(Recording) recording = NULL;
        if (compiled)
            recording = recording_new(compiled, NULL, task, &failure);
        if (task_cancelled(task, error))
            return false;
        if (recording)
            set_host_blocks(reach, known, recording->blocks);
        else
            task_report(task, TASK_WARNING, "%s", failure->message);
    }
    return true;
}
