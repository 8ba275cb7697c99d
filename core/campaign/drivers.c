/* Drivers that nobody has asked for, synthesised in batches: one for each build, and another
 * whenever the campaign has stalled. Those also drive what tests call, since a test may pass only
 * objects that no input steers.
 *
 * A thread synthesises them while the campaign goes on. They then belong to the build (see
 * drivers_proposed_path), so the target is opened once more, and trials.c finds them among its
 * candidates. The campaign waits for them instead if it has nothing else to fuzz, or if its only
 * limit is one on executions, under which a busy machine should give the same result. */

#include "core/base/error.h"
#include "core/base/load.h"
#include "core/base/text.h"
#include "core/campaign/internal.h"
#include "core/driver_synth/synth.h"
#include "core/project/confinement.h"
#include "core/tagging/driver_points.h"
#include "core/tagging/tag.h"

#define STALLED_SECONDS 5.0
#define STALLED_SECONDS_BESIDE_TESTS 30.0
/* Of the campaign's time so far. Each batch restarts all workers, which takes longer the more
 * points and seeds there are. */
#define STALLED_PART 0.05
#define DRIVERS_MAX 50
#define EXECS_LEFT_MIN 20000 /* for which it is worth waiting */

static uint64_t build_stamp(const Campaign *campaign)
{
    return workspace_stamp(target_workspace(campaign->target));
}

static bool has_function_to_drive(const Target *target)
{
    const Program *program = target_program(target);
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        if (driver_points_want(program, target_survey(target), program_function(program, i)))
            return true;
    }
    return false;
}

bool synthesis_is_pending(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    if (campaign->jobs.has_fuzzed && !campaign->synthesis.is_wanted_now && options->execs &&
        campaign->totals.execs + EXECS_LEFT_MIN >= options->execs)
        return false;
    return campaign->synthesis.sought_for != build_stamp(campaign) &&
           !target_proposed_drivers(campaign->target) && trials_may_choose(campaign) &&
           has_function_to_drive(campaign->target) &&
           confinement_permits_guesses(campaign->project);
}

/* In any thread. A failure ends no campaign. */
static void synthesise(Campaign *campaign, Task *task)
{
    Synthesis *synthesis = &campaign->synthesis;
    SynthOptions options = {
        .unasked = true, .tried = synthesis->dropped, .drives_all = synthesis->is_further_batch};
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) results = synth_run(campaign->project, &options, task, &error);
    synthesis->ended_at = campaign_now();
    bool is_cancelled = !results && error->code == VIVO_ERROR_CANCELLED;
    if (!is_cancelled && (!results || (options.drives_all && results->len < SYNTH_TOP_DEFAULT)))
        synthesis->exhausted_for = build_stamp(campaign);
    if (!results && !is_cancelled)
        task_report(campaign->task, TASK_WARNING, "no drivers were synthesised: %s",
                    error->message);
    unsigned kept = 0;
    for (unsigned i = 0; results && i < results->len; i++) {
        const SynthResult *result = results->pdata[i];
        kept += result->kept;
        if (!result->kept)
            g_ptr_array_add(synthesis->dropped, g_strdup(result->point));
    }
    if (kept > 0)
        task_report(campaign->task, TASK_NOTE,
                    "synthesised %u driver%s for what the hosts leave untried", kept,
                    text_plural(kept));
    else if (results && results->len > 0)
        task_report(campaign->task, TASK_NOTE,
                    "no synthesised driver was of use; `vivo synth` says why");
}

static bool has_nothing_to_fuzz(const Campaign *campaign)
{
    const Config *config = config_watch_current(campaign->config);
    if (config_point_count(config) > 0)
        return false;
    g_autoptr(GPtrArray) chosen = tag_choose(campaign->target, config, TAG_AUTO_USUAL);
    return chosen->len == 0;
}

bool synthesis_run_if_needed(Campaign *campaign)
{
    Synthesis *synthesis = &campaign->synthesis;
    bool is_needed = synthesis_is_pending(campaign) &&
                     (synthesis->is_wanted_now || has_nothing_to_fuzz(campaign));
    synthesis->is_wanted_now = false;
    if (!is_needed)
        return false;
    synthesis->is_further_batch = false;
    synthesise(campaign, campaign->task);
    synthesis->sought_for = build_stamp(campaign);
    return target_lacks_proposed_drivers(campaign->target);
}

