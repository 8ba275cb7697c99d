/* A point within a campaign: getting it ready, and keeping its corpus. */

#include <string.h>

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/host/log.h"

#define CONTEXTS_MAX 16

typedef struct {
    PointRun *run;
    Config *config;
    Point *point;
    Task *task;
    PointInputs *inputs;
    GError *failure;
} Preparation;

PointRun *point_run_find(const Campaign *campaign, const char *name)
{
    for (unsigned i = 0; i < campaign->points->len; i++) {
        PointRun *run = campaign->points->pdata[i];
        if (g_str_equal(run->name, name))
            return run;
    }
    return NULL;
}

PointRun *point_run_new(Campaign *campaign, const char *name)
{
    PointRun *run = g_new0(PointRun, 1);
    run->campaign = campaign;
    run->number = campaign->points->len;
    run->name = g_strdup(name);
    run->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    run->seeds_by_id = g_hash_table_new(NULL, NULL);
    run->draws = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(campaign->points, run);
    status_load_point(run);
    return run;
}

void point_run_free(PointRun *run)
{
    g_hash_table_unref(run->draws);
    g_hash_table_unref(run->seeds_by_id);
    g_ptr_array_unref(run->seeds);
    g_clear_error(&run->failure);
    point_inputs_unref(run->inputs);
    g_free(run->contexts);
    g_free(run->engine_reason);
    g_free(run->name);
    g_free(run);
}

static void stand_down(PointRun *run)
{
    task_cancel(g_steal_pointer(&run->preparing));
    for (unsigned i = 0; i < run->n_contexts; i++) {
        if (run->contexts[i].worker)
            worker_retire(run->contexts[i].worker);
    }
    if (run->inputs)
        scheduler_remove_point(run->campaign->scheduler, run->number);
    g_clear_pointer(&run->inputs, point_inputs_unref);
    g_clear_pointer(&run->contexts, g_free);
    run->n_contexts = 0;
    g_clear_error(&run->failure);
}

void point_run_untag(PointRun *run)
{
    stand_down(run);
    run->tagged = false;
    run->digest = 0;
}

void point_run_fail(PointRun *run, const GError *cause)
{
    g_clear_error(&run->failure);
    run->failure = g_error_copy(cause);
}

/* Takes the seed, and returns the point's own one with its values. */
static Seed *adopt_seed(PointRun *run, Seed *seed)
{
    Campaign *campaign = run->campaign;
    if (!seed->id)
        corpus_add(campaign->store, run->name, program_id(target_program(campaign->target)), seed,
                   campaign_error(campaign));
    Seed *known = g_hash_table_lookup(run->seeds_by_id, GSIZE_TO_POINTER(seed->id));
    if (known) {
        seed_free(seed);
        return known;
    }
    g_ptr_array_add(run->seeds, seed);
    g_hash_table_insert(run->seeds_by_id, GSIZE_TO_POINTER(seed->id), seed);
    return seed;
}

/* Those that another process has put into the store. Workers try them as they do each other's. */
void point_run_take_merged(PointRun *run)
{
    Campaign *campaign = run->campaign;
    g_autoptr(GPtrArray) seeds =
        corpus_seeds(campaign->store, run->name, 0, run->last_read_seed, NULL);
    for (unsigned i = 0; seeds && i < seeds->len; i++) {
        Seed *seed = seeds->pdata[i];
        run->last_read_seed = seed->id;
        if (g_str_equal(seed->origin, "merged"))
            adopt_seed(run, g_steal_pointer(&seeds->pdata[i]));
    }
}

/* With fewer calls than jobs, several workers serve the same call. */
static void make_contexts(PointRun *run)
{
    const GPtrArray *calls = run->inputs->recording->calls;
    run->n_contexts = MAX(MIN(calls->len, CONTEXTS_MAX), run->campaign->n_jobs);
    run->contexts = g_new0(Context, run->n_contexts);
    for (unsigned i = 0; i < run->n_contexts; i++)
        run->contexts[i].call = calls->pdata[i % calls->len];
}

