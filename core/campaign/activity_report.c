/* What the campaign does beside fuzzing, as the progress of its task: see activity.h. */

#include "core/campaign/internal.h"

static const PointRun *find_run_in_preparation(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (run->preparing && !run->is_candidate)
            return run;
    }
    return NULL;
}

static bool any_job_fuzzes(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->jobs.count; i++) {
        if (campaign->jobs.items[i].fuzzing)
            return true;
    }
    return false;
}

static char *describe_points(const Campaign *campaign)
{
    const PointRun *run = find_run_in_preparation(campaign);
    if (run) {
        g_autofree char *work = g_strconcat("recording the calls of ", run->name, NULL);
        g_autofree char *progress = task_describe(run->preparing);
        return g_strjoin(": ", work, progress, NULL);
    }
    if (!campaign->jobs.has_fuzzed && !any_job_fuzzes(campaign) && !campaign->steering.paused)
        return g_strdup("starting a host and AFL++");
    return trials_describe(campaign);
}

static char *describe_synthesis(const Campaign *campaign, bool in_full)
{
    if (!campaign->synthesis.task)
        return NULL;
    g_autofree char *state = in_full ? task_describe(campaign->synthesis.task) : NULL;
    return g_strjoin(": ", "synthesising drivers", state, NULL);
}

void activity_report(const Campaign *campaign)
{
    /* A test's name may fill the line, so that comes last. */
    char *suite = suite_thread_is_running(campaign) ? task_describe(campaign->suite.task) : NULL;
    char *parts[] = {
        describe_points(campaign),
        describe_synthesis(campaign, suite == NULL),
        suite,
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i])
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", parts[i]);
        g_free(parts[i]);
    }
    task_set_progress(campaign->task, "%s", text->str);
}