static void *run_thread(void *data)
{
    Campaign *campaign = data;
    synthesise(campaign, campaign->synthesis.task);
    g_atomic_int_set(&campaign->synthesis.has_ended, true);
    return NULL;
}

static double seconds_stalled(const Campaign *campaign)
{
    return campaign_now() - MAX(campaign->totals.gained_at, campaign->totals.began);
}

/* Tests that are yet to come may reach the same functions, and each batch of them makes the
 * synthesis begin again. */
static bool is_due(const Campaign *campaign)
{
    double stalled = seconds_stalled(campaign);
    if (suite_thread_is_running(campaign))
        return stalled >= STALLED_SECONDS_BESIDE_TESTS;
    return trials_are_through(campaign) || stalled >= STALLED_SECONDS;
}

bool synthesis_wants_a_core(const Campaign *campaign)
{
    return campaign->synthesis.thread && campaign->jobs.count >= processor_count() &&
           seconds_stalled(campaign) >= STALLED_SECONDS && trials_are_through(campaign) &&
           !campaign->steering.focus;
}

static bool is_further_batch_due(const Campaign *campaign)
{
    const Synthesis *synthesis = &campaign->synthesis;
    const Config *proposed = target_proposed_drivers(campaign->target);
    double stalled = MIN(seconds_stalled(campaign), campaign_now() - synthesis->ended_at);
    double least = MAX(STALLED_SECONDS, STALLED_PART * (campaign_now() - campaign->totals.began));
    if (campaign->options->execs || stalled < least ||
        synthesis->exhausted_for == build_stamp(campaign) ||
        (proposed && config_point_count(proposed) >= DRIVERS_MAX))
        return false;
    return trials_may_choose(campaign) && trials_are_through(campaign) &&
           !suite_thread_is_running(campaign) && confinement_permits_guesses(campaign->project);
}

static void start_thread(Campaign *campaign, bool is_further_batch)
{
    Synthesis *synthesis = &campaign->synthesis;
    synthesis->is_further_batch = is_further_batch;
    synthesis->task = task_new(NULL, NULL);
    synthesis->has_ended = false;
    synthesis->thread = g_thread_new("synthesis", run_thread, campaign);
}

static bool has_only_failed_points(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (run->tagged && (!run->failure || run->trial.under_way))
            return false;
    }
    return !trials_can_go_on(campaign) && !suite_thread_is_running(campaign);
}

void synthesis_review(Campaign *campaign)
{
    Synthesis *synthesis = &campaign->synthesis;
    if (synthesis->thread && g_atomic_int_get(&synthesis->has_ended)) {
        synthesis_stop(campaign);
        synthesis->sought_for = build_stamp(campaign);
        if (target_lacks_proposed_drivers(campaign->target))
            campaign->phase = PHASE_OUTDATED;
    }
    if (synthesis->thread || campaign->steering.paused || campaign->steering.focus ||
        host_thread_is_pending(campaign))
        return;
    if (!synthesis_is_pending(campaign)) {
        if (campaign->phase == PHASE_FUZZING && is_further_batch_due(campaign))
            start_thread(campaign, true);
    } else if (!campaign->jobs.has_fuzzed) {
        synthesis->is_wanted_now = has_only_failed_points(campaign);
    } else if (campaign->options->execs && campaign->options->seconds == 0) {
        synthesis->is_wanted_now = trials_are_through(campaign);
    } else if (is_due(campaign)) {
        start_thread(campaign, false);
    }
    if (synthesis->is_wanted_now)
        campaign->phase = PHASE_OUTDATED;
}

void synthesis_stop(Campaign *campaign)
{
    Synthesis *synthesis = &campaign->synthesis;
    if (!synthesis->thread)
        return;
    task_cancel(synthesis->task);
    g_thread_join(g_steal_pointer(&synthesis->thread));
    g_clear_pointer(&synthesis->task, task_free);
}
