/* The rest of the test suite, of which only the beginning was recorded before fuzzing began.
 *
 * A thread runs the whole suite, and lasts as long as the build. Whenever it has saved more tests
 * (see surveyor.h), the campaign opens its target again. */

#include <poll.h>

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/findings/triage/triage.h"
#include "core/tagging/tag.h"

/* A campaign whose only limit is one on executions should give the same result on a busy machine,
 * so it waits for a suite that is not long. */
#define UNTIMED_WAIT_SECONDS 30.0

#define LOOK_EVERY_MS 50

static void *run_thread(void *data)
{
    Campaign *campaign = data;
    SuiteThread *suite = &campaign->suite;
    g_autoptr(GError) error = NULL;
    g_autoptr(SurveyRun) run = target_record_suite(suite->target, suite->task, &error);
    if (run)
        task_report(campaign->task, TASK_NOTE, "recorded the rest of the test suite");
    else if (error->code != VIVO_ERROR_CANCELLED)
        task_report(campaign->task, TASK_WARNING, "the rest of the test suite is left out: %s",
                    error->message);
    if (run && run->failure)
        task_report(campaign->task, TASK_WARNING, "the test suite is used although it %s",
                    run->failure);
    g_atomic_int_set(&suite->has_ended, true);
    return NULL;
}

void suite_thread_stop(Campaign *campaign)
{
    SuiteThread *suite = &campaign->suite;
    if (!suite->thread)
        return;
    task_cancel(suite->task);
    g_thread_join(suite->thread);
    task_free(suite->task);
    target_unref(suite->target);
    *suite = (SuiteThread){0};
}

static void start_thread(Campaign *campaign)
{
    SuiteThread *suite = &campaign->suite;
    *suite = (SuiteThread){.target = target_ref(campaign->target),
                           .task = task_new(NULL, NULL),
                           .began = campaign_now()};
    suite->thread = g_thread_new("suite", run_thread, campaign);
}

bool suite_thread_is_running(const Campaign *campaign)
{
    return campaign->suite.thread && !g_atomic_int_get(&campaign->suite.has_ended);
}

static bool reaches_every_point(const Target *target, const Config *config)
{
    for (size_t i = 0; i < config_point_count(config); i++) {
        const Function *function =
            program_find(target_program(target), config_point(config, i)->name, NULL);
        if (!function || !survey_calls(target_survey(target), function->index))
            return false;
    }
    return true;
}

/* Whether the tests that are recorded so far will do to begin with. */
static bool can_begin(const Campaign *campaign)
{
    const Config *config = config_watch_current(campaign->config);
    if (campaign->jobs.has_fuzzed)
        return true;
    if (triage_awaits_tests(campaign->store, config, campaign->target))
        return false;
    if (config_point_count(config) > 0)
        return reaches_every_point(campaign->target, config);
    g_autoptr(GPtrArray) chosen = tag_choose(campaign->target, config, TAG_AUTO_USUAL);
    return chosen->len > 0;
}

static bool waits_for_the_end(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    return options->execs && options->seconds == 0 &&
           campaign_now() - campaign->suite.began < UNTIMED_WAIT_SECONDS;
}

bool suite_thread_wait_if_needed(Campaign *campaign)
{
    const SuiteThread *suite = &campaign->suite;
    if (suite->thread && !target_shares_suite(suite->target, campaign->target))
        suite_thread_stop(campaign);
    if (!target_has_partial_suite(campaign->target))
        return false;
    if (!suite->thread)
        start_thread(campaign);
    bool needs_more = !can_begin(campaign);
    if (needs_more || waits_for_the_end(campaign))
        task_report(campaign->task, TASK_STEP, "running the rest of the tests");
    while (suite_thread_is_running(campaign) && !task_cancelled(campaign->task, NULL) &&
           (waits_for_the_end(campaign) ||
            (needs_more && !target_has_newer_suite(campaign->target)))) {
        g_autofree char *progress = task_progress(suite->task);
        task_set_progress(campaign->task, "%s", progress);
        poll(&(struct pollfd){task_cancel_fd(campaign->task), POLLIN, 0}, 1, LOOK_EVERY_MS);
    }
    if (target_has_newer_suite(campaign->target))
        return true;
    if (suite_thread_is_running(campaign) && !campaign->jobs.has_fuzzed)
        task_report(campaign->task, TASK_NOTE, "the rest of the test suite is recorded meanwhile");
    return false;
}

void suite_thread_review(Campaign *campaign)
{
    if (campaign->suite.thread && target_has_newer_suite(campaign->target))
        campaign->phase = PHASE_OUTDATED;
}
