/* The seeds of a point within a campaign, kept in step with the store and the scheduler. */

#include "core/campaign/internal.h"
#include "core/discovery/sample_contents.h"
#include "core/program/blocks.h"

void point_corpus_init(PointCorpus *corpus)
{
    *corpus = (PointCorpus){
        .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free),
        .by_id = g_hash_table_new(NULL, NULL),
        .draws = g_hash_table_new(NULL, NULL),
        .reculled = g_ptr_array_new(),
    };
}

void point_corpus_clear(PointCorpus *corpus)
{
    g_queue_clear(&corpus->unchecked);
    g_queue_clear(&corpus->unchecked_culled);
    other_seeds_clear(&corpus->others);
    g_ptr_array_unref(corpus->reculled);
    culling_free(corpus->culling);
    g_hash_table_unref(corpus->draws);
    g_hash_table_unref(corpus->by_id);
    g_ptr_array_unref(corpus->seeds);
}

Seed *point_corpus_find(const PointCorpus *corpus, int64_t id)
{
    return g_hash_table_lookup(corpus->by_id, GSIZE_TO_POINTER(id));
}

/* What the user or a host has given is checked even if it adds nothing. */
static bool needs_check(const Seed *seed)
{
    return !seed->is_culled || !seed_was_found(seed);
}

Seed *point_corpus_next_unchecked(PointCorpus *corpus)
{
    for (Seed *seed; (seed = g_queue_pop_head(&corpus->unchecked));) {
        if (!seed->is_culled)
            return seed;
        if (needs_check(seed))
            g_queue_push_tail(&corpus->unchecked_culled, seed);
    }
    return g_queue_pop_head(&corpus->unchecked_culled);
}

