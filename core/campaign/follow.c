/* Following vivo.conf and what other processes put into the store. */

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/project/manifest.h"
#include "core/store/requests.h"

/* Any spelling of the function will do. */
static bool names_point(const Program *program, const char *given, const char *point)
{
    const Function *function = program_find(program, given, NULL);
    return g_str_equal(given, point) ||
           (function && function == program_find(program, point, NULL));
}

static bool is_asked_for(const Campaign *campaign, const char *name)
{
    const char *const *asked = campaign->options->points;
    for (; asked && *asked; asked++) {
        if (names_point(target_program(campaign->target), *asked, name))
            return true;
    }
    return !asked;
}

/* A point that does not compile keeps its last good version, and the others follow. */
bool follow_points(Campaign *campaign, Config *config, GError **error)
{
    bool ok = true;
    for (size_t i = 0; i < config_point_count(config); i++) {
        const char *name = config_point(config, i)->name;
        if (!is_asked_for(campaign, name))
            continue;
        g_autoptr(GError) problem = NULL;
        g_autoptr(Point) point = point_new(campaign->target, config, name, &problem);
        PointRun *run = point_run_find(campaign, name);
        if (!run)
            run = point_run_new(campaign, name);
        if (point)
            point_run_follow(run, config, point);
        else if (!run->inputs && !run->preparing)
            point_run_fail(run, problem);
        run->tagged = true;
        /* A driver goes stale with the library, which is no fault of vivo.conf's. */
        const Driver *driver = target_driver(campaign->target, name);
        if (driver && driver->failure)
            continue;
        if (!point && ok)
            g_propagate_error(error, g_steal_pointer(&problem));
        ok &= point != NULL;
    }
    for (unsigned i = 0; i < campaign->points->len; i++) {
        PointRun *run = campaign->points->pdata[i];
        if (run->tagged && !config_find_point(config, run->name))
            point_run_untag(run);
    }
    campaign->store_revision_seen = 0;
    return ok;
}

static uint64_t file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 1;
    return (uint64_t)manifest_nanoseconds(status.st_ctim) ^ status.st_ino << 40 ^
           (uint64_t)status.st_size << 20;
}

static void set_problem(Campaign *campaign, const GError *problem)
{
    if (problem && g_strcmp0(problem->message, campaign->config_problem) != 0)
        task_report(campaign->task, TASK_WARNING, "%s; going on with the last good version",
                    problem->message);
    g_free(campaign->config_problem);
    campaign->config_problem = problem ? g_strdup(problem->message) : NULL;
}

void follow_config(Campaign *campaign)
{
    uint64_t stamp = file_stamp(project_config_path(campaign->project));
    if (stamp == campaign->config_seen)
        return;
    campaign->config_seen = stamp;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Config) config = project_load_config(campaign->project, &problem);
    if (config && config_hash(config) == campaign->config_refused)
        return;
    if (config && !target_follows(campaign->target, config)) {
        campaign->outdated = true;
        return;
    }
    if (config &&
        (config_hash(config) != config_hash(campaign->config) || campaign->config_problem)) {
        follow_points(campaign, config, &problem);
        config_unref(campaign->config);
        campaign->config = g_steal_pointer(&config);
    }
    set_problem(campaign, problem);
}

void follow_store(Campaign *campaign)
{
    /* Its own writes change only the lower half. */
    uint64_t revision = store_revision(campaign->store) | UINT32_MAX;
    if (revision == campaign->store_revision_seen)
        return;
    campaign->store_revision_seen = revision;
    g_autoptr(ControlRequests) requests = requests_read(campaign->store, campaign_error(campaign));
    if (!requests)
        return;
    if (requests->stop)
        campaign->ending = true;
    campaign->paused = requests->paused;
    campaign->focus = NULL;
    for (unsigned i = 0; i < campaign->points->len; i++) {
        PointRun *run = campaign->points->pdata[i];
        run->paused = requests_name_paused(requests, run->name);
        if (run->tagged && g_strcmp0(requests->focus, run->name) == 0)
            campaign->focus = run;
        if (run->inputs)
            point_run_take_merged(run);
    }
}
