#include "core/store/commit_replays.h"

#include <string.h>

#include "core/store/query.h"

#define LIMIT_BYTES ((int64_t)32 << 20)
#define ROW_BYTES 200

static bool trim(Store *store, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "DELETE FROM commit_replays WHERE id IN (SELECT id FROM (SELECT id, sum(size)"
               " OVER (ORDER BY id DESC) AS total FROM commit_replays) WHERE total > :limit)");
    query_bind(query, ":limit", LIMIT_BYTES);
    return query_run(query, error);
}

bool commit_replays_save(Store *store, const StoredReplay *replay, GError **error)
{
    size_t size =
        ROW_BYTES + strlen(replay->reason) + strlen(replay->log) + strlen(replay->functions);
    if (replay->report)
        size += strlen(replay->report);
    g_autoptr(Query) query = query_new(
        store, "INSERT OR REPLACE INTO commit_replays (input, hash, sources, recipe, verdict,"
               " obstacle, runs, size, reason, report, log, functions)"
               " VALUES (:input, :commit, :sources, :recipe, :verdict, :obstacle, :runs, :size,"
               " :reason, :report, :log, :functions)");
    query_bind(query, ":input", replay->input);
    query_bind(query, ":commit", replay->commit);
    query_bind(query, ":sources", replay->sources);
    query_bind(query, ":recipe", replay->recipe);
    query_bind(query, ":verdict", replay->verdict);
    query_bind(query, ":obstacle", replay->obstacle);
    query_bind(query, ":runs", replay->runs);
    query_bind(query, ":size", size);
    query_bind(query, ":reason", replay->reason);
    query_bind(query, ":report", replay->report);
    query_bind(query, ":log", replay->log);
    query_bind(query, ":functions", replay->functions);
    return query_run(query, error) && trim(store, error);
}

static bool visit_rows(Query *query, StoredReplayVisitor visit, void *data, GError **error)
{
    while (query_next(query)) {
        StoredReplay replay = {
            .input = (uint64_t)query_int(query, "input"),
            .sources = query_text(query, "sources"),
            .recipe = (uint64_t)query_int(query, "recipe"),
            .commit = query_text(query, "hash"),
            .verdict = (int)query_int(query, "verdict"),
            .obstacle = (int)query_int(query, "obstacle"),
            .runs = (unsigned)query_int(query, "runs"),
            .reason = query_text(query, "reason"),
            .report = query_text(query, "report"),
            .log = query_text(query, "log"),
            .functions = query_text(query, "functions"),
        };
        visit(&replay, data);
    }
    return query_finish(query, error);
}

bool commit_replays_of_input(Store *store, uint64_t input, StoredReplayVisitor visit, void *data,
                             GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT * FROM commit_replays WHERE input = :input");
    query_bind(query, ":input", input);
    return visit_rows(query, visit, data, error);
}

bool commit_replays_of_build(Store *store, const char *sources, uint64_t recipe,
                             StoredReplayVisitor visit, void *data, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM commit_replays"
                         " WHERE sources = :sources AND recipe = :recipe ORDER BY id DESC");
    query_bind(query, ":sources", sources);
    query_bind(query, ":recipe", recipe);
    return visit_rows(query, visit, data, error);
}
