#include "core/campaign/status.h"

#include "core/campaign/control.h"

static void point_status_free(void *data)
{
    PointStatus *point = data;
    g_free(point->name);
    g_free(point->state);
    g_free(point->message);
    g_free(point->engine);
    g_free(point->engine_reason);
    g_free(point);
}

void status_free(Status *status)
{
    if (!status)
        return;
    g_ptr_array_unref(status->points);
    g_free(status->message);
    g_free(status);
}

static const char *state_of(const Status *status, const char *stored, bool paused)
{
    if (g_strcmp0(stored, "failed") == 0)
        return stored;
    if (!status->running)
        return "stopped";
    if (paused || status->paused)
        return "paused";
    return stored && !g_str_equal(stored, "paused") ? stored : "waiting";
}

static bool read_point(Status *status, Store *store, const char *name, GError **error)
{
    g_autoptr(Query) row = store_query(
        store,
        "SELECT state, message, engine, engine_reason, execs, seconds, rate, share, contexts,"
        " length(host_blocks) / 4, blocks_covered, blocks_reachable,"
        " (SELECT count(*) FROM seeds WHERE point = ?1),"
        " (SELECT count(*) FROM wishes WHERE wish = 'focus' AND point = ?1),"
        " (SELECT count(*) FROM wishes WHERE wish = 'pause' AND point = ?1)"
        " FROM (SELECT 1) LEFT JOIN points ON name = ?1",
        "s", name);
    if (!query_next(row))
        return query_finish(row, error);
    PointStatus *point = g_new(PointStatus, 1);
    *point = (PointStatus){
        .name = g_strdup(name),
        .state = g_strdup(state_of(status, query_text(row, 0), query_int(row, 14))),
        .message = g_strdup(query_text(row, 1)),
        .engine = g_strdup(query_text(row, 2)),
        .engine_reason = g_strdup(query_text(row, 3)),
        .execs = (uint64_t)query_int(row, 4),
        .seconds = query_double(row, 5),
        .rate = status->running ? query_double(row, 6) : 0,
        .share = query_double(row, 7),
        .contexts = (uint32_t)query_int(row, 8),
        .blocks_host = (uint32_t)query_int(row, 9),
        .blocks_covered = (uint32_t)query_int(row, 10),
        .blocks_reachable = (uint32_t)query_int(row, 11),
        .seeds = (uint32_t)query_int(row, 12),
        .focused = status->running && query_int(row, 13),
    };
    status->rate += point->rate;
    g_ptr_array_add(status->points, point);
    return true;
}

static bool read_campaign(Status *status, Store *store, GError **error)
{
    g_autoptr(Query) row = store_query(store,
                                       "SELECT started, message, (SELECT count(*) FROM wishes"
                                       " WHERE wish = 'pause' AND point = '') FROM campaign",
                                       "");
    if (query_next(row)) {
        status->elapsed = (double)(g_get_real_time() - query_int(row, 0)) / G_USEC_PER_SEC;
        status->message = g_strdup(query_text(row, 1));
        status->paused = query_int(row, 2);
    }
    return query_finish(row, error);
}

static Status *read_status(bool running, const Config *config, Store *store, GError **error)
{
    g_autoptr(Status) status = g_new0(Status, 1);
    status->points = g_ptr_array_new_with_free_func(point_status_free);
    status->running = running;
    if (status->running && !read_campaign(status, store, error))
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (!read_point(status, store, config_point(config, i)->name, error))
            return NULL;
    }
    return g_steal_pointer(&status);
}

Status *status_read(const Project *project, const Config *config, Store *store, GError **error)
{
    return read_status(control_running(project), config, store, error);
}

Status *status_read_final(const Config *config, Store *store, GError **error)
{
    return read_status(false, config, store, error);
}
