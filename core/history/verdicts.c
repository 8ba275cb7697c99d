#include "core/history/verdicts.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/driver_build/driver.h"

#define LIMIT_BYTES ((int64_t)32 << 20)
#define ROW_BYTES 200

#define SELECT_REPLAYS \
    "SELECT hash, verdict, obstacle, runs, reason, report, log, recipe FROM commit_replays"

uint64_t verdicts_hash_input(const Finding *finding, const Config *config)
{
    const FindingInput *input = finding_best_input(finding);
    const ConfigPoint *point = config_find_point(config, input->point);
    const uint64_t facts[] = {hash_text(finding->id),
                              hash_text(input->point),
                              hash_text(input->fuzz),
                              hash_text(input->call),
                              input->until.kind,
                              (uint64_t)input->until.time_us,
                              point ? (uint64_t)point->timeout_us : input->timeout_us,
                              point && point->driver.count ? driver_hash(point, 0) : 0,
                              config_project(config)->memory_bytes,
                              replay_runs_needed(input)};
    return hash_bytes(hash_bytes(0, facts, sizeof facts), g_bytes_get_data(input->values, NULL),
                      g_bytes_get_size(input->values));
}

static CommitReplay *read_row(const Query *query)
{
    const char *report = query_text(query, 5);
    CommitReplay *replay = g_new(CommitReplay, 1);
    *replay = (CommitReplay){
        .commit = g_strdup(query_text(query, 0)),
        .verdict = (Verdict)CLAMP(query_int(query, 1), 0, VERDICT_UNTESTABLE),
        .obstacle = (Obstacle)query_int(query, 2),
        .runs = (unsigned)query_int(query, 3),
        .reason = g_strdup(query_text(query, 4)),
        .report = report ? report_parse(report, strlen(report)) : NULL,
        .log = g_strdup(query_text(query, 6)),
        .cached = true,
    };
    return replay;
}

CommitReplay *verdicts_find(Store *store, const VerdictKey *key)
{
    g_autoptr(Query) query = store_query(
        store,
        SELECT_REPLAYS
        " WHERE sources = ? AND recipe = ?"
        " AND (input = ?3 OR (verdict = ? AND obstacle = ?)) ORDER BY input = ?3 DESC, id DESC",
        "siinn", key->sources, (int64_t)key->recipe, (int64_t)key->input, VERDICT_UNTESTABLE,
        OBSTACLE_NONE);
    if (!query_next(query))
        return NULL;
    return read_row(query);
}

bool verdicts_save(Store *store, const VerdictKey *key, const CommitReplay *replay, GError **error)
{
    const char *report = replay->report ? replay->report->text : NULL;
    size_t size =
        ROW_BYTES + strlen(replay->reason) + strlen(replay->log) + (report ? strlen(report) : 0);
    return store_exec(store, error,
                      "INSERT OR REPLACE INTO commit_replays (input, hash, sources, recipe,"
                      " verdict, obstacle, runs, size, reason, report, log)"
                      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      "issinnnisss", (int64_t)key->input, replay->commit, key->sources,
                      (int64_t)key->recipe, (int)replay->verdict, (int)replay->obstacle,
                      (int)replay->runs, (int64_t)size, replay->reason, report, replay->log) &&
           store_exec(store, error,
                      "DELETE FROM commit_replays WHERE id IN (SELECT id FROM (SELECT id, sum(size)"
                      " OVER (ORDER BY id DESC) AS total FROM commit_replays) WHERE total > ?)",
                      "i", LIMIT_BYTES);
}

bool verdicts_each(Store *store, uint64_t input, VerdictVisitor visit, void *data, GError **error)
{
    g_autoptr(Query) query =
        store_query(store, SELECT_REPLAYS " WHERE input = ?", "i", (int64_t)input);
    while (query_next(query))
        visit(read_row(query), (uint64_t)query_int(query, 7), data);
    return query_finish(query, error);
}
