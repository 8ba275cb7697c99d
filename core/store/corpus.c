#include "core/store/corpus.h"

#include "core/base/hash.h"
#include "core/store/query.h"
#include "core/store/renumbering.h"

#define BATCH_SEEDS 250
#define BATCH_BYTES ((size_t)1 << 20)

void seed_free(Seed *seed)
{
    if (!seed)
        return;
    g_free(seed->origin);
    g_free(seed->call);
    g_clear_pointer(&seed->values, g_bytes_unref);
    g_clear_pointer(&seed->blocks, g_array_unref);
    g_clear_pointer(&seed->opened, g_array_unref);
    g_free(seed);
}

bool seed_was_found(const Seed *seed)
{
    return g_strv_contains((const char *[]){"fuzzer", "shared", "merged", NULL}, seed->origin);
}

#define SELECT_SEEDS                                                                      \
    "SELECT id, origin, call, arguments, nanoseconds, draws, added, program, blocks, id " \
    "IN culled_seeds AS culled FROM seeds"

static Seed *read_seed(Store *store, const Query *query, const Program *program)
{
    Seed *seed = g_new(Seed, 1);
    *seed = (Seed){
        .id = query_int(query, "id"),
        .origin = g_strdup(query_text(query, "origin")),
        .call = g_strdup(query_text(query, "call")),
        .values = query_bytes(query, "arguments"),
        .blocks = renumbering_read_list(store, query, program, "blocks", NUMBERED_BLOCK),
        .nanoseconds = (uint64_t)query_int(query, "nanoseconds"),
        .draws = (uint64_t)query_int(query, "draws"),
        .is_culled = query_int(query, "culled") != 0,
        .added = query_double(query, "added"),
    };
    return seed;
}

GPtrArray *corpus_seeds(Store *store, const char *point, const Program *program, int64_t after,
                        GError **error)
{
    /* The plus keeps SQLite off the index by point, so that only the rows past `after` are read. */
    const char *sql = SELECT_SEEDS " WHERE +point = :point AND id > :after ORDER BY id";
    if (after == 0)
        sql = SELECT_SEEDS
            " WHERE id IN (SELECT id FROM seeds WHERE point = :point AND id > :after) ORDER BY id";
    g_autoptr(Query) query = query_new(store, sql);
    query_bind(query, ":point", point);
    query_bind(query, ":after", after);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    while (query_next(query))
        g_ptr_array_add(seeds, read_seed(store, query, program));
    return query_finish(query, error) ? g_steal_pointer(&seeds) : NULL;
}

int64_t corpus_last_id(Store *store)
{
    g_autoptr(Query) query = query_new(store, "SELECT max(id) AS id FROM seeds");
    return query_next(query) ? query_int(query, "id") : 0;
}

bool corpus_find_seed(Store *store, const char *point, const Program *program, int64_t id,
                      Seed **seed, GError **error)
{
    g_autoptr(Query) query = query_new(store, SELECT_SEEDS " WHERE id = :id AND point = :point");
    query_bind(query, ":point", point);
    query_bind(query, ":id", id);
    *seed = query_next(query) ? read_seed(store, query, program) : NULL;
    return *seed || query_finish(query, error);
}

static uint64_t hash_values(GBytes *values)
{
    return hash_bytes(0, g_bytes_get_data(values, NULL), g_bytes_get_size(values));
}

static bool insert_seed(Store *store, const char *point, const char *origin, GBytes *values,
                        bool *added, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "INSERT OR IGNORE INTO seeds (point, hash, origin, arguments)"
                         " VALUES (:point, :hash, :origin, :arguments)");
    query_bind(query, ":point", point);
    query_bind(query, ":hash", hash_values(values));
    query_bind(query, ":origin", origin);
    query_bind(query, ":arguments", values);
    if (!query_run(query, error))
        return false;
    *added = query_changes(query) > 0;
    return true;
}

static bool read_seed_id(Store *store, const char *point, Seed *seed, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT id FROM seeds WHERE point = :point AND hash = :hash");
    query_bind(query, ":point", point);
    query_bind(query, ":hash", hash_values(seed->values));
    if (query_next(query))
        seed->id = query_int(query, "id");
    return query_finish(query, error);
}

