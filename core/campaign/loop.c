/* The main thread's loop, for as long as one target lasts. */

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/reach/sweep.h"
#include "core/store/requests.h"

#define TICK_MS 25
#define REPORT_SECONDS 0.25

/* How long the end may take, for checking the last seeds and confirming the last failures. A limit
 * on executions alone says nothing about time, and such a campaign should give the same result on a
 * busy machine. */
#define GRACE_PART_OF_TIME 0.1
#define GRACE_SECONDS_MIN 3.0
#define GRACE_SECONDS_MAX 30.0
#define GRACE_SECONDS_UNTIMED 60.0
#define GRACE_PART_FOR_WORKERS 0.5
#define MINIMIZING_SECONDS_MAX 10.0
#define CANCELLED_WORKER_SECONDS 0.3

static void wait_and_serve(Campaign *campaign)
{
    if (!worker_pool_wait(campaign->jobs.pool, TICK_MS))
        return;
    bool begun = store_begin(campaign->store, campaign_error(campaign));
    mailbox_run(campaign->mailbox);
    if (begun)
        store_end(campaign->store, true, campaign_error(campaign));
}

/* Or may come to have one. */
static bool has_sound_point(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        bool awaits_verdict =
            run->is_own && run->trial.under_way && campaign->phase == PHASE_FUZZING;
        if (run->tagged && (!run->failure || awaits_verdict))
            return true;
    }
    return trials_can_go_on(campaign) || host_thread_is_pending(campaign) ||
           synthesis_is_pending(campaign) || suite_thread_is_running(campaign) ||
           target_has_newer_suite(campaign->target);
}

/* If every point fails before any has been fuzzed, the first failure ends the campaign. So
 * failures become warnings only once fuzzing has begun. */
static void review_points(Campaign *campaign)
{
    bool all_failed = !campaign->jobs.has_fuzzed && campaign->phase != PHASE_OUTDATED &&
                      !has_sound_point(campaign);
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (all_failed && run->tagged && !campaign->failure)
            campaign->failure = g_error_copy(run->failure);
        if (!campaign->jobs.has_fuzzed)
            continue;
        if (run->failure && !run->failure_told)
            task_report(campaign->task, TASK_WARNING, "%s", run->failure->message);
        run->failure_told = run->failure != NULL;
    }
}

static bool has_reached_limit(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    if (options->seconds > 0 && campaign_now() - campaign->totals.began >= options->seconds)
        return true;
    /* With every point failed, this limit would never be reached. */
    if (options->execs && (campaign->totals.execs >= options->execs || !has_sound_point(campaign)))
        return true;
    if (options->stop_on_finding &&
        (campaign->totals.has_finding || triage_thread_has_news(campaign->triage)))
        return true;
    return task_cancelled(campaign->task, NULL);
}

static void report_progress(const Campaign *campaign)
{
    const Program *program = target_program(campaign->target);
    const uint8_t *marks = scheduler_total_marks(campaign->scheduler);
    CampaignProgress progress = {.config = config_watch_current(campaign->config),
                                 .execs = campaign->totals.execs};
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        for (uint32_t j = 0; function->is_library && j < function->n_blocks; j++) {
            progress.blocks_host += (marks[function->first_block + j] & MARK_HOST) != 0;
            progress.blocks_covered += (marks[function->first_block + j] & MARKS_COVERED) != 0;
            progress.blocks_total++;
        }
    }
    campaign->options->progress(&progress, campaign->options->data);
}

static void tick(Campaign *campaign)
{
    worker_pool_watch(campaign->jobs.pool);
    follow_config(campaign);
    follow_store(campaign);
    if (campaign->phase == PHASE_FUZZING)
        trials_review(campaign);
    if (campaign->phase == PHASE_FUZZING)
        synthesis_review(campaign);
    if (campaign->phase == PHASE_FUZZING)
        suite_thread_review(campaign);
    if (campaign->phase == PHASE_FUZZING && campaign->jobs.has_fuzzed && !campaign->steering.paused)
        points_complete_inputs(&campaign->points, campaign_now() - campaign->totals.began);
    review_points(campaign);
    if (campaign_now() - campaign->totals.reported_at < REPORT_SECONDS)
        return;
    activity_report(campaign);
    status_write(campaign);
    if (campaign->options->progress)
        report_progress(campaign);
}

