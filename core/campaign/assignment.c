/* Starting and retiring the worker of a context, and taking in what it reports. */

#include "core/base/error.h"
#include "core/campaign/internal.h"

static int64_t on_traced(void *data, const TracedInput *input)
{
    return point_corpus_take_trace(data, input);
}

static void on_failed(void *data, Outcome outcome, uint64_t signature, const ArgValues *values)
{
    const Assignment *assignment = data;
    Suspect suspect = {assignment->inputs, assignment->call, outcome, signature};
    if (!trial_holds_failure(assignment->run, &suspect, values))
        point_run_report_failure(assignment->run, &suspect, values);
}

static void on_count_failures(void *data, uint64_t signature, uint64_t count)
{
    const Assignment *assignment = data;
    triage_thread_count(assignment->run->campaign->triage, assignment->inputs, signature, count);
}

static void on_needs_fresh_host(void *data, const ArgValues *values)
{
    const Assignment *assignment = data;
    triage_thread_check(assignment->run->campaign->triage, assignment->inputs, assignment->call,
                        values);
}

static const Seed *on_draw(void *data)
{
    const PointRun *run = ((const Assignment *)data)->run;
    int64_t id;
    if (!scheduler_draw_seed(run->campaign->scheduler, campaign_now(), run->number, &id))
        return NULL;
    return point_corpus_find(&run->corpus, id);
}

static void on_mutated(void *data, int64_t seed)
{
    GHashTable *draws = ((const Assignment *)data)->run->corpus.draws;
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(draws, GSIZE_TO_POINTER(seed)));
    g_hash_table_insert(draws, GSIZE_TO_POINTER(seed), GSIZE_TO_POINTER(count + 1));
}

static void on_needless(void *data, int64_t seed)
{
    point_corpus_note_needless(data, seed);
}

static GBytes *on_other_seed(void *data)
{
    PointRun *run = ((const Assignment *)data)->run;
    const GPtrArray *samples = run->campaign->samples;
    if (run->corpus.samples_tried < samples->len)
        return g_bytes_ref(samples->pdata[run->corpus.samples_tried++]);
    return other_seeds_next(&run->corpus.others, run->campaign->store, run->name);
}

static void on_parked(void *data)
{
    Assignment *assignment = data;
    Job *job = assignment->job;
    if (job && job->fuzzing) {
        jobs_release(job);
        return;
    }
    assignment->used_at = campaign_now();
    assignment->start_seconds = assignment->used_at - assignment->began;
    assignment->run->contexts.start_seconds = assignment->start_seconds;
    if (job)
        jobs_begin_turn(job);
    else if (assignment->context)
        assignment->context->busy = false;
}

static void on_died(void *data, const GError *cause)
{
    Assignment *assignment = data;
    PointRun *run = assignment->run;
    Context *context = assignment->context;
    assignment_retire(assignment);
    bool permanent = cause->code == VIVO_ERROR_USAGE;
    if (!contexts_note_death(&run->contexts, context, assignment->accounted.execs, permanent))
        return;
    if (contexts_all_failed(&run->contexts))
        point_run_fail(run, cause);
    else if (run->inputs->recording->calls->len > 1 && !run->is_own)
        task_report(run->campaign->task, TASK_WARNING, "%s goes on without one of its calls: %s",
                    run->name, cause->message);
}

static void on_gone(void *data, unsigned unchecked)
{
    Assignment *assignment = data;
    Campaign *campaign = assignment->run->campaign;
    /* Under other inputs all seeds are checked again. */
    if (assignment->inputs == assignment->run->inputs && campaign->phase != PHASE_OUTDATED)
        campaign->totals.unchecked_seeds += unchecked;
    campaign->totals.choosing_seconds += worker_status(assignment->worker).choosing_seconds;
    g_ptr_array_remove(campaign->jobs.assignments, assignment);
    point_inputs_unref(assignment->inputs);
    g_free(assignment);
}

static const WorkerListener listener = {
    .traced = on_traced,
    .failed = on_failed,
    .count_failures = on_count_failures,
    .needs_fresh_host = on_needs_fresh_host,
    .draw = on_draw,
    .mutated = on_mutated,
    .needless = on_needless,
    .other_seed = on_other_seed,
    .parked = on_parked,
    .died = on_died,
    .gone = on_gone,
};

Assignment *assignment_start(PointRun *run, Context *context)
{
    Campaign *campaign = run->campaign;
    const CampaignOptions *options = campaign->options;
    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){
        .run = run,
        .inputs = point_inputs_ref(run->inputs),
        .call = context->call,
        .context = context,
        .began = campaign_now(),
    };
    AflOptions afl = {
        .number = (unsigned)(context - run->contexts.items),
        .dictionary = run->inputs->dictionary,
        .chooses_seeds = options->schedule == SCHEDULE_AFL,
        .has_random_seed = options->has_seed,
        .random_seed = g_rand_int(campaign->random) >> 1,
    };
    WorkerPlan plan = {
        .point = run->inputs->point,
        .call = context->call,
        .engine = options->engine,
        .afl = afl,
        .map_size = run->inputs->map_size,
        .seeds = run->corpus.seeds,
        .bypasses = campaign->bypassing.shared,
        .listener = &listener,
        .data = assignment,
    };
    assignment->worker = worker_start(campaign->jobs.pool, &plan);
    context->assignment = assignment;
    context->starts++;
    g_ptr_array_add(campaign->jobs.assignments, assignment);
    return assignment;
}

void assignment_retire(Assignment *assignment)
{
    if (!assignment->context)
        return;
    if (assignment->job)
        jobs_release(assignment->job);
    assignment->context->busy = false;
    assignment->context->assignment = NULL;
    assignment->context = NULL;
    worker_stop(assignment->worker);
}

WorkerState assignment_state(const Assignment *assignment)
{
    return worker_status(assignment->worker).state;
}

void assignment_give_checks(Assignment *assignment, unsigned most)
{
    WorkerStatus status = worker_status(assignment->worker);
    if (status.state == WORKER_STARTING || status.state == WORKER_ENDING)
        return;
    const Seed *seed;
    for (unsigned pending = status.checks_pending;
         pending < most && (seed = point_corpus_next_unchecked(&assignment->run->corpus));
         pending++)
        worker_check_seed(assignment->worker, seed);
}
