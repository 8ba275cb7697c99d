#include "core/store/campaign_state.h"

#include "core/store/connection.h"
#include "core/store/query.h"
#include "core/store/requests.h"

static bool write_start(Store *store, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "REPLACE INTO campaign (id, started) VALUES (1, :started)");
    query_bind(query, ":started", g_get_real_time());
    return query_run(query, error);
}

bool campaign_state_start(Store *store, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = requests_clear(store, error) &&
              store_run_script(
                  store, "UPDATE points SET state = 'waiting', rate = 0, message = NULL", error) &&
              write_start(store, error);
    return store_end(store, ok, error);
}

bool campaign_state_set_message(Store *store, const char *message, GError **error)
{
    g_autoptr(Query) query = query_new(store, "UPDATE campaign SET message = :message");
    query_bind(query, ":message", message);
    return query_run(query, error);
}

bool campaign_state_read(Store *store, double *elapsed_seconds, char **message, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT started, message FROM campaign");
    if (query_next(query)) {
        *elapsed_seconds =
            (double)(g_get_real_time() - query_int(query, "started")) / G_USEC_PER_SEC;
        *message = g_strdup(query_text(query, "message"));
    }
    return query_finish(query, error);
}

bool campaign_state_totals(Store *store, double *seconds, uint64_t *execs, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT (SELECT max(seconds) FROM progress WHERE point = '') AS seconds,"
                         " sum(execs) AS execs FROM points");
    if (query_next(query)) {
        *seconds = query_double(query, "seconds");
        *execs = (uint64_t)query_int(query, "execs");
    }
    return query_finish(query, error);
}

PointStatus *point_status_read(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "SELECT ifnull(state, 'waiting') AS state, message, engine, engine_reason, execs,"
               " seconds, rate, share, contexts, length(host_blocks) / 4 AS blocks_host,"
               " blocks_covered, blocks_reachable, slow_execs,"
               " (SELECT count(*) FROM seeds WHERE point = :point) AS seeds"
               " FROM (SELECT 1) LEFT JOIN points ON name = :point");
    query_bind(query, ":point", point);
    if (!query_next(query)) {
        query_finish(query, error);
        return NULL;
    }
    PointStatus *status = g_new(PointStatus, 1);
    *status = (PointStatus){
        .name = g_strdup(point),
        .state = g_strdup(query_text(query, "state")),
        .message = g_strdup(query_text(query, "message")),
        .engine = g_strdup(query_text(query, "engine")),
        .engine_reason = g_strdup(query_text(query, "engine_reason")),
        .execs = (uint64_t)query_int(query, "execs"),
        .slow_execs = (uint64_t)query_int(query, "slow_execs"),
        .seconds = query_double(query, "seconds"),
        .rate = query_double(query, "rate"),
        .share = query_double(query, "share"),
        .contexts = (uint32_t)query_int(query, "contexts"),
        .seeds = (uint32_t)query_int(query, "seeds"),
        .blocks_host = (uint32_t)query_int(query, "blocks_host"),
        .blocks_covered = (uint32_t)query_int(query, "blocks_covered"),
        .blocks_reachable = (uint32_t)query_int(query, "blocks_reachable"),
    };
    return status;
}

void point_status_free(PointStatus *status)
{
    if (!status)
        return;
    g_free(status->name);
    g_free(status->state);
    g_free(status->message);
    g_free(status->engine);
    g_free(status->engine_reason);
    g_free(status->fuzz);
    g_free(status);
}

bool point_status_add(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "INSERT OR IGNORE INTO points (name) VALUES (:point)");
    query_bind(query, ":point", point);
    return query_run(query, error);
}

bool point_status_write_activity(Store *store, const char *point, const PointActivity *activity,
                                 GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "UPDATE points SET state = :state, message = :message, execs = :execs,"
        " seconds = :seconds, rate = :rate, engine = ifnull(:engine, engine),"
        " engine_reason = iif(:engine IS NULL, engine_reason, :engine_reason),"
        " share = iif(:unscheduled, 0, share), slow_execs = :slow_execs WHERE name = :point");
    query_bind(query, ":state", activity->state);
    query_bind(query, ":message", activity->message);
    query_bind(query, ":execs", activity->execs);
    query_bind(query, ":slow_execs", activity->slow_execs);
    query_bind(query, ":unscheduled", activity->is_unscheduled);
    query_bind(query, ":seconds", activity->seconds);
    query_bind(query, ":rate", activity->rate);
    query_bind(query, ":engine", activity->engine);
    query_bind(query, ":engine_reason", activity->engine_reason);
    query_bind(query, ":point", point);
    return query_run(query, error);
}

bool point_status_write_reach(Store *store, const char *point, const PointReach *reach,
                              GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "UPDATE points SET share = :share, contexts = :contexts,"
               " blocks_covered = :covered, blocks_reachable = :reachable WHERE name = :point");
    query_bind(query, ":share", reach->share);
    query_bind(query, ":contexts", reach->contexts);
    query_bind(query, ":covered", reach->blocks_covered);
    query_bind(query, ":reachable", reach->blocks_reachable);
    query_bind(query, ":point", point);
    return query_run(query, error);
}
