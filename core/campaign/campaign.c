#include "core/campaign/campaign.h"

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/load.h"
#include "core/base/syntax.h"
#include "core/campaign/internal.h"
#include "core/discovery/discovery.h"
#include "core/discovery/sample_contents.h"
#include "core/findings/triage/triage.h"
#include "core/project/doctor.h"
#include "core/project/runs.h"
#include "core/store/campaign_state.h"
#include "core/store/unexamined.h"

/* Leaves a processor to confirmations and to the user, where there are enough. */
static unsigned default_jobs(void)
{
    unsigned count = processor_count();
    return count >= 4 ? MIN(count - 1, 16) : count;
}

static bool is_tagged(const Config *config, const Program *program, const Function *function)
{
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (program_find(program, config_point(config, i)->name, NULL) == function)
            return true;
    }
    return false;
}

static bool check_asked_points(const Campaign *campaign, GError **error)
{
    const Program *program = target_program(campaign->target);
    const Config *config = config_watch_current(campaign->config);
    for (const char *const *name = campaign->options->points; name && *name; name++) {
        if (config_find_point(config, *name))
            continue;
        const Function *function = program_find(program, *name, error);
        if (!function)
            return false;
        g_autofree char *word = syntax_shell_word(*name);
        if (!is_tagged(config, program, function))
            return error_set(error, VIVO_ERROR_USAGE,
                             "%s is not a point; tag it with `vivo tag %s`", *name, word);
    }
    return true;
}

/* A running campaign falls back on its last good build and hosts. */
static bool open_target(Campaign *campaign, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Config) config = discovery_load_config(campaign->project, campaign->task, &problem);
    if (config)
        campaign->target = target_open_to_extent(campaign->project, config, SUITE_BEGINNING,
                                                 campaign->task, &problem);
    if (campaign->target) {
        config_watch_accept(campaign->config, config, NULL);
        return true;
    }
    const Config *last_good = config_watch_current(campaign->config);
    if (!last_good || problem->code == VIVO_ERROR_CANCELLED) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    config_watch_refuse(campaign->config, config, problem);
    campaign->target =
        target_open_to_extent(campaign->project, last_good, SUITE_BEGINNING, campaign->task, error);
    return campaign->target != NULL;
}

static bool make_scheduler(Campaign *campaign, GError **error)
{
    const CampaignOptions *options = campaign->options;
    const Program *program = target_program(campaign->target);
    const Survey *survey = target_survey(campaign->target);
    g_autoptr(GArray) calls = corpus_indirect_calls(campaign->store, program, error);
    if (!calls)
        return false;
    g_autoptr(GArray) favoured = NULL;
    if (options->favoured &&
        !(favoured = options->favoured(campaign->target, options->data, error)))
        return false;
    campaign->scheduler =
        scheduler_new(program, survey_blocks(survey), survey_indirect_calls(survey),
                      options->schedule, g_rand_int(campaign->random));
    scheduler_add_indirect_calls(campaign->scheduler, calls);
    scheduler_favour(campaign->scheduler, favoured);
    return true;
}

/* What the campaign leaves undone, for the points that it was to fuzz. */
static void sum_up_points(Campaign *campaign, CampaignSummary *summary)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (!run->tagged && !run->is_own)
            continue;
        bool counts = run->tagged && !run->is_candidate && !run->failure;
        if (counts && !g_hash_table_contains(campaign->jobs.fuzzed_points, run->name))
            summary->unfuzzed_points++;
        else if (counts && run->inputs)
            summary->unchecked_seeds += point_corpus_count_unchecked(&run->corpus);
        g_autoptr(GPtrArray) failures =
            unexamined_list(campaign->store, run->name, campaign_error(campaign));
        for (unsigned j = 0; failures && j < failures->len; j++) {
            const UnexaminedFailure *failure = failures->pdata[j];
            if (failure->outcome == OUTCOME_CRASHED)
                summary->unexamined_crashes++;
            else
                summary->unexamined_hangs++;
        }
    }
}

static void sum_up_coverage(Campaign *campaign, CampaignSummary *summary)
{
    g_autoptr(Reach) reach = reach_new(campaign->target);
    if (reach_refresh(reach, config_watch_current(campaign->config), campaign->store,
                      campaign_error(campaign)))
        summary->coverage = coverage_summarize(reach);
    const Totals *totals = &campaign->totals;
    summary->seconds_without_gain = MAX(totals->ended - MAX(totals->gained_at, totals->began), 0);
}

static BackgroundThread *start_background(Campaign *campaign, const BackgroundOps *ops)
{
    return background_thread_new(ops, campaign->target, config_watch_current(campaign->config),
                                 campaign->jobs.count, campaign->task, campaign_error(campaign));
}

/* With the scheduler and the triage thread in place. A failure is left in the campaign. */
static void fuzz_points(Campaign *campaign, CampaignSummary *summary)
{
    Config *config = config_watch_current(campaign->config);
    if (campaign->totals.began == 0)
        campaign->totals.began = campaign_now();
    campaign->totals.reported_at = campaign_now();
    campaign->phase = PHASE_FUZZING;
    config_watch_reread(campaign->config);
    status_load_totals(campaign);
    campaign->samples =
        sample_contents_read(project_root(campaign->project), target_tree(campaign->target));
    follow_points(campaign, config, campaign->jobs.has_fuzzed ? NULL : campaign_error(campaign));
    campaign->proof = start_background(campaign, &background_proving);
    campaign->minimizer = start_background(campaign, &background_minimizing);
    task_report(campaign->task, TASK_STEP, "fuzzing");
    task_end_step(campaign->task);
    loop_run(campaign);
    if (campaign->phase == PHASE_ENDING) {
        task_end_step(campaign->task);
        task_set_progress(campaign->task, "summing up the coverage");
        sum_up_points(campaign, summary);
        sum_up_coverage(campaign, summary);
    }
    g_ptr_array_set_size(campaign->points.runs, 0);
    g_clear_pointer(&campaign->samples, g_ptr_array_unref);
    campaign->steering.focus = NULL;
}

