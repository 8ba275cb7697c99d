#include "core/campaign/campaign.h"

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/campaign/internal.h"
#include "core/findings/triage/triage.h"
#include "core/project/doctor.h"
#include "core/project/runs.h"
#include "core/store/campaign_state.h"
#include "core/tagging/tag.h"

/* Leaves a processor to confirmations and to the user, where there are enough. */
static unsigned default_jobs(void)
{
    cpu_set_t allowed;
    unsigned count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return count >= 4 ? MIN(count - 1, 16) : count;
}

static bool check_asked_points(const Campaign *campaign, GError **error)
{
    const Program *program = target_program(campaign->target);
    for (const char *const *name = campaign->options->points; name && *name; name++) {
        if (config_find_point(campaign->config, *name))
            continue;
        const Function *function = program_find(program, *name, error);
        if (!function)
            return false;
        bool tagged = false;
        for (size_t i = 0; i < config_point_count(campaign->config); i++)
            tagged |=
                program_find(program, config_point(campaign->config, i)->name, NULL) == function;
        if (!tagged)
            return error_set(error, VIVO_ERROR_USAGE,
                             "%s is not a point; tag it with `vivo tag %s`", *name, *name);
    }
    return true;
}

static bool tag_if_need_be(Campaign *campaign, GError **error)
{
    if (config_point_count(campaign->config) > 0 || campaign->has_fuzzed)
        return true;
    g_autoptr(GPtrArray) tagged =
        tag_automatically(campaign->project, campaign->target, TAG_AUTO_DEFAULT, error);
    Config *config = tagged ? project_load_config(campaign->project, error) : NULL;
    if (!config)
        return false;
    config_unref(campaign->config);
    campaign->config = config;
    for (size_t i = 0; i < config_point_count(config); i++)
        task_report(campaign->task, TASK_NOTE, "tagged %s automatically: fuzz = %s",
                    config_point(config, i)->name, config_point(config, i)->fuzz.text);
    return true;
}

/* A running campaign falls back on its last good build and hosts. */
static bool open_target(Campaign *campaign, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Config) config = project_load_config(campaign->project, &problem);
    campaign->target =
        config ? target_open(campaign->project, config, campaign->task, &problem) : NULL;
    if (campaign->target) {
        g_clear_pointer(&campaign->config, config_unref);
        campaign->config = g_steal_pointer(&config);
        g_clear_pointer(&campaign->config_problem, g_free);
        return true;
    }
    if (!campaign->config || problem->code == VIVO_ERROR_CANCELLED) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    task_report(campaign->task, TASK_WARNING, "%s\ngoing on with the last good version",
                problem->message);
    g_free(campaign->config_problem);
    campaign->config_problem = g_strdup(problem->message);
    campaign->config_refused = config ? config_hash(config) : 0;
    campaign->target = target_open(campaign->project, campaign->config, campaign->task, error);
    return campaign->target != NULL;
}

static bool make_scheduler(Campaign *campaign, GError **error)
{
    const CampaignOptions *options = campaign->options;
    const Program *program = target_program(campaign->target);
    const Survey *survey = target_survey(campaign->target);
    g_autoptr(GArray) calls = corpus_indirect_calls(campaign->store, program_id(program), error);
    g_autoptr(GArray) favoured = calls && options->favoured
                                     ? options->favoured(campaign->target, options->data, error)
                                     : NULL;
    if (!calls || (options->favoured && !favoured))
        return false;
    campaign->scheduler =
        scheduler_new(program, survey_blocks(survey), survey_indirect_calls(survey),
                      options->schedule, g_rand_int(campaign->random));
    scheduler_add_indirect_calls(campaign->scheduler, calls);
    scheduler_favour(campaign->scheduler, favoured);
    return true;
}

static bool fuzz_target(Campaign *campaign, CampaignSummary *summary, GError **error)
{
    target_note_in_use(campaign->target, campaign->project);
    if (!check_asked_points(campaign, error) || !tag_if_need_be(campaign, error) ||
        !triage_recheck(campaign->store, campaign->config, campaign->target, campaign->task,
                        error) ||
        !make_scheduler(campaign, error))
        return false;
    campaign->triage = triage_thread_new(campaign->project, campaign->task, error);
    if (campaign->triage) {
        if (campaign->began == 0)
            campaign->began = campaign_now();
        campaign->reported_at = campaign_now();
        campaign->outdated = false;
        campaign->config_seen = 0;
        status_load_totals(campaign);
        follow_points(campaign, campaign->config,
                      campaign->has_fuzzed ? NULL : campaign_error(campaign));
        task_report(campaign->task, TASK_STEP, "fuzzing");
        loop_run(campaign);
        g_ptr_array_set_size(campaign->points, 0);
        campaign->focus = NULL;
        if (campaign->failure)
            g_propagate_error(error, g_steal_pointer(&campaign->failure));
    }
    summary->scheduling_seconds += scheduler_seconds_recomputing(campaign->scheduler);
    g_clear_pointer(&campaign->scheduler, scheduler_free);
    return !*error;
}

static bool fuzz_targets(Campaign *campaign, CampaignSummary *summary, GError **error)
{
    do {
        bool ok = open_target(campaign, error) && fuzz_target(campaign, summary, error);
        g_clear_pointer(&campaign->target, target_unref);
        if (!ok)
            return false;
    } while (campaign->outdated && !campaign->ending);
    summary->seconds = campaign->ended - campaign->began;
    summary->execs = campaign->execs;
    summary->scheduling_seconds += campaign->choosing_seconds;
    summary->config = config_ref(campaign->config);
    return true;
}

bool campaign_run(const Project *project, const CampaignOptions *options, Task *task,
                  CampaignSummary *summary, GError **error)
{
    *summary = (CampaignSummary){0};
    g_autofree char *afl = doctor_find_afl(error);
    g_autoptr(Store) store = afl ? store_open(project_state_folder(project), error) : NULL;
    if (!store || !campaign_state_start(store, error))
        return false;
    runs_remove_abandoned(project);
    Campaign campaign = {
        .project = project,
        .options = options,
        .task = task,
        .store = store,
        .mailbox = mailbox_new(),
        .random = options->has_seed ? g_rand_new_with_seed(options->seed) : g_rand_new(),
        .points = g_ptr_array_new_with_free_func((GDestroyNotify)point_run_free),
        .workers = g_ptr_array_new(),
        .n_jobs = options->jobs ? options->jobs : default_jobs(),
    };
    campaign.preparers =
        g_thread_pool_new(point_run_prepare, NULL, (int)campaign.n_jobs, false, NULL);
    GError *failure = NULL;
    bool ok = fuzz_targets(&campaign, summary, &failure);
    if (!ok)
        g_propagate_error(error, failure);
    g_thread_pool_free(campaign.preparers, false, true);
    g_ptr_array_unref(campaign.workers);
    g_ptr_array_unref(campaign.points);
    g_rand_free(campaign.random);
    mailbox_free(campaign.mailbox);
    g_clear_pointer(&campaign.config, config_unref);
    g_free(campaign.config_problem);
    return ok;
}
