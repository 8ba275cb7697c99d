/* A point within a campaign: getting it ready, and following edits to it. */

#include "core/args/lang/values.h"
#include "core/campaign/internal.h"
#include "core/store/unexamined.h"

/* The time for recording the hosts that points have begun without: this much at once, and then a
 * part of all time. */
#define COMPLETING_SECONDS 5.0
#define COMPLETING_PART 0.15

typedef struct {
    PointRun *run;
    Config *config;
    Point *point;
    InputsExtent extent;
    Task *task;
    PointInputs *inputs;
    GError *failure;
    double seconds;
} Preparation;

PointRun *point_run_find(const Campaign *campaign, const char *name)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (g_str_equal(run->name, name))
            return run;
    }
    return NULL;
}

PointRun *point_run_new(Campaign *campaign, const char *name)
{
    PointRun *run = g_new0(PointRun, 1);
    run->campaign = campaign;
    run->number = campaign->points.runs->len;
    run->name = g_strdup(name);
    point_corpus_init(&run->corpus);
    g_ptr_array_add(campaign->points.runs, run);
    status_load_point(run);
    return run;
}

static void point_run_free(void *data)
{
    PointRun *run = data;
    trial_clear(&run->trial);
    point_corpus_clear(&run->corpus);
    g_clear_error(&run->failure);
    point_inputs_unref(run->inputs);
    contexts_clear(&run->contexts);
    g_free(run->name);
    g_free(run);
}

static void drop_inputs(PointRun *run)
{
    task_cancel(g_steal_pointer(&run->preparing));
    for (unsigned i = 0; i < run->contexts.count; i++) {
        if (run->contexts.items[i].assignment)
            assignment_retire(run->contexts.items[i].assignment);
    }
    if (run->inputs)
        scheduler_remove_point(run->campaign->scheduler, run->number);
    g_clear_pointer(&run->inputs, point_inputs_unref);
    contexts_clear(&run->contexts);
    g_clear_error(&run->failure);
    run->keeps_partial_inputs = false;
}

void point_run_untag(PointRun *run)
{
    drop_inputs(run);
    run->tagged = false;
    run->digest = 0;
}

void point_run_fail(PointRun *run, const GError *cause)
{
    g_clear_error(&run->failure);
    run->failure = g_error_copy(cause);
}

/* The first failure of a kind waits in the store, so that it outlasts a campaign that ends first.
 */
void point_run_report_failure(PointRun *run, const Suspect *suspect, const ArgValues *values)
{
    Campaign *campaign = run->campaign;
    if (!triage_thread_knows(campaign->triage, suspect)) {
        g_autoptr(GBytes) bytes = g_bytes_new(values, arg_values_size(values));
        UnexaminedFailure failure = {suspect->signature, suspect->outcome, suspect->call->key,
                                     suspect->call->host, bytes};
        unexamined_add(campaign->store, run->name, &failure, campaign_error(campaign));
    }
    triage_thread_report(campaign->triage, suspect, values);
}

/* Those that an earlier campaign had no time for. */
static void resume_unexamined(PointRun *run)
{
    Campaign *campaign = run->campaign;
    g_autoptr(GPtrArray) failures =
        unexamined_list(campaign->store, run->name, campaign_error(campaign));
    for (unsigned i = 0; failures && i < failures->len; i++) {
        const UnexaminedFailure *failure = failures->pdata[i];
        g_autoptr(ArgValues) values = arg_values_load(g_bytes_get_data(failure->values, NULL),
                                                      g_bytes_get_size(failure->values), NULL);
        if (!values) {
            unexamined_remove(campaign->store, run->name, failure->signature,
                              campaign_error(campaign));
            continue;
        }
        g_autoptr(GPtrArray) calls =
            recording_calls_like(run->inputs->recording, failure->call, failure->host);
        Suspect suspect = {run->inputs, calls->pdata[0], failure->outcome, failure->signature};
        triage_thread_resume(campaign->triage, &suspect, values);
    }
}