static void take_inputs(PointRun *run, PointInputs *inputs)
{
    Campaign *campaign = run->campaign;
    const Point *point = inputs->point;
    run->inputs = point_inputs_ref(inputs);
    make_contexts(run);
    scheduler_add_point(campaign->scheduler, run->number, point->function,
                        point->until != POINT_UNTIL_RETURN, inputs->recording->blocks,
                        run->seconds > 0);
    for (unsigned i = 0; i < inputs->seeds->len; i++)
        adopt_seed(run, g_steal_pointer(&inputs->seeds->pdata[i]));
    for (unsigned i = 0; i < run->seeds->len; i++) {
        Seed *seed = run->seeds->pdata[i];
        scheduler_add_seed(campaign->scheduler, run->number, seed->id, seed->blocks,
                           seed->nanoseconds);
        g_clear_pointer(&seed->call, g_free); /* it is yet to run under these constraints */
    }
    status_write_host_blocks(run);
    if (inputs->warning)
        task_report(campaign->task, TASK_WARNING, "%s", inputs->warning);
}

static void finish_preparation(void *data)
{
    g_autofree Preparation *done = data;
    PointRun *run = done->run;
    run->campaign->n_preparing--;
    if (run->preparing == done->task) {
        run->preparing = NULL;
        if (done->inputs)
            take_inputs(run, done->inputs);
        else
            point_run_fail(run, done->failure);
    }
    point_inputs_unref(done->inputs);
    g_clear_error(&done->failure);
    task_free(done->task);
    point_unref(done->point);
    config_unref(done->config);
}

/* In a thread of the pool. */
void point_run_prepare(void *data, void *unused)
{
    (void)unused;
    Preparation *work = data;
    const Campaign *campaign = work->run->campaign;
    if (!task_cancelled(work->task, &work->failure))
        work->inputs = point_inputs_new(campaign->project, work->config, work->point, work->task,
                                        &work->failure);
    mailbox_post(campaign->mailbox, finish_preparation, work);
}

void point_run_follow(PointRun *run, Config *config, Point *point)
{
    Campaign *campaign = run->campaign;
    uint64_t digest = point_inputs_digest(point, config);
    run->tagged = true;
    if (digest == run->digest && !run->failure)
        return;
    stand_down(run);
    run->digest = digest;
    run->preparing = task_new(NULL, NULL);
    triage_thread_reclassify(campaign->triage, config, point);
    Preparation work = {run, config_ref(config), point_ref(point), run->preparing, NULL, NULL};
    campaign->n_preparing++;
    g_thread_pool_push(campaign->preparers, g_memdup2(&work, sizeof work), NULL);
}

/* A seed's blocks are those of all contexts together. */
static void update_seed(PointRun *run, Worker *worker, Seed *seed, const ExecResult *result)
{
    Campaign *campaign = run->campaign;
    if (seed->call && worker->context && !g_str_equal(seed->call, worker->call->key) &&
        !blocks_equal(seed->blocks, result->blocks))
        worker->context->distinct = true;
    g_autoptr(GArray) blocks =
        seed->call ? blocks_union(seed->blocks, result->blocks) : g_array_ref(result->blocks);
    if (!seed->call)
        seed->call = g_strdup(worker->call->key);
    if (blocks_equal(seed->blocks, blocks))
        return;
    g_array_unref(seed->blocks);
    seed->blocks = g_steal_pointer(&blocks);
    seed->nanoseconds = result->nanoseconds;
    corpus_add(campaign->store, run->name, program_id(target_program(campaign->target)), seed,
               campaign_error(campaign));
    scheduler_add_seed(campaign->scheduler, run->number, seed->id, seed->blocks, seed->nanoseconds);
}

int64_t point_run_take_trace(PointRun *run, Worker *worker, const TracedInput *trace)
{
    Campaign *campaign = run->campaign;
    Seed *seed = g_hash_table_lookup(run->seeds_by_id, GSIZE_TO_POINTER(trace->seed));
    if (!trace->seed) {
        seed = g_new0(Seed, 1);
        seed->origin = g_strdup("fuzzer");
        seed->values = g_bytes_ref(trace->values);
        seed->blocks = g_array_new(false, false, sizeof(uint32_t));
        seed = adopt_seed(run, seed);
    }
    if (!trace->result || worker->inputs != run->inputs)
        return seed->id;
    const GArray *calls = trace->result->indirect_calls;
    if (calls->len) {
        scheduler_add_indirect_calls(campaign->scheduler, calls);
        corpus_add_indirect_calls(campaign->store, program_id(target_program(campaign->target)),
                                  calls, campaign_error(campaign));
    }
    update_seed(run, worker, seed, trace->result);
    return seed->id;
}
