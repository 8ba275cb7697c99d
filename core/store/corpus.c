#include "core/store/corpus.h"

#include "core/base/hash.h"
#include "core/program/program.h"

void seed_free(Seed *seed)
{
    if (!seed)
        return;
    g_free(seed->origin);
    g_free(seed->call);
    g_clear_pointer(&seed->values, g_bytes_unref);
    g_clear_pointer(&seed->blocks, g_array_unref);
    g_free(seed);
}

GPtrArray *corpus_seeds(Store *store, const char *point, uint64_t program, int64_t after,
                        GError **error)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    g_autoptr(Query) query = store_query(
        store,
        "SELECT id, origin, call, arguments, iif(program = ?, blocks, NULL), nanoseconds, draws,"
        " added"
        " FROM seeds WHERE +point = ? AND id > ? ORDER BY id",
        "isi", (int64_t)program, point, after);
    while (query_next(query)) {
        Seed *seed = g_new(Seed, 1);
        *seed = (Seed){
            .id = query_int(query, 0),
            .origin = g_strdup(query_text(query, 1)),
            .call = g_strdup(query_text(query, 2)),
            .values = query_bytes(query, 3),
            .blocks = query_array(query, 4, sizeof(uint32_t)),
            .nanoseconds = (uint64_t)query_int(query, 5),
            .draws = (uint64_t)query_int(query, 6),
            .added = query_double(query, 7),
        };
        g_ptr_array_add(seeds, seed);
    }
    return query_finish(query, error) ? g_steal_pointer(&seeds) : NULL;
}

bool corpus_add(Store *store, const char *point, uint64_t program, Seed *seed, GError **error)
{
    int64_t hash = (int64_t)hash_bytes(0, g_bytes_get_data(seed->values, NULL),
                                       g_bytes_get_size(seed->values));
    if (!store_exec(store, error,
                    "INSERT OR IGNORE INTO seeds (point, hash, origin, arguments)"
                    " VALUES (?, ?, ?, ?)",
                    "sisb", point, hash, seed->origin, seed->values))
        return false;
    g_autoptr(Query) query =
        store_query(store, "SELECT id FROM seeds WHERE point = ? AND hash = ?", "si", point, hash);
    while (query_next(query))
        seed->id = query_int(query, 0);
    if (!query_finish(query, error))
        return false;
    return !seed->blocks || seed->blocks->len == 0 ||
           store_exec(store, error,
                      "UPDATE seeds SET call = ?, program = ?, nanoseconds = ?, blocks = ?"
                      " WHERE id = ?",
                      "siiai", seed->call, (int64_t)program, (int64_t)seed->nanoseconds,
                      seed->blocks, seed->id);
}

bool corpus_count_draws(Store *store, int64_t seed, uint64_t draws, GError **error)
{
    return store_exec(store, error, "UPDATE seeds SET draws = draws + ? WHERE id = ?", "ii",
                      (int64_t)draws, seed);
}

GArray *corpus_host_blocks(Store *store, const char *point, uint64_t program, GError **error)
{
    g_autoptr(Query) query =
        store_query(store, "SELECT (SELECT host_blocks FROM points WHERE name = ? AND program = ?)",
                    "si", point, (int64_t)program);
    if (query_next(query))
        return query_array(query, 0, sizeof(uint32_t));
    query_finish(query, error);
    return NULL;
}

GArray *corpus_progress(Store *store, const char *point, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Progress));
    g_autoptr(Query) query = store_query(
        store, "SELECT seconds, execs, blocks FROM progress WHERE point = ? ORDER BY seconds", "s",
        point);
    while (query_next(query)) {
        Progress row = {query_double(query, 0), (uint64_t)query_int(query, 1),
                        (uint32_t)query_int(query, 2)};
        g_array_append_val(rows, row);
    }
    return query_finish(query, error) ? g_steal_pointer(&rows) : NULL;
}

bool corpus_add_progress(Store *store, const char *point, const Progress *progress, GError **error)
{
    return store_exec(store, error, "INSERT INTO progress VALUES (?, ?, ?, ?)", "sdii", point,
                      progress->seconds, (int64_t)progress->execs, (int64_t)progress->blocks);
}

GArray *corpus_indirect_calls(Store *store, uint64_t program, GError **error)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(IndirectCall));
    g_autoptr(Query) query =
        store_query(store, "SELECT block, function FROM indirect_calls WHERE program = ?", "i",
                    (int64_t)program);
    while (query_next(query)) {
        IndirectCall call = {(uint32_t)query_int(query, 0), (uint32_t)query_int(query, 1)};
        g_array_append_val(calls, call);
    }
    return query_finish(query, error) ? g_steal_pointer(&calls) : NULL;
}

bool corpus_add_indirect_calls(Store *store, uint64_t program, const GArray *calls, GError **error)
{
    for (unsigned i = 0; i < calls->len; i++) {
        const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
        if (!store_exec(store, error, "INSERT OR IGNORE INTO indirect_calls VALUES (?, ?, ?)",
                        "iii", (int64_t)program, (int64_t)call->block, (int64_t)call->function))
            return false;
    }
    return true;
}
