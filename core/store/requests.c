/* They are the rows of the table `wishes`, in which the point "" is the whole campaign. */
#include "core/store/requests.h"

#include "core/base/strings.h"
#include "core/store/connection.h"
#include "core/store/query.h"

ControlRequests *requests_read(Store *store, GError **error)
{
    g_autoptr(ControlRequests) requests = g_new0(ControlRequests, 1);
    requests->paused_points = g_new0(char *, 1);
    g_autoptr(Query) query =
        query_new(store, "SELECT wish, point FROM wishes ORDER BY wish, point");
    while (query_next(query)) {
        const char *kind = query_text(query, "wish");
        const char *point = query_text(query, "point");
        if (g_str_equal(kind, "stop"))
            requests->stop = true;
        else if (g_str_equal(kind, "pause") && !*point)
            requests->paused = true;
        else if (g_str_equal(kind, "pause"))
            strings_append(&requests->paused_points, point);
        else if (g_str_equal(kind, "only-here"))
            requests->only_here = true;
        else if (g_str_equal(kind, "focus") && !requests->focus)
            requests->focus = g_strdup(point);
    }
    return query_finish(query, error) ? g_steal_pointer(&requests) : NULL;
}

void requests_free(ControlRequests *requests)
{
    if (!requests)
        return;
    g_strfreev(requests->paused_points);
    g_free(requests->focus);
    g_free(requests);
}

bool requests_name_paused(const ControlRequests *requests, const char *point)
{
    return g_strv_contains((const char *const *)requests->paused_points, point);
}

static bool add_request(Store *store, const char *kind, const char *point, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "INSERT OR IGNORE INTO wishes (wish, point) VALUES (:kind, ifnull(:point, ''))");
    query_bind(query, ":kind", kind);
    query_bind(query, ":point", point);
    return query_run(query, error);
}

bool requests_stop(Store *store, GError **error)
{
    return add_request(store, "stop", NULL, error);
}

bool requests_pause(Store *store, const char *point, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = store_run_script(store, "DELETE FROM wishes WHERE wish = 'only-here'", error) &&
              add_request(store, "pause", point, error);
    return store_end(store, ok, error);
}

bool requests_pause_here(Store *store, const char *point, GError **error)
{
    return add_request(store, "only-here", NULL, error) &&
           add_request(store, "pause", point, error);
}

/* To resume one point of a paused campaign, each of the others must be paused. */
static bool resume_point(Store *store, const char *point, GError **error)
{
    if (!store_run_script(
            store,
            "INSERT OR IGNORE INTO wishes SELECT 'pause', name FROM points"
            " WHERE EXISTS (SELECT * FROM wishes WHERE wish = 'pause' AND point = '')",
            error))
        return false;
    g_autoptr(Query) query =
        query_new(store, "DELETE FROM wishes WHERE wish = 'pause' AND point IN (:point, '')");
    query_bind(query, ":point", point);
    return query_run(query, error);
}

bool requests_resume(Store *store, const char *point, GError **error)
{
    if (!point)
        return store_run_script(store, "DELETE FROM wishes WHERE wish IN ('pause', 'only-here')",
                                error);
    if (!store_begin(store, error))
        return false;
    return store_end(store, resume_point(store, point, error), error);
}

bool requests_focus(Store *store, const char *point, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = store_run_script(store, "DELETE FROM wishes WHERE wish = 'focus'", error);
    if (ok && point)
        ok = add_request(store, "focus", point, error);
    return store_end(store, ok, error);
}

static bool steer_alike(const ControlRequests *one, const ControlRequests *other)
{
    return one->paused == other->paused && g_strcmp0(one->focus, other->focus) == 0 &&
           g_strv_equal((const char *const *)one->paused_points,
                        (const char *const *)other->paused_points);
}

bool requests_follow(Store *store, const ControlRequests *wanted, GError **error)
{
    g_autoptr(ControlRequests) present = requests_read(store, error);
    if (!present)
        return false;
    if (steer_alike(present, wanted))
        return true;
    if (!store_begin(store, error))
        return false;
    bool ok = store_run_script(store, "DELETE FROM wishes WHERE wish != 'stop'", error);
    if (ok && wanted->paused)
        ok = add_request(store, "pause", NULL, error);
    if (ok && wanted->focus)
        ok = add_request(store, "focus", wanted->focus, error);
    for (char **point = wanted->paused_points; ok && *point; point++)
        ok = add_request(store, "pause", *point, error);
    return store_end(store, ok, error);
}

bool requests_clear(Store *store, GError **error)
{
    return store_run_script(store, "DELETE FROM wishes", error);
}