/* Each once in a campaign. A tagged program shows its crash as that of a seed. */
static void report_crashed_hosts(Campaign *campaign, Config *config)
{
    const Program *program = target_program(campaign->target);
    const Survey *survey = target_survey(campaign->target);
    const GArray *crashes = survey_crashes(survey);
    for (guint i = 0; i < crashes->len; i++) {
        CrashedProcess crashed = g_array_index(crashes, CrashedProcess, i);
        const char *host = survey_host(survey, crashed.host)->name;
        if (!is_tagged(config, program, program_function(program, crashed.main)) &&
            g_hash_table_add(campaign->crashed_hosts, g_strdup(host)))
            triage_thread_take_crashed_host(campaign->triage, config, campaign->target, crashed);
    }
}

/* Known findings are replayed first. Under a limit on time, the thread gets those that would hold
 * the campaign up. */
static bool start_triage(Campaign *campaign, GError **error)
{
    Config *config = config_watch_current(campaign->config);
    double seconds =
        campaign->options->seconds > 0 ? loop_grace_seconds(campaign->options) : G_MAXDOUBLE;
    g_auto(GStrv) left = triage_recheck_for(campaign->store, config, campaign->target, seconds,
                                            campaign->task, error);
    campaign->triage = left ? triage_thread_new(campaign->project, campaign->bypassing.shared,
                                                campaign->task, error)
                            : NULL;
    if (!campaign->triage)
        return false;
    for (char **id = left; *id; id++)
        triage_thread_replay(campaign->triage, config, campaign->target, *id);
    if (trials_may_choose(campaign))
        report_crashed_hosts(campaign, config);
    return true;
}

static bool fuzz_target(Campaign *campaign, CampaignSummary *summary, GError **error)
{
    target_note_in_use(campaign->target, campaign->project);
    if (host_thread_start_or_wait(campaign) || suite_thread_wait_if_needed(campaign) ||
        synthesis_run_if_needed(campaign)) {
        campaign->phase = PHASE_OUTDATED;
        return true;
    }
    if (!campaign->jobs.has_fuzzed && task_cancelled(campaign->task, error))
        return false;
    task_end_step(campaign->task);
    task_set_progress(campaign->task, "choosing and weighing the points");
    if (!check_asked_points(campaign, error) || !trials_start(campaign, error) ||
        !make_scheduler(campaign, error))
        return false;
    if (bypassing_start(campaign, campaign_error(campaign)) &&
        start_triage(campaign, campaign_error(campaign)))
        fuzz_points(campaign, summary);
    bypassing_end(campaign);
    summary->scheduling_seconds += scheduler_seconds_recomputing(campaign->scheduler);
    g_clear_pointer(&campaign->scheduler, scheduler_free);
    if (!campaign->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&campaign->failure));
    return false;
}

static bool fuzz_targets(Campaign *campaign, CampaignSummary *summary, GError **error)
{
    do {
        g_autoptr(GError) problem = NULL;
        bool ok = open_target(campaign, &problem) && fuzz_target(campaign, summary, &problem);
        g_clear_pointer(&campaign->target, target_unref);
        /* Stopping between two targets is an end as any other, but for the sum of the coverage. */
        if (!ok && campaign->jobs.has_fuzzed && problem->code == VIVO_ERROR_CANCELLED)
            break;
        if (!ok) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    } while (campaign->phase == PHASE_OUTDATED);
    const Totals *totals = &campaign->totals;
    summary->seconds = totals->ended - totals->began;
    summary->execs = totals->execs;
    summary->stopped_on_finding =
        campaign->options->stop_on_finding && totals->has_finding && !campaign->steering.stopped;
    summary->unreplayed_findings = totals->unreplayed_findings;
    summary->untried_proofs = totals->untried_proofs;
    summary->unchecked_seeds += totals->unchecked_seeds;
    summary->scheduling_seconds += totals->choosing_seconds;
    summary->config = config_ref(config_watch_current(campaign->config));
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
        .config = config_watch_new(project, task),
        .crashed_hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .synthesis.dropped = g_ptr_array_new_with_free_func(g_free),
    };
    unsigned n_jobs = options->jobs ? options->jobs : default_jobs();
    points_init(&campaign.points, n_jobs);
    jobs_init(&campaign.jobs, n_jobs, campaign.mailbox);
    bool ok = fuzz_targets(&campaign, summary, error);
    host_thread_stop(&campaign);
    suite_thread_stop(&campaign);
    jobs_clear(&campaign.jobs);
    points_clear(&campaign.points);
    g_ptr_array_unref(campaign.synthesis.dropped);
    g_hash_table_unref(campaign.crashed_hosts);
    config_watch_free(campaign.config);
    g_rand_free(campaign.random);
    mailbox_free(campaign.mailbox);
    return ok;
}