static bool write_trace(Store *store, const Program *program, const Seed *seed, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE seeds SET call = :call, program = :program,"
                         " nanoseconds = :nanoseconds, blocks = :blocks WHERE id = :id");
    query_bind(query, ":call", seed->call);
    query_bind(query, ":program", program_id(program));
    query_bind(query, ":nanoseconds", seed->nanoseconds);
    query_bind(query, ":blocks", seed->blocks);
    query_bind(query, ":id", seed->id);
    return query_run(query, error);
}

bool corpus_add(Store *store, const char *point, const Program *program, Seed *seed, GError **error)
{
    bool added;
    if (!insert_seed(store, point, seed->origin, seed->values, &added, error) ||
        !read_seed_id(store, point, seed, error))
        return false;
    if (!seed->blocks || seed->blocks->len == 0)
        return true;
    return renumbering_note_program(store, program, error) &&
           write_trace(store, program, seed, error);
}

bool corpus_count_draws(Store *store, int64_t seed, uint64_t draws, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE seeds SET draws = draws + :draws WHERE id = :id");
    query_bind(query, ":draws", draws);
    query_bind(query, ":id", seed);
    return query_run(query, error);
}

bool corpus_set_culled(Store *store, int64_t seed, bool is_culled, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, is_culled ? "INSERT OR IGNORE INTO culled_seeds SELECT id FROM seeds WHERE id = :id"
                         : "DELETE FROM culled_seeds WHERE seed = :id");
    query_bind(query, ":id", seed);
    return query_run(query, error);
}

GPtrArray *corpus_of_other_points(Store *store, const char *point, int64_t *after, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT id, point != :point AND origin NOT IN ('shared', 'sample')"
                         " AND id NOT IN culled_seeds AS wanted, arguments FROM seeds WHERE id > "
                         ":after ORDER BY id");
    query_bind(query, ":point", point);
    query_bind(query, ":after", *after);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t size = 0;
    for (unsigned n = 0; n < BATCH_SEEDS && size < BATCH_BYTES && query_next(query); n++) {
        *after = query_int(query, "id");
        if (!query_int(query, "wanted"))
            continue;
        GBytes *values = query_bytes(query, "arguments");
        size += g_bytes_get_size(values);
        g_ptr_array_add(found, values);
    }
    return query_finish(query, error) ? g_steal_pointer(&found) : NULL;
}

/* Runs a query for at most one row with the columns `program` and `blocks`. */
static GArray *read_blocks(Store *store, Query *query, const Program *program, GError **error)
{
    if (query_next(query))
        return renumbering_read_list(store, query, program, "blocks", NUMBERED_BLOCK);
    return query_finish(query, error) ? g_array_new(false, false, sizeof(uint32_t)) : NULL;
}

GArray *corpus_seed_blocks(Store *store, int64_t seed, const Program *program, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT program, blocks FROM seeds WHERE id = :id");
    query_bind(query, ":id", seed);
    return read_blocks(store, query, program, error);
}

bool corpus_visit(Store *store, const Program *program, int64_t after, SeedVisitor visit,
                  void *data, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT id, point, origin, draws, id IN culled_seeds AS culled,"
                         " program, nanoseconds, length(blocks) AS size"
                         " FROM seeds WHERE id > :after ORDER BY id");
    query_bind(query, ":after", after);
    while (query_next(query)) {
        SeedSummary seed = {
            .id = query_int(query, "id"),
            .point = query_text(query, "point"),
            .origin = query_text(query, "origin"),
            .draws = (uint64_t)query_int(query, "draws"),
            .is_culled = query_int(query, "culled") != 0,
        };
        if (renumbering_row_holds(store, query, program)) {
            seed.nanoseconds = (uint64_t)query_int(query, "nanoseconds");
            seed.n_blocks = (uint64_t)query_int(query, "size") / sizeof(uint32_t);
        }
        if (!visit(&seed, data, error))
            return false;
    }
    return query_finish(query, error);
}

static void portable_seed_free(void *data)
{
    PortableSeed *seed = data;
    g_free(seed->point);
    g_bytes_unref(seed->values);
    g_free(seed);
}

