#include "core/campaign/status.h"

#include "core/campaign/control.h"
#include "core/store/requests.h"

void status_free(Status *status)
{
    if (!status)
        return;
    g_ptr_array_unref(status->points);
    g_free(status->message);
    g_free(status);
}

/* A request shows at once, although the campaign may not have seen it yet. */
static const char *state_of(const Status *status, const PointStatus *point,
                            const ControlRequests *requests)
{
    if (g_str_equal(point->state, "failed"))
        return "failed";
    if (!status->running)
        return "stopped";
    if (status->paused || requests_name_paused(requests, point->name))
        return "paused";
    if (g_str_equal(point->state, "paused"))
        return "waiting";
    return point->state;
}

static bool read_point(Status *status, Store *store, const char *name,
                       const ControlRequests *requests, GError **error)
{
    PointStatus *point = point_status_read(store, name, error);
    if (!point)
        return false;
    char *state = g_strdup(state_of(status, point, requests));
    g_free(point->state);
    point->state = state;
    if (status->running)
        point->focused = g_strcmp0(requests->focus, name) == 0;
    else
        point->rate = 0;
    status->rate += point->rate;
    g_ptr_array_add(status->points, point);
    return true;
}

static Status *read_status(bool running, const Config *config, Store *store, GError **error)
{
    g_autoptr(ControlRequests) requests = requests_read(store, error);
    if (!requests)
        return NULL;
    g_autoptr(Status) status = g_new0(Status, 1);
    status->points = g_ptr_array_new_with_free_func((GDestroyNotify)point_status_free);
    status->running = running;
    status->paused = running && requests->paused;
    if (running && !campaign_state_read(store, &status->elapsed, &status->message, error))
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (!read_point(status, store, config_point(config, i)->name, requests, error))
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
