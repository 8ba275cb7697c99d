/* Writing the campaign's figures to the store, from which status.c reads them. */

#include <math.h>

#include "core/campaign/internal.h"
#include "core/store/campaign_state.h"

#define RATE_MEMORY_SECONDS 2.0

/* Turns are short, and a state that changed with each would only flicker. */
#define FUZZING_LINGERS_SECONDS 2.0

void status_load_totals(Campaign *campaign)
{
    double seconds = 0;
    uint64_t execs = 0;
    if (!campaign_state_totals(campaign->store, &seconds, &execs, campaign_error(campaign)))
        return;
    campaign->totals.earlier_seconds = seconds - (campaign_now() - campaign->totals.began);
    campaign->totals.earlier_execs = execs - campaign->totals.execs;
}

void status_load_point(PointRun *run)
{
    Campaign *campaign = run->campaign;
    point_status_add(campaign->store, run->name, campaign_error(campaign));
    g_autoptr(PointStatus) stored =
        point_status_read(campaign->store, run->name, campaign_error(campaign));
    if (!stored)
        return;
    run->figures.execs = stored->execs;
    run->figures.execs_reported = stored->execs;
    run->figures.slow_execs = stored->slow_execs;
    run->figures.seconds = stored->seconds;
}

void status_write_host_blocks(PointRun *run)
{
    Campaign *campaign = run->campaign;
    corpus_set_host_blocks(campaign->store, run->name, campaign_program(campaign),
                           run->inputs->recording->blocks, campaign_error(campaign));
}

static const char *state_of(const PointRun *run)
{
    if (run->failure)
        return "failed";
    if (run->paused || run->campaign->steering.paused)
        return "paused";
    if (!run->inputs)
        return "starting";
    bool starting = false;
    bool fuzzing = false;
    for (unsigned i = 0; i < run->contexts.count; i++) {
        const Assignment *assignment = run->contexts.items[i].assignment;
        if (!assignment)
            continue;
        WorkerState state = assignment_state(assignment);
        if (state == WORKER_STARTING || state == WORKER_CALIBRATING)
            starting = true;
        else if (state == WORKER_FUZZING ||
                 campaign_now() - assignment->used_at < FUZZING_LINGERS_SECONDS)
            fuzzing = true;
    }
    if (fuzzing && scheduler_is_screening(run->campaign->scheduler, run->number))
        return "screening";
    if (fuzzing)
        return "fuzzing";
    return starting ? "starting" : "waiting";
}

static void write_draws(PointRun *run)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, run->corpus.draws);
    for (void *seed, *count; g_hash_table_iter_next(&all, &seed, &count);
         g_hash_table_iter_remove(&all))
        corpus_count_draws(run->campaign->store, (int64_t)GPOINTER_TO_SIZE(seed),
                           GPOINTER_TO_SIZE(count), campaign_error(run->campaign));
}

static void write_culled(PointRun *run)
{
    GPtrArray *seeds = run->corpus.reculled;
    for (unsigned i = 0; i < seeds->len; i++) {
        const Seed *seed = seeds->pdata[i];
        corpus_set_culled(run->campaign->store, seed->id, seed->is_culled,
                          campaign_error(run->campaign));
    }
    g_ptr_array_set_size(seeds, 0);
}

static void write_coverage(PointRun *run)
{
    Campaign *campaign = run->campaign;
    uint32_t covered = scheduler_blocks_covered(campaign->scheduler, run->number);
    PointReach reach = {
        .share = scheduler_share(campaign->scheduler, run->number),
        .contexts = contexts_count_fuzzed(&run->contexts),
        .blocks_covered = covered,
        .blocks_reachable = scheduler_blocks_reachable(campaign->scheduler, run->number),
    };
    point_status_write_reach(campaign->store, run->name, &reach, campaign_error(campaign));
    if (covered != run->figures.blocks_reported)
        corpus_add_progress(campaign->store, run->name,
                            &(Progress){run->figures.seconds, run->figures.execs, covered},
                            campaign_error(campaign));
    run->figures.blocks_reported = covered;
}

/* The rate is a moving average. */
static void update_rate(PointRun *run, double interval)
{
    PointFigures *figures = &run->figures;
    double latest = (double)(figures->execs - figures->execs_reported) / interval;
    figures->execs_reported = figures->execs;
    if (run->paused || run->campaign->steering.paused || run->campaign->phase != PHASE_FUZZING) {
        figures->rate = 0;
        return;
    }
    double kept = figures->rate > 0 ? exp(-interval / RATE_MEMORY_SECONDS) : 0;
    figures->rate = figures->rate * kept + latest * (1 - kept);
}

static void write_point(PointRun *run, double interval)
{
    Campaign *campaign = run->campaign;
    const PointFigures *figures = &run->figures;
    update_rate(run, interval);
    PointActivity activity = {
        .state = state_of(run),
        .engine = figures->engine.name,
        .engine_reason = figures->engine.reason[0] ? figures->engine.reason : NULL,
        .execs = figures->execs,
        .slow_execs = figures->slow_execs,
        .seconds = figures->seconds,
        .rate = figures->rate,
        .is_unscheduled = !run->inputs,
    };
    if (run->failure)
        activity.message = run->failure->message;
    else if (run->inputs)
        activity.message = run->inputs->warning;
    point_status_write_activity(campaign->store, run->name, &activity, campaign_error(campaign));
    write_draws(run);
    write_culled(run);
    if (run->inputs)
        write_coverage(run);
}

static bool has_point_without_inputs(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (run->preparing && !run->inputs)
            return true;
    }
    return false;
}

/* While a point is being prepared, its seeds are missing from the count. */
static void write_total_progress(Campaign *campaign, double now)
{
    Totals *totals = &campaign->totals;
    uint32_t covered = scheduler_total_covered(campaign->scheduler);
    if (has_point_without_inputs(campaign) || covered == totals->blocks_reported)
        return;
    Progress progress = {totals->earlier_seconds + now - totals->began,
                         totals->earlier_execs + totals->execs, covered};
    corpus_add_progress(campaign->store, "", &progress, campaign_error(campaign));
    totals->blocks_reported = covered;
}

void status_write(Campaign *campaign)
{
    double now = campaign_now();
    if (!store_begin(campaign->store, campaign_error(campaign)))
        return;
    double interval = MAX(now - campaign->totals.reported_at, 0.001);
    for (unsigned i = 0; i < campaign->points.runs->len; i++)
        write_point(campaign->points.runs->pdata[i], interval);
    campaign->totals.reported_at = now;
    write_total_progress(campaign, now);
    bypassing_write(campaign);
    campaign_state_set_message(campaign->store, config_watch_problem(campaign->config),
                               campaign_error(campaign));
    store_end(campaign->store, !campaign->failure, campaign_error(campaign));
}