double loop_grace_seconds(const CampaignOptions *options)
{
    if (options->execs && options->seconds == 0)
        return GRACE_SECONDS_UNTIMED;
    return CLAMP(options->seconds * GRACE_PART_OF_TIME, GRACE_SECONDS_MIN, GRACE_SECONDS_MAX);
}

static void end_workers(Campaign *campaign, double patience)
{
    const GPtrArray *assignments = campaign->jobs.assignments;
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        task_cancel(g_steal_pointer(&run->preparing));
    }
    for (unsigned i = 0; i < assignments->len; i++) {
        if (campaign->phase == PHASE_ENDING)
            assignment_give_checks(assignments->pdata[i], G_MAXUINT);
        assignment_retire(assignments->pdata[i]);
    }
    while (assignments->len || campaign->points.n_preparing) {
        if (task_cancelled(campaign->task, NULL))
            patience = CANCELLED_WORKER_SECONDS;
        if (campaign_now() - campaign->totals.ended > patience)
            worker_pool_hurry(campaign->jobs.pool);
        task_set_progress(campaign->task, "%u left",
                          assignments->len + campaign->points.n_preparing);
        wait_and_serve(campaign);
    }
}

/* Proofs take a build. They may use what an early end has left of the campaign's time. */
static double seconds_for_proofs(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    const Totals *totals = &campaign->totals;
    if (campaign->phase != PHASE_ENDING || campaign->failure)
        return 0;
    double deadline = totals->ended + GRACE_SECONDS_UNTIMED;
    if (campaign->steering.stopped)
        deadline = totals->ended + GRACE_SECONDS_MIN;
    else if (options->seconds > 0)
        deadline = MIN(deadline, totals->began + options->seconds + loop_grace_seconds(options));
    return deadline - campaign_now();
}

/* Proofs go on meanwhile, and come last since a minimised input may need one. */
static void end_background_work(Campaign *campaign)
{
    if (campaign->minimizer)
        background_thread_finish(g_steal_pointer(&campaign->minimizer),
                                 MIN(seconds_for_proofs(campaign) / 2, MINIMIZING_SECONDS_MAX));
    if (campaign->proof)
        background_thread_finish(g_steal_pointer(&campaign->proof), seconds_for_proofs(campaign));
    campaign->totals.untried_proofs = background_count_provable(campaign->store, campaign->target);
}

static void wind_down(Campaign *campaign)
{
    Totals *totals = &campaign->totals;
    totals->ended = campaign_now();
    /* Other processes tell by the request that it is stopping, whatever has ended it. */
    if (campaign->phase == PHASE_ENDING)
        requests_stop(campaign->store, campaign_error(campaign));
    if (campaign->phase == PHASE_OUTDATED)
        task_report(campaign->task, TASK_STEP, "restarting the workers, as the hosts have changed");
    else
        task_report(campaign->task, TASK_STEP, "ending the workers");
    status_write(campaign);
    trials_end(campaign);
    synthesis_stop(campaign);
    double grace = loop_grace_seconds(campaign->options);
    end_workers(campaign, grace * GRACE_PART_FOR_WORKERS);
    status_write(campaign);
    double left = MAX(totals->ended + grace - campaign_now(), grace / 2);
    TriageRemains remains = triage_thread_finish(g_steal_pointer(&campaign->triage), left);
    totals->has_finding |= remains.has_news;
    if (campaign->options->stop_on_finding && totals->has_finding)
        campaign->phase = PHASE_ENDING;
    end_background_work(campaign);
    if (campaign->phase != PHASE_ENDING)
        return;
    totals->unchecked_seeds += remains.unchecked;
    totals->unreplayed_findings = remains.unreplayed;
}

void loop_run(Campaign *campaign)
{
    double ticked = 0;
    while (!campaign->failure && campaign->phase == PHASE_FUZZING) {
        jobs_assign(campaign);
        wait_and_serve(campaign);
        jobs_enforce(campaign);
        if (campaign_now() - ticked >= TICK_MS / 1000.0) {
            ticked = campaign_now();
            tick(campaign);
        }
        if (has_reached_limit(campaign))
            campaign->phase = PHASE_ENDING;
    }
    review_points(campaign);
    wind_down(campaign);
}
