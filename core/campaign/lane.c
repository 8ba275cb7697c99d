/* A point within a campaign: getting it ready, and keeping its corpus. */

#include <string.h>

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/host/log.h"

#define CONTEXTS_MAX 16

typedef struct {
    Lane *lane;
    Config *config;
    Point *point;
    Task *task;
    Supplies *supplies;
    GError *failure;
} Preparation;

Lane *lane_find(const Campaign *campaign, const char *name)
{
    for (unsigned i = 0; i < campaign->lanes->len; i++) {
        Lane *lane = campaign->lanes->pdata[i];
        if (g_str_equal(lane->name, name))
            return lane;
    }
    return NULL;
}

Lane *lane_new(Campaign *campaign, const char *name)
{
    Lane *lane = g_new0(Lane, 1);
    lane->campaign = campaign;
    lane->number = campaign->lanes->len;
    lane->name = g_strdup(name);
    lane->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    lane->seeds_by_id = g_hash_table_new(NULL, NULL);
    lane->draws = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(campaign->lanes, lane);
    ledger_open_lane(lane);
    return lane;
}

void lane_free(Lane *lane)
{
    g_hash_table_unref(lane->draws);
    g_hash_table_unref(lane->seeds_by_id);
    g_ptr_array_unref(lane->seeds);
    g_clear_error(&lane->failure);
    supplies_unref(lane->supplies);
    g_free(lane->contexts);
    g_free(lane->engine_reason);
    g_free(lane->name);
    g_free(lane);
}

static void stand_down(Lane *lane)
{
    task_cancel(g_steal_pointer(&lane->preparing));
    for (unsigned i = 0; i < lane->n_contexts; i++) {
        if (lane->contexts[i].worker)
            worker_retire(lane->contexts[i].worker);
    }
    if (lane->supplies)
        scheduler_remove_point(lane->campaign->scheduler, lane->number);
    g_clear_pointer(&lane->supplies, supplies_unref);
    g_clear_pointer(&lane->contexts, g_free);
    lane->n_contexts = 0;
    g_clear_error(&lane->failure);
}

void lane_untag(Lane *lane)
{
    stand_down(lane);
    lane->tagged = false;
    lane->digest = 0;
}

void lane_fail(Lane *lane, const GError *cause)
{
    g_clear_error(&lane->failure);
    lane->failure = g_error_copy(cause);
}

/* Takes the seed, and returns the lane's own one with its values. */
static Seed *adopt_seed(Lane *lane, Seed *seed)
{
    Campaign *campaign = lane->campaign;
    if (!seed->id)
        corpus_add(campaign->store, lane->name, program_id(target_program(campaign->target)), seed,
                   campaign_error(campaign));
    Seed *known = g_hash_table_lookup(lane->seeds_by_id, GSIZE_TO_POINTER(seed->id));
    if (known) {
        seed_free(seed);
        return known;
    }
    g_ptr_array_add(lane->seeds, seed);
    g_hash_table_insert(lane->seeds_by_id, GSIZE_TO_POINTER(seed->id), seed);
    return seed;
}

/* Those that another process has put into the store. Workers try them as they do each other's. */
void lane_take_merged(Lane *lane)
{
    Campaign *campaign = lane->campaign;
    g_autoptr(GPtrArray) seeds =
        corpus_seeds(campaign->store, lane->name, 0, lane->last_read_seed, NULL);
    for (unsigned i = 0; seeds && i < seeds->len; i++) {
        Seed *seed = seeds->pdata[i];
        lane->last_read_seed = seed->id;
        if (g_str_equal(seed->origin, "merged"))
            adopt_seed(lane, g_steal_pointer(&seeds->pdata[i]));
    }
}

/* With fewer calls than jobs, several workers serve the same call. */
static void make_contexts(Lane *lane)
{
    const GPtrArray *calls = lane->supplies->recording->calls;
    lane->n_contexts = MAX(MIN(calls->len, CONTEXTS_MAX), lane->campaign->n_jobs);
    lane->contexts = g_new0(Context, lane->n_contexts);
    for (unsigned i = 0; i < lane->n_contexts; i++)
        lane->contexts[i].call = calls->pdata[i % calls->len];
}

