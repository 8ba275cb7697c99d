/* The seeds of a point within a campaign, kept in step with the store and the scheduler. */

#include "core/campaign/internal.h"
#include "core/host/log.h"

void point_corpus_init(PointCorpus *corpus)
{
    *corpus = (PointCorpus){
        .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free),
        .by_id = g_hash_table_new(NULL, NULL),
        .draws = g_hash_table_new(NULL, NULL),
    };
}

void point_corpus_clear(PointCorpus *corpus)
{
    g_queue_clear(&corpus->unchecked);
    g_hash_table_unref(corpus->draws);
    g_hash_table_unref(corpus->by_id);
    g_ptr_array_unref(corpus->seeds);
}

Seed *point_corpus_find(const PointCorpus *corpus, int64_t id)
{
    return g_hash_table_lookup(corpus->by_id, GSIZE_TO_POINTER(id));
}

static void store_seed(PointRun *run, Seed *seed)
{
    Campaign *campaign = run->campaign;
    corpus_add(campaign->store, run->name, campaign_program(campaign), seed,
               campaign_error(campaign));
}

/* Takes the seed, and returns the point's own one with its values. */
static Seed *adopt_seed(PointRun *run, Seed *seed)
{
    if (!seed->id)
        store_seed(run, seed);
    Seed *known = point_corpus_find(&run->corpus, seed->id);
    if (known) {
        seed_free(seed);
        return known;
    }
    g_ptr_array_add(run->corpus.seeds, seed);
    g_hash_table_insert(run->corpus.by_id, GSIZE_TO_POINTER(seed->id), seed);
    return seed;
}

/* Those that have never run in this build come first, so that short campaigns get through a large
 * corpus one after another. Of the others the latest come first, as the last campaign may have had
 * no time to check them. */
static void queue_checks(PointCorpus *corpus)
{
    g_queue_clear(&corpus->unchecked);
    for (unsigned i = 0; i < corpus->seeds->len; i++) {
        Seed *seed = corpus->seeds->pdata[i];
        if (seed->blocks->len == 0)
            g_queue_push_tail(&corpus->unchecked, seed);
    }
    for (unsigned i = corpus->seeds->len; i-- > 0;) {
        Seed *seed = corpus->seeds->pdata[i];
        if (seed->blocks->len > 0)
            g_queue_push_tail(&corpus->unchecked, seed);
    }
}

void point_corpus_take_inputs(PointRun *run)
{
    GPtrArray *given = run->inputs->seeds;
    for (unsigned i = 0; i < given->len; i++)
        adopt_seed(run, g_steal_pointer(&given->pdata[i]));
    for (unsigned i = 0; i < run->corpus.seeds->len; i++) {
        Seed *seed = run->corpus.seeds->pdata[i];
        scheduler_add_seed(run->campaign->scheduler, run->number, seed->id, seed->blocks,
                           seed->nanoseconds);
        g_clear_pointer(&seed->call, g_free); /* it is yet to run under these constraints */
    }
    queue_checks(&run->corpus);
}

/* Those that another process has put into the store. Workers try them as they do each other's. */
void point_corpus_take_merged(PointRun *run)
{
    PointCorpus *corpus = &run->corpus;
    g_autoptr(GPtrArray) seeds =
        corpus_seeds(run->campaign->store, run->name, 0, corpus->last_read, NULL);
    for (unsigned i = 0; seeds && i < seeds->len; i++) {
        const Seed *seed = seeds->pdata[i];
        corpus->last_read = seed->id;
        if (g_str_equal(seed->origin, "merged") && !point_corpus_find(corpus, seed->id))
            g_queue_push_tail(&corpus->unchecked,
                              adopt_seed(run, g_steal_pointer(&seeds->pdata[i])));
    }
}

/* A seed's blocks are those of all contexts together. */
static void update_seed(Assignment *assignment, Seed *seed, const ExecResult *result)
{
    g_autoptr(GArray) blocks = NULL;
    if (seed->call) {
        bool elsewhere = !g_str_equal(seed->call, assignment->call->key);
        if (elsewhere && assignment->context && !blocks_equal(seed->blocks, result->blocks))
            assignment->context->distinct = true;
        blocks = blocks_union(seed->blocks, result->blocks);
    } else {
        seed->call = g_strdup(assignment->call->key);
        blocks = g_array_ref(result->blocks);
    }
    if (blocks_equal(seed->blocks, blocks))
        return;
    g_array_unref(seed->blocks);
    seed->blocks = g_steal_pointer(&blocks);
    seed->nanoseconds = result->nanoseconds;
    PointRun *run = assignment->run;
    store_seed(run, seed);
    scheduler_add_seed(run->campaign->scheduler, run->number, seed->id, seed->blocks,
                       seed->nanoseconds);
}

static Seed *adopt_found(PointRun *run, GBytes *values)
{
    Seed *seed = g_new0(Seed, 1);
    seed->origin = g_strdup("fuzzer");
    seed->values = g_bytes_ref(values);
    seed->blocks = g_array_new(false, false, sizeof(uint32_t));
    return adopt_seed(run, seed);
}

static void take_indirect_calls(Campaign *campaign, const GArray *calls)
{
    if (calls->len == 0)
        return;
    scheduler_add_indirect_calls(campaign->scheduler, calls);
    corpus_add_indirect_calls(campaign->store, campaign_program(campaign), calls,
                              campaign_error(campaign));
}

static void note_gain(const Assignment *assignment)
{
    if (assignment->context)
        assignment->context->seconds_without_gain = 0;
    if (!assignment->run->is_candidate)
        assignment->run->campaign->totals.gained_at = campaign_now();
}

int64_t point_corpus_take_trace(Assignment *assignment, const TracedInput *input)
{
    PointRun *run = assignment->run;
    Campaign *campaign = run->campaign;
    /* A trace from before an edit to the point says nothing about it now. */
    const ExecResult *result = assignment->inputs == run->inputs ? input->result : NULL;
    if (result)
        take_indirect_calls(campaign, result->indirect_calls);
    Seed *seed;
    if (input->kind == TRACED_SEED) {
        seed = point_corpus_find(&run->corpus, input->seed);
    } else if (input->kind == TRACED_ENTRY) {
        seed = adopt_found(run, input->values);
    } else if (result && scheduler_would_gain(campaign->scheduler, run->number, result->blocks)) {
        seed = adopt_found(run, input->values);
        g_queue_push_head(&run->corpus.unchecked, seed);
    } else {
        return 0;
    }
    if (result && input->kind != TRACED_SEED &&
        scheduler_would_gain(campaign->scheduler, run->number, result->blocks))
        note_gain(assignment);
    if (result)
        update_seed(assignment, seed, result);
    return seed->id;
}
