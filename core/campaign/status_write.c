/* Writing the campaign's figures to the store, from which status.c reads them. */

#include <math.h>

#include "core/campaign/internal.h"
#include "core/store/campaign_state.h"

#define RATE_MEMORY_SECONDS 2.0

static uint64_t program_of(const Campaign *campaign)
{
    return program_id(target_program(campaign->target));
}

void status_load_totals(Campaign *campaign)
{
    double seconds = 0;
    uint64_t execs = 0;
    if (!campaign_state_totals(campaign->store, &seconds, &execs, campaign_error(campaign)))
        return;
    campaign->earlier_seconds = seconds - (campaign_now() - campaign->began);
    campaign->earlier_execs = execs - campaign->execs;
}

void status_load_point(PointRun *run)
{
    Campaign *campaign = run->campaign;
    point_status_add(campaign->store, run->name, campaign_error(campaign));
    g_autoptr(PointStatus) stored =
        point_status_read(campaign->store, run->name, campaign_error(campaign));
    if (!stored)
        return;
    run->execs = stored->execs;
    run->execs_reported = stored->execs;
    run->seconds = stored->seconds;
}

void status_write_host_blocks(PointRun *run)
{
    Campaign *campaign = run->campaign;
    corpus_set_host_blocks(campaign->store, run->name, program_of(campaign),
                           run->inputs->recording->blocks, campaign_error(campaign));
}

static const char *state_of(const PointRun *run)
{
    if (run->failure)
        return "failed";
    if (run->paused || run->campaign->paused)
        return "paused";
    if (!run->inputs)
        return "starting";
    bool starting = false;
    bool fuzzing = false;
    for (unsigned i = 0; i < run->n_contexts; i++) {
        const Worker *worker = run->contexts[i].worker;
        starting |= worker && worker->state < WORKER_PARKED;
        /* Turns are short, and a state that changed with each would only flicker. */
        fuzzing |=
            worker && (worker->state == WORKER_FUZZING ||
                       (worker->state == WORKER_PARKED && campaign_now() - worker->used_at < 2));
    }
    if (fuzzing)
        return scheduler_is_screening(run->campaign->scheduler, run->number) ? "screening"
                                                                             : "fuzzing";
    return starting ? "starting" : "waiting";
}

static void write_draws(PointRun *run)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, run->draws);
    for (void *seed, *count; g_hash_table_iter_next(&all, &seed, &count);
         g_hash_table_iter_remove(&all))
        corpus_count_draws(run->campaign->store, (int64_t)GPOINTER_TO_SIZE(seed),
                           GPOINTER_TO_SIZE(count), campaign_error(run->campaign));
}

static void write_coverage(PointRun *run)
{
    Campaign *campaign = run->campaign;
    uint32_t covered = scheduler_blocks_covered(campaign->scheduler, run->number);
    unsigned contexts = 0;
    for (unsigned i = 0; i < run->n_contexts && i < run->inputs->recording->calls->len; i++)
        contexts += run->contexts[i].turns > 0;
    PointReach reach = {
        .share = scheduler_share(campaign->scheduler, run->number),
        .contexts = contexts,
        .blocks_covered = covered,
        .blocks_reachable = scheduler_blocks_reachable(campaign->scheduler, run->number),
    };
    point_status_write_reach(campaign->store, run->name, &reach, campaign_error(campaign));
    if (covered != run->blocks_reported)
        corpus_add_progress(campaign->store, run->name,
                            &(Progress){run->seconds, run->execs, covered},
                            campaign_error(campaign));
    run->blocks_reported = covered;
}

static void write_point(PointRun *run, double interval)
{
    Campaign *campaign = run->campaign;
    double rate = (double)(run->execs - run->execs_reported) / interval;
    double kept = run->rate > 0 ? exp(-interval / RATE_MEMORY_SECONDS) : 0;
    run->rate = run->paused || campaign->paused ? 0 : run->rate * kept + rate * (1 - kept);
    run->execs_reported = run->execs;
    const char *warning = run->inputs ? run->inputs->warning : NULL;
    PointActivity activity = {
        .state = state_of(run),
        .message = run->failure ? run->failure->message : warning,
        .engine = run->engine,
        .engine_reason = run->engine_reason,
        .execs = run->execs,
        .seconds = run->seconds,
        .rate = run->rate,
    };
    point_status_write_activity(campaign->store, run->name, &activity, campaign_error(campaign));
    write_draws(run);
    if (run->inputs)
        write_coverage(run);
}

void status_write(Campaign *campaign)
{
    double now = campaign_now();
    if (!store_begin(campaign->store, campaign_error(campaign)))
        return;
    for (unsigned i = 0; i < campaign->points->len; i++)
        write_point(campaign->points->pdata[i], MAX(now - campaign->reported_at, 0.001));
    campaign->reported_at = now;
    uint32_t covered = scheduler_total_covered(campaign->scheduler);
    Progress progress = {campaign->earlier_seconds + now - campaign->began,
                         campaign->earlier_execs + campaign->execs, covered};
    if (covered != campaign->blocks_reported && !campaign->n_preparing)
        corpus_add_progress(campaign->store, "", &progress, campaign_error(campaign));
    if (!campaign->n_preparing)
        campaign->blocks_reported = covered;
    campaign_state_set_message(campaign->store, campaign->config_problem, campaign_error(campaign));
    store_end(campaign->store, !campaign->failure, campaign_error(campaign));
}
