/* Following vivo.conf and what other processes put into the store. */

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/store/requests.h"
#include "core/tagging/own_points.h"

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
        trial_follow(run, own_point_is(config, config_point(config, i)));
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
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (run->tagged && !run->is_candidate && !config_find_point(config, run->name))
            point_run_untag(run);
    }
    campaign->steering.store_revision = 0;
    return ok;
}

void follow_config(Campaign *campaign)
{
    g_autoptr(Config) config = config_watch_poll(campaign->config);
    if (!config)
        return;
    if (!target_follows(campaign->target, config)) {
        WorkspaceRecipe recipe = workspace_recipe(campaign->project, config);
        /* They hold the workspace, which a build needs for itself. */
        if (!workspace_is_current(target_workspace(campaign->target), &recipe)) {
            host_thread_stop(campaign);
            suite_thread_stop(campaign);
        }
        if (campaign->phase == PHASE_FUZZING)
            campaign->phase = PHASE_OUTDATED;
        return;
    }
    g_autoptr(GError) problem = NULL;
    bypassing_follow(campaign, config);
    follow_points(campaign, config, &problem);
    config_watch_accept(campaign->config, config, problem);
}

void follow_store(Campaign *campaign)
{
    /* Its own writes change only the lower half. */
    uint64_t revision = store_revision(campaign->store) | UINT32_MAX;
    if (revision == campaign->steering.store_revision)
        return;
    campaign->steering.store_revision = revision;
    g_autoptr(ControlRequests) requests = requests_read(campaign->store, campaign_error(campaign));
    if (!requests)
        return;
    if (requests->stop)
        campaign->phase = PHASE_ENDING;
    campaign->steering.stopped |= requests->stop;
    campaign->steering.paused = requests->paused;
    campaign->steering.focus = NULL;
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        run->paused = requests_name_paused(requests, run->name);
        if (run->tagged && g_strcmp0(requests->focus, run->name) == 0)
            campaign->steering.focus = run;
        if (run->inputs)
            point_corpus_take_merged(run);
    }
}
