/* Writing the campaign's figures to the store, from which status.c reads them. */

#include <math.h>

#include "core/campaign/internal.h"

#define RATE_MEMORY_SECONDS 2.0

static uint64_t program_of(const Campaign *campaign)
{
    return program_id(target_program(campaign->target));
}

void ledger_open(Campaign *campaign)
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

void ledger_open_lane(Lane *lane)
{
    Campaign *campaign = lane->campaign;
    store_exec(campaign->store, campaign_error(campaign),
               "INSERT OR IGNORE INTO points (name) VALUES (?)", "s", lane->name);
    g_autoptr(Query) row = store_query(
        campaign->store, "SELECT execs, seconds FROM points WHERE name = ?", "s", lane->name);
    if (query_next(row)) {
        lane->execs = lane->execs_reported = (uint64_t)query_int(row, 0);
        lane->seconds = query_double(row, 1);
    }
}

void ledger_note_host_blocks(Lane *lane)
{
    Campaign *campaign = lane->campaign;
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET program = ?, host_blocks = ? WHERE name = ?", "ias",
               (int64_t)program_of(campaign), lane->supplies->recording->blocks, lane->name);
}

static const char *state_of(const Lane *lane)
{
    if (lane->failure)
        return "failed";
    if (lane->paused || lane->campaign->paused)
        return "paused";
    if (!lane->supplies)
        return "starting";
    bool starting = false;
    bool fuzzing = false;
    for (unsigned i = 0; i < lane->n_contexts; i++) {
        const Worker *worker = lane->contexts[i].worker;
        starting |= worker && worker->state < WORKER_PARKED;
        /* Turns are short, and a state that changed with each would only flicker. */
        fuzzing |=
            worker && (worker->state == WORKER_FUZZING ||
                       (worker->state == WORKER_PARKED && campaign_now() - worker->used_at < 2));
    }
    if (fuzzing)
        return scheduler_is_screening(lane->campaign->scheduler, lane->number) ? "screening"
                                                                               : "fuzzing";
    return starting ? "starting" : "waiting";
}

static void write_draws(Lane *lane)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, lane->draws);
    for (void *seed, *count; g_hash_table_iter_next(&all, &seed, &count);
         g_hash_table_iter_remove(&all))
        corpus_count_draws(lane->campaign->store, (int64_t)GPOINTER_TO_SIZE(seed),
                           GPOINTER_TO_SIZE(count), campaign_error(lane->campaign));
}

static void write_coverage(Lane *lane)
{
    Campaign *campaign = lane->campaign;
    uint32_t covered = scheduler_blocks_covered(campaign->scheduler, lane->number);
    unsigned contexts = 0;
    for (unsigned i = 0; i < lane->n_contexts && i < lane->supplies->recording->calls->len; i++)
        contexts += lane->contexts[i].turns > 0;
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET share = ?, contexts = ?, blocks_covered = ?, blocks_reachable = ?"
               " WHERE name = ?",
               "dnnns", scheduler_share(campaign->scheduler, lane->number), (int)contexts,
               (int)covered, (int)scheduler_blocks_reachable(campaign->scheduler, lane->number),
               lane->name);
    if (covered != lane->blocks_reported)
        corpus_add_progress(campaign->store, lane->name,
                            &(Progress){lane->seconds, lane->execs, covered},
                            campaign_error(campaign));
    lane->blocks_reported = covered;
}

static void write_lane(Lane *lane, double interval)
{
    Campaign *campaign = lane->campaign;
    double rate = (double)(lane->execs - lane->execs_reported) / interval;
    double kept = lane->rate > 0 ? exp(-interval / RATE_MEMORY_SECONDS) : 0;
    lane->rate = lane->paused || campaign->paused ? 0 : lane->rate * kept + rate * (1 - kept);
    lane->execs_reported = lane->execs;
    const char *warning = lane->supplies ? lane->supplies->warning : NULL;
    store_exec(campaign->store, campaign_error(campaign),
               "UPDATE points SET state = ?, message = ?, execs = ?, seconds = ?, rate = ?,"
               " engine_reason = iif(?6 IS NULL, engine_reason, ?7), engine = ifnull(?6, engine)"
               " WHERE name = ?",
               "ssiddsss", state_of(lane), lane->failure ? lane->failure->message : warning,
               (int64_t)lane->execs, lane->seconds, lane->rate, lane->engine, lane->engine_reason,
               lane->name);
    write_draws(lane);
    if (lane->supplies)
        write_coverage(lane);
}

void ledger_write(Campaign *campaign)
{
    double now = campaign_now();
    if (!store_begin(campaign->store, campaign_error(campaign)))
        return;
    for (unsigned i = 0; i < campaign->lanes->len; i++)
        write_lane(campaign->lanes->pdata[i], MAX(now - campaign->reported_at, 0.001));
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