GPtrArray *corpus_next_batch(Store *store, int64_t after, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT id, point, arguments FROM seeds"
                         " WHERE id > :after AND arguments IS NOT NULL ORDER BY id");
    query_bind(query, ":after", after);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func(portable_seed_free);
    size_t size = 0;
    while (seeds->len < BATCH_SEEDS && size < BATCH_BYTES && query_next(query)) {
        PortableSeed *seed = g_new(PortableSeed, 1);
        *seed = (PortableSeed){
            .id = query_int(query, "id"),
            .point = g_strdup(query_text(query, "point")),
            .values = query_bytes(query, "arguments"),
        };
        size += g_bytes_get_size(seed->values);
        g_ptr_array_add(seeds, seed);
    }
    return query_finish(query, error) ? g_steal_pointer(&seeds) : NULL;
}

bool corpus_add_merged(Store *store, const PortableSeed *seed, bool *added, GError **error)
{
    return insert_seed(store, seed->point, "merged", seed->values, added, error);
}

GArray *corpus_host_blocks(Store *store, const char *point, const Program *program, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT program, host_blocks AS blocks FROM points WHERE name = :point");
    query_bind(query, ":point", point);
    return read_blocks(store, query, program, error);
}

bool corpus_set_host_blocks(Store *store, const char *point, const Program *program,
                            const GArray *blocks, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "INSERT INTO points (name, program, host_blocks) VALUES (:point, :program, :blocks)"
               " ON CONFLICT (name) DO UPDATE SET program = :program, host_blocks = :blocks");
    query_bind(query, ":point", point);
    query_bind(query, ":program", program_id(program));
    query_bind(query, ":blocks", blocks);
    return renumbering_note_program(store, program, error) && query_run(query, error);
}

GArray *corpus_progress(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "SELECT seconds, execs, blocks FROM progress WHERE point = :point ORDER BY seconds");
    query_bind(query, ":point", point);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Progress));
    while (query_next(query)) {
        Progress row = {
            .seconds = query_double(query, "seconds"),
            .execs = (uint64_t)query_int(query, "execs"),
            .blocks = (uint32_t)query_int(query, "blocks"),
        };
        g_array_append_val(rows, row);
    }
    return query_finish(query, error) ? g_steal_pointer(&rows) : NULL;
}

bool corpus_add_progress(Store *store, const char *point, const Progress *progress, GError **error)
{
    g_autoptr(Query) query = query_new(store, "INSERT INTO progress (point, seconds, execs, blocks)"
                                              " VALUES (:point, :seconds, :execs, :blocks)");
    query_bind(query, ":point", point);
    query_bind(query, ":seconds", progress->seconds);
    query_bind(query, ":execs", progress->execs);
    query_bind(query, ":blocks", progress->blocks);
    return query_run(query, error);
}

GArray *corpus_indirect_calls(Store *store, const Program *program, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT program, block, function FROM indirect_calls"
                         " WHERE program = :program OR program IN (SELECT id FROM programs)");
    query_bind(query, ":program", program_id(program));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(IndirectCall));
    while (query_next(query)) {
        IndirectCall call = {
            .block = renumbering_read_one(store, query, program, "block", NUMBERED_BLOCK),
            .function = renumbering_read_one(store, query, program, "function", NUMBERED_FUNCTION),
        };
        if (call.block != PROGRAM_NONE && call.function != PROGRAM_NONE)
            g_array_append_val(calls, call);
    }
    return query_finish(query, error) ? g_steal_pointer(&calls) : NULL;
}

bool corpus_add_indirect_calls(Store *store, const Program *program, const GArray *calls,
                               GError **error)
{
    if (!renumbering_note_program(store, program, error))
        return false;
    for (unsigned i = 0; i < calls->len; i++) {
        const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
        g_autoptr(Query) query =
            query_new(store, "INSERT OR IGNORE INTO indirect_calls (program, block, function)"
                             " VALUES (:program, :block, :function)");
        query_bind(query, ":program", program_id(program));
        query_bind(query, ":block", call->block);
        query_bind(query, ":function", call->function);
        if (!query_run(query, error))
            return false;
    }
    return true;
}
