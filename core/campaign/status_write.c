/* Writing the campaign's figures to the store, from which status.c reads them. */

#include <math.h>

#include "core/campaign/internal.h"

#define RATE_MEMORY_SECONDS 2.0

static uint64_t program_of(const Campaign *campaign)
{
    return program_id(target_program(campaign->target));
}

void status_load_totals(Campaign *campaign)
{
    g_autoptr(Query) earlier = store_query(
        campaign->store,
        "SELECT (SELECT max(seconds) FROM progress WHERE point = ''), total(execs) FROM points",
        "");
    if (query_next(earlier)) {
        campaign->earlier_seconds = query_double(earlier, 0) - (campaign_now() - campaign->began);
        campaign->earlier_execs = (uint64_t)query_int(earlier, 1) - campaign->execs;
    }
    query_finish(earlier, campaign_error(campaign));
}

void status_load_point(PointRun *run)
{
    Campaign *campaign = run->campaign;
    store_exec(campaign->store, campaign_error(campaign),
               "INSERT OR IGNORE INTO points (name) VALUES (?)", "s", run->name);
    g_autoptr(Query) row = store_query(
        campaign->store, "SELECT execs, seconds FROM points WHERE name = ?", "s", run->name);
    if (query_next(row)) {
        run->execs = run->execs_reported = (uint64_t)query_int(row, 0);
        run->seconds = query_double(row, 1);
    }
}

void status_write_host_blocks(PointRun *run)
{
    Campaign *campaign = run->campaign;
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET program = ?, host_blocks = ? WHERE name = ?", "ias",
               (int64_t)program_of(campaign), run->inputs->recording->blocks, run->name);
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
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET share = ?, contexts = ?, blocks_covered = ?, blocks_reachable = ?"
               " WHERE name = ?",
               "dnnns", scheduler_share(campaign->scheduler, run->number), (int)contexts,
               (int)covered, (int)scheduler_blocks_reachable(campaign->scheduler, run->number),
               run->name);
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
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET state = ?, message = ?, execs = ?, seconds = ?, rate = ?,"
               " engine_reason = iif(?6 IS NULL, engine_reason, ?7), engine = ifnull(?6, engine)"
               " WHERE name = ?",
               "ssiddsss", state_of(run), run->failure ? run->failure->message : warning,
               (int64_t)run->execs, run->seconds, run->rate, run->engine, run->engine_reason,
               run->name);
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
    store_exec(campaign->store, campaign_error(campaign), "UPDATE campaign SET message = ?", "s",
               campaign->config_problem);
    store_end(campaign->store, !campaign->failure, campaign_error(campaign));
}
