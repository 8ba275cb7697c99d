#include "core/campaign/status.h"

#include "core/campaign/activity.h"
#include "core/campaign/control.h"
#include "core/store/candidates.h"
#include "core/store/requests.h"
#include "core/tagging/own_points.h"

void status_free(Status *status)
{
    if (!status)
        return;
    g_ptr_array_unref(status->points);
    g_ptr_array_unref(status->candidates);
    g_ptr_array_unref(status->machines);
    g_free(status->message);
    g_free(status->activity);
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
    if (status->stopping)
        return "stopping";
    if (status->paused || requests_name_paused(requests, point->name))
        return "paused";
    if (g_str_equal(point->state, "paused"))
        return "waiting";
    return point->state;
}

static bool read_point(Status *status, Store *store, const Config *config, const char *name,
                       const ControlRequests *requests, GError **error)
{
    PointStatus *point = point_status_read(store, name, error);
    if (!point)
        return false;
    char *state = g_strdup(state_of(status, point, requests));
    g_free(point->state);
    point->state = state;
    point->automatic = own_point_is(config, config_find_point(config, name));
    if (status->running)
        point->focused = g_strcmp0(requests->focus, name) == 0;
    if (!status->running || status->stopping)
        point->rate = 0;
    status->rate += point->rate;
    g_ptr_array_add(status->points, point);
    return true;
}

static const char *state_of_candidate(const Status *status, const StoredCandidate *candidate)
{
    if (candidate->state == CANDIDATE_ON_TRIAL && status->running && !status->stopping)
        return "trying";
    return candidate->reason ? "retired" : "untried";
}

static bool read_candidate(Status *status, Store *store, const StoredCandidate *stored,
                           GError **error)
{
    PointStatus *candidate = point_status_read(store, stored->point, error);
    if (!candidate)
        return false;
    g_free(candidate->state);
    g_free(candidate->message);
    candidate->state = g_strdup(state_of_candidate(status, stored));
    candidate->message = g_strdup(stored->reason);
    candidate->fuzz = g_strdup(stored->fuzz);
    candidate->automatic = true;
    if (!g_str_equal(candidate->state, "trying")) {
        candidate->rate = 0;
        candidate->share = 0;
    }
    status->rate += candidate->rate;
    g_ptr_array_add(status->candidates, candidate);
    return true;
}

static bool read_candidates(Status *status, Store *store, const Config *config, GError **error)
{
    static const char *const order[] = {"trying", "retired", "untried"};
    if (!own_points_are_wanted(config))
        return true;
    g_autoptr(GPtrArray) stored = candidates_list(store, error);
    if (!stored)
        return false;
    for (size_t state = 0; state < G_N_ELEMENTS(order); state++) {
        for (unsigned i = 0; i < stored->len; i++) {
            const StoredCandidate *candidate = stored->pdata[i];
            if (!g_str_equal(state_of_candidate(status, candidate), order[state]) ||
                config_find_point(config, candidate->point) ||
                own_point_is_banned(config, candidate->point))
                continue;
            if (!read_candidate(status, store, candidate, error))
                return false;
        }
    }
    return true;
}

unsigned status_count_candidates(const Status *status, const char *state)
{
    unsigned count = 0;
    for (unsigned i = 0; i < status->candidates->len; i++)
        count += g_str_equal(((const PointStatus *)status->candidates->pdata[i])->state, state);
    return count;
}

static Status *read_status(bool running, const Config *config, Store *store, GError **error)
{
    g_autoptr(ControlRequests) requests = requests_read(store, error);
    if (!requests)
        return NULL;
    g_autoptr(Status) status = g_new0(Status, 1);
    status->points = g_ptr_array_new_with_free_func((GDestroyNotify)point_status_free);
    status->candidates = g_ptr_array_new_with_free_func((GDestroyNotify)point_status_free);
    status->machines = g_ptr_array_new_with_free_func((GDestroyNotify)machine_status_free);
    status->running = running;
    status->paused = running && requests->paused;
    status->only_here = running && requests->only_here;
    status->stopping = running && requests->stop;
    if (running && !campaign_state_read(store, &status->elapsed, &status->message, error))
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (!read_point(status, store, config, config_point(config, i)->name, requests, error))
            return NULL;
    }
    return read_candidates(status, store, config, error) ? g_steal_pointer(&status) : NULL;
}

static void add_rates(GPtrArray *points, const MachineStatus *machine)
{
    for (unsigned i = 0; i < points->len; i++) {
        PointStatus *point = points->pdata[i];
        point->rate += machine_status_rate(machine, point->name);
    }
}

static void read_machines(Status *status, const Project *project)
{
    g_ptr_array_extend_and_steal(status->machines, machine_statuses_read(project));
    for (unsigned i = 0; i < status->machines->len; i++) {
        const MachineStatus *machine = status->machines->pdata[i];
        if (status->stopping)
            json_object_clear(machine->rates);
        add_rates(status->points, machine);
        add_rates(status->candidates, machine);
        status->rate += machine_status_rate(machine, NULL);
    }
}

uint64_t status_count_execs_elsewhere(const Status *status)
{
    uint64_t execs = 0;
    for (unsigned i = 0; i < status->machines->len; i++)
        execs += ((const MachineStatus *)status->machines->pdata[i])->execs;
    return execs;
}

Status *status_read(const Project *project, const Config *config, Store *store, GError **error)
{
    Status *status = read_status(control_running(project), config, store, error);
    if (status && status->running) {
        status->activity = activity_read(project);
        read_machines(status, project);
    }
    return status;
}

Status *status_read_final(const Project *project, const Config *config, Store *store,
                          GError **error)
{
    Status *status = read_status(false, config, store, error);
    if (status)
        read_machines(status, project);
    return status;
}