static void take_inputs(PointRun *run, PointInputs *inputs)
{
    Campaign *campaign = run->campaign;
    const Point *point = inputs->point;
    bool is_told = run->inputs && g_strcmp0(run->inputs->warning, inputs->warning) == 0;
    drop_inputs(run);
    run->inputs = point_inputs_ref(inputs);
    run->contexts =
        contexts_make(inputs->recording->calls, campaign->jobs.count, campaign->options->execs > 0);
    scheduler_add_point(campaign->scheduler, run->number, point->function, point_runs_on(point),
                        inputs->recording->blocks, run->figures.seconds > 0);
    point_corpus_take_inputs(run);
    resume_unexamined(run);
    status_write_host_blocks(run);
    if (inputs->warning && !run->is_candidate && !is_told)
        task_report(campaign->task, TASK_WARNING, "%s", inputs->warning);
}

static void finish_preparation(void *data)
{
    g_autofree Preparation *done = data;
    PointRun *run = done->run;
    run->campaign->points.n_preparing--;
    if (!run->campaign->options->execs && !run->inputs)
        trials_charge(run, done->seconds);
    if (run->inputs)
        run->campaign->points.seconds_completing += done->seconds;
    if (run->preparing == done->task) {
        run->preparing = NULL;
        if (done->inputs)
            take_inputs(run, done->inputs);
        else if (run->inputs)
            run->keeps_partial_inputs = true;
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
static void prepare(void *data, void *unused G_GNUC_UNUSED)
{
    Preparation *work = data;
    const Campaign *campaign = work->run->campaign;
    double began = campaign_now();
    if (!task_cancelled(work->task, &work->failure))
        work->inputs = point_inputs_new(campaign->project, work->config, work->point, work->extent,
                                        work->task, &work->failure);
    work->seconds = campaign_now() - began;
    mailbox_post(campaign->mailbox, finish_preparation, work);
}

static void start_preparation(PointRun *run, Config *config, Point *point, InputsExtent extent)
{
    run->preparing = task_new(NULL, NULL);
    Preparation work = {.run = run,
                        .config = config_ref(config),
                        .point = point_ref(point),
                        .extent = extent,
                        .task = run->preparing};
    run->campaign->points.n_preparing++;
    g_thread_pool_push(run->campaign->points.preparers, g_memdup2(&work, sizeof work), NULL);
}

/* One at a time, and only for points that have passed their trial, as the hosts compete with the
 * fuzzing for the cores. */
void points_complete_inputs(Points *points, double seconds_so_far)
{
    if (points->seconds_completing > COMPLETING_SECONDS + COMPLETING_PART * seconds_so_far)
        return;
    for (unsigned i = 0; i < points->runs->len && points->n_preparing == 0; i++) {
        PointRun *run = points->runs->pdata[i];
        if (run->inputs && run->inputs->recording->is_partial && !run->keeps_partial_inputs &&
            !run->trial.under_way)
            start_preparation(run, run->inputs->config, run->inputs->point, INPUTS_OF_ALL_HOSTS);
    }
}

/* One thread more, so that completing a point's inputs holds up no new point. */
void points_init(Points *points, unsigned n_threads)
{
    *points = (Points){
        .runs = g_ptr_array_new_with_free_func(point_run_free),
        .preparers = g_thread_pool_new(prepare, NULL, (int)n_threads + 1, false, NULL),
    };
}

void points_clear(Points *points)
{
    g_thread_pool_free(points->preparers, false, true);
    g_ptr_array_unref(points->runs);
}

void point_run_follow(PointRun *run, Config *config, Point *point)
{
    Campaign *campaign = run->campaign;
    uint64_t digest = point_inputs_digest(point, config);
    run->tagged = true;
    if (digest == run->digest && !run->failure)
        return;
    drop_inputs(run);
    run->digest = digest;
    triage_thread_reclassify(campaign->triage, config, point);
    /* A limit on executions should give the same result on a busy machine. */
    start_preparation(run, config, point,
                      campaign->options->execs ? INPUTS_OF_ALL_HOSTS : INPUTS_BRIEF);
}
