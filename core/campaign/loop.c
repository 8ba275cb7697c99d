/* The main thread's loop, for as long as one target lasts. */

#include <poll.h>

#include "core/base/error.h"
#include "core/campaign/internal.h"

#define TICK_MS 25
#define REPORT_SECONDS 0.25
#define TRACING_PATIENCE_SECONDS 10
#define HURRIED_PATIENCE_SECONDS 0.3
#define INSPECTING_PATIENCE_US ((int64_t)60 * G_USEC_PER_SEC)

enum {
    WATCH_PLUGIN,
    WATCH_TARGET,
    WATCH_END,
    WATCH_COUNT
};

static bool talks_to_afl(const Worker *worker)
{
    return worker->state != WORKER_STARTING && worker->state != WORKER_ENDING;
}

static void serve_worker(Worker *worker, const struct pollfd *fds)
{
    g_autoptr(GError) cause = NULL;
    if (fds[WATCH_PLUGIN].revents)
        worker_read_messages(worker);
    if (fds[WATCH_TARGET].revents & POLLIN)
        worker_thread_accept_target(worker->thread, &cause);
    if (fds[WATCH_END].revents && !cause) {
        g_autofree char *why = afl_explain_end(worker_thread_afl(worker->thread));
        error_set(&cause, VIVO_ERROR_ENVIRONMENT, "%s: %s", worker->run->name, why);
    }
    if (cause)
        worker_die(worker, cause);
}

static void run_posted_calls(Campaign *campaign)
{
    bool begun = store_begin(campaign->store, campaign_error(campaign));
    mailbox_run(campaign->mailbox);
    if (begun)
        store_end(campaign->store, true, campaign_error(campaign));
}

static void wait_and_serve(Campaign *campaign)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    g_autoptr(GArray) fds = g_array_new(false, false, sizeof(struct pollfd));
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        Worker *worker = campaign->workers->pdata[i];
        if (!talks_to_afl(worker))
            continue;
        const Afl *afl = worker_thread_afl(worker->thread);
        struct pollfd own[] = {[WATCH_PLUGIN] = {afl_plugin_socket(afl), POLLIN, 0},
                               [WATCH_TARGET] = {afl_target_socket(afl), POLLIN, 0},
                               [WATCH_END] = {afl_end_fd(afl), POLLIN, 0}};
        g_array_append_vals(fds, own, WATCH_COUNT);
        g_ptr_array_add(workers, worker);
    }
    g_array_append_vals(fds, &(struct pollfd){mailbox_fd(campaign->mailbox), POLLIN, 0}, 1);
    const struct pollfd *ready = (const struct pollfd *)fds->data;
    if (poll((struct pollfd *)fds->data, fds->len, TICK_MS) <= 0)
        return;
    for (unsigned i = 0; i < workers->len; i++)
        serve_worker(workers->pdata[i], &ready[(size_t)i * WATCH_COUNT]);
    if (ready[fds->len - 1].revents)
        run_posted_calls(campaign);
}

/* Failures are told only once it is known that they do not end the campaign. */
static void review_points(Campaign *campaign)
{
    const GError *first = NULL;
    bool hopeful = campaign->has_fuzzed;
    for (unsigned i = 0; i < campaign->points->len; i++) {
        const PointRun *run = campaign->points->pdata[i];
        hopeful |= run->tagged && !run->failure;
        if (run->tagged && !first)
            first = run->failure;
    }
    if (!hopeful && first)
        g_propagate_error(campaign_error(campaign), g_error_copy(first));
    for (unsigned i = 0; i < campaign->points->len && campaign->has_fuzzed; i++) {
        PointRun *run = campaign->points->pdata[i];
        if (run->failure && !run->failure_told)
            task_report(campaign->task, TASK_WARNING, "%s", run->failure->message);
        run->failure_told = run->failure != NULL;
    }
}

/* With every point failed, a limit on executions would never be reached. */
static bool can_go_on(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points->len; i++) {
        const PointRun *run = campaign->points->pdata[i];
        if (run->tagged && !run->failure)
            return true;
    }
    return !campaign->options->execs;
}

static bool has_reached_limit(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    return (options->seconds > 0 && campaign_now() - campaign->began >= options->seconds) ||
           (options->execs && campaign->execs >= options->execs) ||
           (options->stop_on_finding && triage_thread_has_news(campaign->triage)) ||
           task_cancelled(campaign->task, NULL) || !can_go_on(campaign);
}

static void report(Campaign *campaign)
{
    status_write(campaign);
    if (campaign->options->progress)
        campaign->options->progress(campaign->config, campaign->options->data);
}

static void tick(Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->workers->len; i++)
        worker_watch(campaign->workers->pdata[i]);
    follow_config(campaign);
    follow_store(campaign);
    review_points(campaign);
    if (campaign_now() - campaign->reported_at >= REPORT_SECONDS)
        report(campaign);
}

static void wind_down(Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points->len; i++)
        task_cancel(g_steal_pointer(&((PointRun *)campaign->points->pdata[i])->preparing));
    for (unsigned i = 0; i < campaign->workers->len; i++)
        worker_retire(campaign->workers->pdata[i]);
    double since = campaign_now();
    while (campaign->workers->len || campaign->n_preparing) {
        bool hurried = task_cancelled(campaign->task, NULL);
        if (campaign_now() - since >
            (hurried ? HURRIED_PATIENCE_SECONDS : TRACING_PATIENCE_SECONDS)) {
            for (unsigned i = 0; i < campaign->workers->len; i++)
                worker_thread_hurry(((Worker *)campaign->workers->pdata[i])->thread);
        }
        wait_and_serve(campaign);
    }
    status_write(campaign);
    triage_thread_free(g_steal_pointer(&campaign->triage), INSPECTING_PATIENCE_US);
}

void loop_run(Campaign *campaign)
{
    double ticked = 0;
    while (!campaign->failure && !campaign->ending && !campaign->outdated) {
        turns_assign(campaign);
        wait_and_serve(campaign);
        turns_enforce(campaign);
        if (campaign_now() - ticked >= TICK_MS / 1000.0) {
            ticked = campaign_now();
            tick(campaign);
        }
        campaign->ending |= has_reached_limit(campaign);
    }
    review_points(campaign);
    campaign->ended = campaign_now();
    wind_down(campaign);
}