unsigned point_corpus_count_unchecked(const PointCorpus *corpus)
{
    unsigned count = corpus->unchecked_culled.length;
    for (const GList *link = corpus->unchecked.head; link; link = link->next)
        count += needs_check(link->data);
    return count;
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
    g_queue_clear(&corpus->unchecked_culled);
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

static void set_culled(PointCorpus *corpus, Seed *seed, bool is_culled)
{
    if (seed->is_culled != is_culled)
        g_ptr_array_add(corpus->reculled, seed);
    seed->is_culled = is_culled;
}

void point_corpus_note_needless(Assignment *assignment, int64_t id)
{
    PointCorpus *corpus = &assignment->run->corpus;
    Seed *seed = point_corpus_find(corpus, id);
    if (assignment->inputs == assignment->run->inputs && !culling_keeps(corpus->culling, seed))
        set_culled(corpus, seed, true);
}

/* What mutants run, since checks are forced for them. It returns a reference. */
static GArray *with_opened(GArray *blocks, const GArray *opened)
{
    return opened ? blocks_union(blocks, opened) : g_array_ref(blocks);
}

static bool would_gain(const PointRun *run, const TracedInput *input)
{
    g_autoptr(GArray) blocks = with_opened(input->result->blocks, input->opened.blocks);
    return scheduler_would_gain(run->campaign->scheduler, run->number, blocks);
}

/* Has the scheduler draw the seed if it is the cheapest for some feature, and none that it has
 * displaced. */
static void schedule_seed(PointRun *run, Seed *seed, const Features *features)
{
    Scheduler *scheduler = run->campaign->scheduler;
    g_autoptr(GPtrArray) displaced = g_ptr_array_new();
    set_culled(&run->corpus, seed, !culling_add(run->corpus.culling, seed, features, displaced));
    g_autoptr(GArray) blocks = with_opened(seed->blocks, seed->opened);
    if (!seed->is_culled)
        scheduler_add_seed(scheduler, run->number, seed->id, blocks, seed->nanoseconds,
                           seed->draws);
    for (unsigned i = 0; i < displaced->len; i++) {
        Seed *other = displaced->pdata[i];
        scheduler_drop_seed(scheduler, run->number, other->id);
        set_culled(&run->corpus, other, true);
    }
}

void point_corpus_take_inputs(PointRun *run)
{
    GPtrArray *given = run->inputs->seeds;
    for (unsigned i = 0; i < given->len; i++)
        adopt_seed(run, g_steal_pointer(&given->pdata[i]));
    culling_free(run->corpus.culling);
    run->corpus.culling = culling_new();
    unsigned n_reculled = run->corpus.reculled->len;
    for (unsigned i = 0; i < run->corpus.seeds->len; i++) {
        Seed *seed = run->corpus.seeds->pdata[i];
        g_clear_pointer(&seed->opened, g_array_unref);
        g_clear_pointer(&seed->call, g_free);
        if (!seed->is_culled && seed->blocks->len > 0)
            schedule_seed(run, seed, &(Features){seed->blocks, .nanoseconds = seed->nanoseconds});
    }
    /* They are yet to run under these constraints, and only that shows their counts. */
    for (unsigned i = n_reculled; i < run->corpus.reculled->len; i++)
        ((Seed *)run->corpus.reculled->pdata[i])->is_culled = false;
    g_ptr_array_set_size(run->corpus.reculled, (int)n_reculled);
    queue_checks(&run->corpus);
}

/* Those that another process has put into the store. Workers try them as they do each other's. */
void point_corpus_take_merged(PointRun *run)
{
    PointCorpus *corpus = &run->corpus;
    /* Or a point that finds nothing would read the others' seeds again and again. */
    int64_t last_id = corpus_last_id(run->campaign->store);
    g_autoptr(GPtrArray) seeds =
        corpus_seeds(run->campaign->store, run->name, NULL, corpus->last_read, NULL);
    if (seeds)
        corpus->last_read = MAX(corpus->last_read, last_id);
    for (unsigned i = 0; seeds && i < seeds->len; i++) {
        const Seed *seed = seeds->pdata[i];
        corpus->last_read = MAX(corpus->last_read, seed->id);
        if (point_corpus_find(corpus, seed->id))
            continue;
        if (g_str_equal(seed->origin, "merged"))
            g_queue_push_tail(&corpus->unchecked,
                              adopt_seed(run, g_steal_pointer(&seeds->pdata[i])));
        else if (g_str_equal(seed->origin, "user"))
            g_queue_push_head(&corpus->unchecked,
                              adopt_seed(run, g_steal_pointer(&seeds->pdata[i])));
    }
}

static Features features_of(const ExecResult *result)
{
    return (Features){result->blocks, result->counts, result->nanoseconds};
}

/* Returns whether they have changed. Another context may add some, but takes none away. */
static bool update_opened(const Assignment *assignment, Seed *seed, OpenedBlocks opened)
{
    Campaign *campaign = assignment->run->campaign;
    bool is_elsewhere = seed->call && !g_str_equal(seed->call, assignment->call->key);
    if (is_elsewhere && (seed->opened || !opened.blocks))
        return false;
    /* At its first trace the store may have some that the campaign has not read. */
    if (!seed->call || seed->opened || opened.blocks)
        opened_blocks_set(campaign->store, campaign_program(campaign), seed->id, opened,
                          campaign_error(campaign));
    bool has_changed = seed->opened || opened.blocks;
    g_clear_pointer(&seed->opened, g_array_unref);
    seed->opened = opened.blocks ? g_array_ref(opened.blocks) : NULL;
    return has_changed;
}

/* A seed's blocks are those of all contexts together. */
static void update_seed(Assignment *assignment, Seed *seed, const TracedInput *input)
{
    const ExecResult *result = input->result;
    bool has_other_opened = update_opened(assignment, seed, input->opened);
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
    if (has_other_opened || !blocks_equal(seed->blocks, blocks)) {
        g_array_unref(seed->blocks);
        seed->blocks = g_steal_pointer(&blocks);
        seed->nanoseconds = result->nanoseconds;
        store_seed(assignment->run, seed);
    }
    Features features = features_of(result);
    schedule_seed(assignment->run, seed, &features);
}

static const char *origin_of(const Campaign *campaign, const TracedInput *input)
{
    if (sample_contents_include(campaign->samples, input->values))
        return "sample";
    return input->kind == TRACED_SHARED ? "shared" : "fuzzer";
}

static Seed *adopt_found(PointRun *run, const TracedInput *input)
{
    Seed *seed = g_new0(Seed, 1);
    seed->origin = g_strdup(origin_of(run->campaign, input));
    seed->values = g_bytes_ref(input->values);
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

static void note_gain(const Assignment *assignment, const TracedInput *input)
{
    if (input->kind != TRACED_SHARED)
        scheduler_count_gain(assignment->run->campaign->scheduler, assignment->run->number,
                             input->result->blocks);
    if (assignment->context)
        assignment->context->seconds_without_gain = 0;
    if (!assignment->run->is_candidate)
        assignment->run->campaign->totals.gained_at = campaign_now();
}

/* NULL if it is not worth keeping. Without a result that cannot be told. */
static Seed *adopt_traced(PointRun *run, const TracedInput *input, const ExecResult *result)
{
    PointCorpus *corpus = &run->corpus;
    if (input->kind == TRACED_SEED)
        return point_corpus_find(corpus, input->seed);
    if (!result)
        return input->kind == TRACED_ENTRY ? adopt_found(run, input) : NULL;
    corpus->has_grown |= input->kind == TRACED_ENTRY;
    Features features = features_of(result);
    bool is_gain = would_gain(run, input);
    if ((input->kind == TRACED_SLOW || input->kind == TRACED_FAULT) && !is_gain)
        return NULL;
    if (!culling_would_keep(corpus->culling, input->values, &features))
        return NULL;
    unsigned count = corpus->seeds->len;
    Seed *seed = adopt_found(run, input);
    if (corpus->seeds->len > count && input->kind != TRACED_ENTRY)
        g_queue_push_nth(&corpus->unchecked, seed, is_gain ? 0 : -1);
    return seed;
}

int64_t point_corpus_take_trace(Assignment *assignment, const TracedInput *input)
{
    PointRun *run = assignment->run;
    Campaign *campaign = run->campaign;
    /* A trace from before an edit to the point says nothing about it now. */
    const ExecResult *result = assignment->inputs == run->inputs ? input->result : NULL;
    if (result)
        take_indirect_calls(campaign, result->indirect_calls);
    Seed *seed = adopt_traced(run, input, result);
    if (!seed)
        return 0;
    if (result && input->kind != TRACED_SEED && would_gain(run, input))
        note_gain(assignment, input);
    if (result)
        update_seed(assignment, seed, input);
    return seed->id;
}