static void take_supplies(Lane *lane, Supplies *supplies)
{
    Campaign *campaign = lane->campaign;
    const Point *point = supplies->point;
    lane->supplies = supplies_ref(supplies);
    make_contexts(lane);
    scheduler_add_point(campaign->scheduler, lane->number, point->function,
                        point->until != POINT_UNTIL_RETURN, supplies->recording->blocks,
                        lane->seconds > 0);
    for (unsigned i = 0; i < supplies->seeds->len; i++)
        adopt_seed(lane, g_steal_pointer(&supplies->seeds->pdata[i]));
    for (unsigned i = 0; i < lane->seeds->len; i++) {
        Seed *seed = lane->seeds->pdata[i];
        scheduler_add_seed(campaign->scheduler, lane->number, seed->id, seed->blocks,
                           seed->nanoseconds);
        g_clear_pointer(&seed->call, g_free); /* it is yet to run under these constraints */
    }
    ledger_note_host_blocks(lane);
    if (supplies->warning)
        task_report(campaign->task, TASK_WARNING, "%s", supplies->warning);
}

static void finish_preparation(void *data)
{
    g_autofree Preparation *done = data;
    Lane *lane = done->lane;
    lane->campaign->n_preparing--;
    if (lane->preparing == done->task) {
        lane->preparing = NULL;
        if (done->supplies)
            take_supplies(lane, done->supplies);
        else
            lane_fail(lane, done->failure);
    }
    supplies_unref(done->supplies);
    g_clear_error(&done->failure);
    task_free(done->task);
    point_unref(done->point);
    config_unref(done->config);
}

/* In a thread of the pool. */
void lane_prepare(void *data, void *unused)
{
    (void)unused;
    Preparation *work = data;
    const Campaign *campaign = work->lane->campaign;
    if (!task_cancelled(work->task, &work->failure))
        work->supplies =
            supplies_new(campaign->project, work->config, work->point, work->task, &work->failure);
    mailbox_post(campaign->mailbox, finish_preparation, work);
}

void lane_follow(Lane *lane, Config *config, Point *point)
{
    Campaign *campaign = lane->campaign;
    uint64_t digest = supplies_digest(point, config);
    lane->tagged = true;
    if (digest == lane->digest && !lane->failure)
        return;
    stand_down(lane);
    lane->digest = digest;
    lane->preparing = task_new(NULL, NULL);
    inspector_reclassify(campaign->inspector, config, point);
    Preparation work = {lane, config_ref(config), point_ref(point), lane->preparing, NULL, NULL};
    campaign->n_preparing++;
    g_thread_pool_push(campaign->preparers, g_memdup2(&work, sizeof work), NULL);
}

/* A seed's blocks are those of all contexts together. */
static void update_seed(Lane *lane, Worker *worker, Seed *seed, const ExecResult *shadow)
{
    Campaign *campaign = lane->campaign;
    if (seed->call && worker->context && !g_str_equal(seed->call, worker->call->key) &&
        !blocks_equal(seed->blocks, shadow->blocks))
        worker->context->distinct = true;
    g_autoptr(GArray) blocks =
        seed->call ? blocks_union(seed->blocks, shadow->blocks) : g_array_ref(shadow->blocks);
    if (!seed->call)
        seed->call = g_strdup(worker->call->key);
    if (blocks_equal(seed->blocks, blocks))
        return;
    g_array_unref(seed->blocks);
    seed->blocks = g_steal_pointer(&blocks);
    seed->nanoseconds = shadow->nanoseconds;
    corpus_add(campaign->store, lane->name, program_id(target_program(campaign->target)), seed,
               campaign_error(campaign));
    scheduler_add_seed(campaign->scheduler, lane->number, seed->id, seed->blocks,
                       seed->nanoseconds);
}

int64_t lane_take_trace(Lane *lane, Worker *worker, const Trace *trace)
{
    Campaign *campaign = lane->campaign;
    Seed *seed = g_hash_table_lookup(lane->seeds_by_id, GSIZE_TO_POINTER(trace->seed));
    if (!trace->seed) {
        seed = g_new0(Seed, 1);
        seed->origin = g_strdup("fuzzer");
        seed->values = g_bytes_ref(trace->values);
        seed->blocks = g_array_new(false, false, sizeof(uint32_t));
        seed = adopt_seed(lane, seed);
    }
    if (!trace->shadow || worker->supplies != lane->supplies)
        return seed->id;
    const GArray *calls = trace->shadow->indirect_calls;
    if (calls->len) {
        scheduler_add_indirect_calls(campaign->scheduler, calls);
        corpus_add_indirect_calls(campaign->store, program_id(target_program(campaign->target)),
                                  calls, campaign_error(campaign));
    }
    update_seed(lane, worker, seed, trace->shadow);
    return seed->id;
}
