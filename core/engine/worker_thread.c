#include "core/engine/worker_thread.h"

#include <stdatomic.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/engine/allocation_sweep.h"
#include "core/engine/bypass_tracer.h"
#include "core/engine/work_queue.h"

/* An execution is cut short after this many times the host's own call, but not sooner than
 * SLOW_US_MIN. */
#define SLOW_FACTOR 10
#define SLOW_US_MIN 20000

/* afl-fuzz runs each of its first seeds several times before it mutates any. So it starts with no
 * more than take this long together, or are this large. */
#define START_NANOSECONDS 50000000
#define START_BYTES ((size_t)16 << 20)

/* The seeds' allocations are failed one by one for this long at a time. */
#define FAULT_STRETCH_US 50000

struct WorkerThread {
    const WorkerPlan *plan;
    SharedChannel *channel;
    Mailbox *mailbox;
    const WorkerThreadListener *listener;
    Worker *worker;
    Task *task;
    GThread *handle;
    atomic_uint checks_pending;
    WorkQueue *queue;

    /* The thread's own. */
    GArray *first_seeds; /* of Work, until it has started */
    GArray *spare_seeds; /* likewise: the culled ones, for when all others fail */
    WorkerProcesses processes;
    BypassTracer *tracer;
    AllocationSweep *sweep;
};

/* What is posted to the pool's thread. Each kind of news uses some of the members. */
typedef struct {
    WorkerThread *thread;
    TracedInput traced;
    Outcome outcome;
    uint64_t signature;
    ArgValues *values;
    WorkerProcesses processes;
    GError *failure;
} News;

static void deliver_trace(void *data)
{
    g_autofree News *news = data;
    news->thread->listener->traced(news->thread->worker, &news->traced);
    g_bytes_unref(news->traced.values);
    exec_result_free(news->traced.result);
    opened_blocks_clear(&news->traced.opened);
}

static void deliver_failure(void *data)
{
    g_autofree News *news = data;
    news->thread->listener->failed(news->thread->worker, news->outcome, news->signature,
                                   news->values);
    g_free(news->values);
}

static void deliver_unsure(void *data)
{
    g_autofree News *news = data;
    news->thread->listener->needs_fresh_host(news->thread->worker, news->values);
    g_free(news->values);
}

static void deliver_start(void *data)
{
    g_autofree News *news = data;
    news->thread->listener->started(news->thread->worker, news->processes, news->failure);
    g_clear_error(&news->failure);
}

static void deliver_end(void *data)
{
    g_autofree News *news = data;
    news->thread->listener->ended(news->thread->worker);
}

static void post(WorkerThread *thread, MainThreadCall deliver, News news)
{
    news.thread = thread;
    mailbox_post(thread->mailbox, deliver, g_memdup2(&news, sizeof news));
}

static void post_failure(WorkerThread *thread, Outcome outcome, uint64_t signature,
                         const ArgValues *values)
{
    post(thread, deliver_failure,
         (News){.outcome = outcome, .signature = signature, .values = arg_values_copy(values)});
}

static GBytes *values_to_bytes(const ArgValues *values)
{
    return g_bytes_new(values, arg_values_size(values));
}

/* Takes the work's bytes. */
static void add_work(WorkerThread *thread, Work work, bool first)
{
    if (work.kind == WORK_CHECK || work.kind == WORK_SEED)
        thread->checks_pending++;
    work_queue_add(thread->queue, work, first);
}

static bool is_clean(const ExecStatus *status)
{
    return status->outcome < OUTCOME_SKIPPED ||
           exec_may_be_guests_failure((Outcome)status->outcome, &status->host);
}

static void plan_faults(WorkerThread *thread, TracedKind kind, const ArgValues *values,
                        const GArray *sites)
{
    bool is_from_sweep = kind != TRACED_ENTRY && args_failing_allocation(values);
    if (sites->len == 0 || is_from_sweep)
        return;
    bool has_new_site;
    GArray *numbers = allocation_sweep_choose(thread->sweep, sites, &has_new_site);
    add_work(thread, (Work){WORK_FAULT, .bytes = values_to_bytes(values), .allocations = numbers},
             has_new_site);
}

/* Runs the values, and posts their trace or their failure. They are replaced if they are repaired.
 */
static bool trace(WorkerThread *thread, TracedInput traced, TraceMode mode, ArgValues **values,
                  ExecStatus *status, GError **error)
{
    g_auto(BypassTrace) run = {0};
    if (!bypass_tracer_run(thread->tracer, *values, mode, &run, error))
        return false;
    g_free(*values);
    *values = g_steal_pointer(&run.values);
    const ExecResult *result = run.plain;
    *status = (ExecStatus){
        .outcome = result->outcome, .nanoseconds = result->nanoseconds, .host = result->host};
    if (outcome_is_failure(result->outcome))
        post_failure(thread, result->outcome, result->signature, *values);
    else if (run.forced && outcome_is_failure(run.forced->outcome))
        post_failure(thread, run.forced->outcome, run.forced->signature, *values);
    if (!is_clean(status))
        return true;
    plan_faults(thread, traced.kind, *values, result->allocations);
    traced.values = values_to_bytes(*values);
    traced.result = g_steal_pointer(&run.plain);
    traced.opened = run.opened;
    run.opened = (OpenedBlocks){0};
    post(thread, deliver_trace, (News){.traced = traced});
    /* A seed stays as it was given, so its repair is another. */
    if (mode == TRACE_AS_IT_IS && traced.opened.blocks)
        add_work(thread, (Work){WORK_REPAIR, .bytes = values_to_bytes(*values)}, false);
    return true;
}

/* Both give NULL if no values meet the constraints. */
static ArgValues *decode(const WorkerThread *thread, GBytes *input)
{
    return arg_values_decode(thread->plan->point->spec, host_call_values(thread->plan->call),
                             g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

static ArgValues *conform(const WorkerThread *thread, GBytes *values)
{
    return arg_values_conform(thread->plan->point->spec, host_call_values(thread->plan->call),
                              g_bytes_get_data(values, NULL));
}

/* Measures the host's own call, from which follows how long an execution may take. */
static bool choose_slow_limit(WorkerThread *thread, uint64_t *slow_us, GError **error)
{
    Runner *runner = thread->processes.runner;
    *slow_us = 0;
    if (!runner_traits(runner).cuts_slow_executions)
        return true;
    uint64_t least_us = UINT64_MAX;
    for (int run = 0; run < 2; run++) {
        g_autoptr(ExecResult) result =
            runner_run(runner, host_call_values(thread->plan->call), error);
        if (!result)
            return false;
        least_us =
            MIN(least_us, result->outcome < OUTCOME_SKIPPED ? result->nanoseconds / 1000 : 0);
    }
    *slow_us = MAX(least_us * SLOW_FACTOR, SLOW_US_MIN);
    return true;
}

/* The seeds that afl-fuzz starts from. */
typedef struct {
    GPtrArray *usable; /* of GBytes */
    unsigned n_tried;
    uint64_t nanoseconds;
    size_t bytes;
} StartSeeds;

static bool try_seed(WorkerThread *thread, const Work *seed, StartSeeds *start, GError **error)
{
    g_autoptr(ArgValues) values = conform(thread, seed->bytes);
    ExecStatus status = {.outcome = OUTCOME_SKIPPED};
    if (values && !trace(thread, (TracedInput){TRACED_SEED, .seed = seed->seed}, TRACE_AS_IT_IS,
                         &values, &status, error))
        return false;
    start->nanoseconds += status.nanoseconds;
    start->n_tried++;
    if (!is_clean(&status))
        return true;
    g_autoptr(GBytes) input =
        arg_values_encode(thread->plan->point->spec, host_call_values(thread->plan->call), values);
    if (input && g_bytes_get_size(input)) {
        start->bytes += g_bytes_get_size(input);
        g_ptr_array_add(start->usable, g_steal_pointer(&input));
    }
    return true;
}

static bool has_enough_seeds(const WorkerThread *thread, const StartSeeds *start)
{
    if (start->usable->len == 0)
        return false;
    return start->n_tried >= runner_traits(thread->processes.runner).seeds_at_once ||
           start->nanoseconds >= START_NANOSECONDS || start->bytes >= START_BYTES;
}

/* afl-fuzz never tries the empty input, and needs one seed that is not empty. */
static bool try_least_inputs(WorkerThread *thread, GPtrArray *usable, GError **error)
{
    static const uint8_t zeros[8];
    for (size_t size = 0; size <= sizeof zeros && (size == 0 || usable->len == 0); size++) {
        g_autoptr(GBytes) input = g_bytes_new_static(zeros, size);
        g_autoptr(ArgValues) values = decode(thread, input);
        if (!values)
            continue;
        g_autoptr(ExecResult) result = runner_run(thread->processes.runner, values, error);
        if (!result)
            return false;
        if (outcome_is_failure(result->outcome))
            post_failure(thread, result->outcome, result->signature, values);
        else if (result->outcome == OUTCOME_SLOW)
            worker_thread_retry_slow(thread, input, false);
        else if (size)
            g_ptr_array_add(usable, g_steal_pointer(&input));
        else
            add_work(thread, (Work){WORK_CHECK, .bytes = values_to_bytes(values)}, false);
    }
    if (usable->len > 0)
        return true;
    return error_set(
        error, VIVO_ERROR_USAGE,
        "%s fails on every seed, the host's own arguments too; see the warnings and `vivo "
        "findings`, and check that its constraints give each buffer its true size",
        thread->plan->point->name);
}

static bool serve_operands(WorkerThread *thread, GError **error)
{
    Runner *runner = thread->processes.runner;
    g_auto(AutoFd) socket = afl_take_operands_socket(thread->processes.afl);
    const ChannelRequest request = {.map_id = -1, .input_id = -1, .logs_operands = true};
    return !runner_traits(runner).logs_operands ||
           runner_serve(runner, &request, socket, socket, thread->channel, error);
}

static bool start_processes(WorkerThread *thread, GError **error)
{
    const WorkerPlan *plan = thread->plan;
    Runner *runner = runner_new(plan->point, plan->call, plan->engine, thread->task, error);
    thread->processes.runner = runner;
    uint64_t slow_us;
    if (!runner || !choose_slow_limit(thread, &slow_us, error))
        return false;
    thread->tracer = bypass_tracer_new(runner, plan->bypasses);
    g_autoptr(GPtrArray) usable = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    StartSeeds start = {.usable = usable};
    runner_set_slow_limit(runner, slow_us);
    for (unsigned i = 0; i < thread->first_seeds->len && !has_enough_seeds(thread, &start); i++) {
        if (!try_seed(thread, &g_array_index(thread->first_seeds, Work, i), &start, error))
            return false;
    }
    for (unsigned i = 0; i < thread->spare_seeds->len && usable->len == 0; i++) {
        if (!try_seed(thread, &g_array_index(thread->spare_seeds, Work, i), &start, error))
            return false;
    }
    if (!try_least_inputs(thread, usable, error) || !shared_channel_init(thread->channel, error))
        return false;
    runner_set_slow_limit(runner, 0);
    Channel *channel = thread->channel->memory;
    channel->map_size = runner_map_size(runner, plan->map_size);
    size_t longest = arg_spec_max_input(plan->point->spec, host_call_values(plan->call));
    channel->input_max = CLAMP(longest, 1, CHANNEL_INPUT_MAX);
    channel->slow_us = slow_us;
    channel->afl_chooses_seeds = plan->afl.chooses_seeds;
    thread->processes.afl =
        afl_start(&(AflPlan){plan->point, &plan->afl, usable, thread->channel}, error);
    return thread->processes.afl && serve_operands(thread, error);
}

/* False if the host cannot be run any more. */
static bool check(WorkerThread *thread, const ArgValues *values)
{
    RunnerCheck result;
    if (!runner_check(thread->processes.runner, values, &result, NULL))
        return false;
    if (result.verdict == RUNNER_CRASHED)
        post_failure(thread, OUTCOME_CRASHED, result.signature, values);
    else if (result.verdict == RUNNER_UNSURE)
        post(thread, deliver_unsure, (News){.values = arg_values_copy(values)});
    return true;
}

static bool check_seed(WorkerThread *thread, const Work *work)
{
    g_autoptr(ArgValues) values = conform(thread, work->bytes);
    if (!values)
        return true;
    ExecStatus status;
    if (!trace(thread, (TracedInput){TRACED_SEED, .seed = work->seed}, TRACE_AS_IT_IS, &values,
               &status, NULL))
        return false;
    return !is_clean(&status) || check(thread, values);
}

/* What was spared is news for the side of a check that forcing shuts. */
static TraceMode mode_for_input(GBytes *input)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    return checks_spare_input(bytes, size) ? TRACE_UNFORCED : TRACE_REPAIRED;
}

static void repair_seed(WorkerThread *thread, const Work *work)
{
    g_autoptr(ArgValues) values = arg_values_copy(g_bytes_get_data(work->bytes, NULL));
    ExecStatus status;
    trace(thread, (TracedInput){.kind = TRACED_USEFUL}, TRACE_REPAIRED, &values, &status, NULL);
}

static void trace_entry(WorkerThread *thread, const Work *work)
{
    g_autoptr(ArgValues) values = decode(thread, work->bytes);
    if (!values)
        return;
    TracedInput traced = {.kind = work->traced};
    ExecStatus status;
    if (!trace(thread, traced, mode_for_input(work->bytes), &values, &status, NULL)) {
        if (traced.kind != TRACED_ENTRY)
            return;
        /* It is kept all the same, and traced when a campaign next starts. */
        traced.values = values_to_bytes(values);
        post(thread, deliver_trace, (News){.traced = traced});
        thread->checks_pending++;
    } else if (is_clean(&status) && traced.kind == TRACED_ENTRY) {
        add_work(thread, (Work){WORK_CHECK, .bytes = values_to_bytes(values)}, false);
    }
}

static void retry_slow(WorkerThread *thread, const Work *work)
{
    g_autoptr(ArgValues) values = decode(thread, work->bytes);
    ExecStatus status;
    if (values)
        trace(thread, (TracedInput){.kind = TRACED_SLOW}, mode_for_input(work->bytes), &values,
              &status, NULL);
}

static void fail_allocations(WorkerThread *thread, const Work *work)
{
    int64_t deadline = g_get_monotonic_time() + FAULT_STRETCH_US;
    GArray *numbers = work->allocations;
    while (numbers->len > 0 && g_get_monotonic_time() < deadline) {
        g_autoptr(ArgValues) values = arg_values_with_failing_allocation(
            g_bytes_get_data(work->bytes, NULL), g_array_index(numbers, unsigned, 0));
        g_array_remove_index(numbers, 0);
        ExecStatus status;
        if (!trace(thread, (TracedInput){.kind = TRACED_FAULT}, TRACE_UNFORCED, &values, &status,
                   NULL))
            return;
    }
    if (numbers->len > 0)
        add_work(thread,
                 (Work){WORK_FAULT, .bytes = g_bytes_ref(work->bytes),
                        .allocations = g_array_ref(numbers)},
                 true);
}

static void do_work(WorkerThread *thread, const Work *work)
{
    int64_t began = g_get_monotonic_time();
    bool checked = false;
    if (work->kind == WORK_ENTRY)
        trace_entry(thread, work);
    else if (work->kind == WORK_REPAIR)
        repair_seed(thread, work);
    else if (work->kind == WORK_SLOW)
        retry_slow(thread, work);
    else if (work->kind == WORK_FAULT)
        fail_allocations(thread, work);
    else if (work->kind == WORK_CHECK)
        checked = check(thread, g_bytes_get_data(work->bytes, NULL));
    else
        checked = check_seed(thread, work);
    if (checked)
        thread->checks_pending--;
    work_queue_rest(thread->queue, work->kind, began);
}

static void *run_thread(void *data)
{
    WorkerThread *thread = data;
    News start = {0};
    if (start_processes(thread, &start.failure))
        start.processes = thread->processes;
    g_clear_pointer(&thread->first_seeds, g_array_unref);
    g_clear_pointer(&thread->spare_seeds, g_array_unref);
    post(thread, deliver_start, start);
    for (Work *work; (work = work_queue_await(thread->queue)); work_free(work))
        do_work(thread, work);
    afl_free(thread->processes.afl);
    bypass_tracer_free(thread->tracer);
    runner_free(thread->processes.runner);
    post(thread, deliver_end, (News){0});
    return NULL;
}

static void clear_work(void *data)
{
    g_bytes_unref(((Work *)data)->bytes);
}

static void add_first_seed(GArray *list, const Seed *seed)
{
    Work work = {WORK_SEED, .seed = seed->id, .bytes = g_bytes_ref(seed->values)};
    g_array_append_val(list, work);
}

/* The hosts' and the user's seeds take turns with those that were found, so that neither kind
 * crowds the other out. Of the latter the latest come first, since they go furthest. */
static GArray *order_seeds(const GPtrArray *all, bool culled)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        if (((const Seed *)all->pdata[i])->is_culled == culled)
            g_ptr_array_add(seeds, all->pdata[i]);
    }
    GArray *list = g_array_sized_new(false, false, sizeof(Work), seeds->len);
    g_array_set_clear_func(list, clear_work);
    unsigned given = 0;
    unsigned found = seeds->len;
    while (list->len < seeds->len) {
        while (given < seeds->len && seed_was_found(seeds->pdata[given]))
            given++;
        if (given < seeds->len)
            add_first_seed(list, seeds->pdata[given++]);
        while (found > 0 && !seed_was_found(seeds->pdata[found - 1]))
            found--;
        if (found > 0)
            add_first_seed(list, seeds->pdata[--found]);
    }
    return list;
}

WorkerThread *worker_thread_start(const WorkerPlan *plan, SharedChannel *channel, Mailbox *mailbox,
                                  const WorkerThreadListener *listener, Worker *worker)
{
    WorkerThread *thread = g_new0(WorkerThread, 1);
    thread->plan = plan;
    thread->channel = channel;
    thread->mailbox = mailbox;
    thread->listener = listener;
    thread->worker = worker;
    thread->task = task_new(NULL, NULL);
    thread->first_seeds = order_seeds(plan->seeds, false);
    thread->spare_seeds = order_seeds(plan->seeds, true);
    thread->sweep = allocation_sweep_new();
    thread->queue = work_queue_new();
    thread->handle = g_thread_new("worker", run_thread, thread);
    return thread;
}

void worker_thread_free(WorkerThread *thread)
{
    g_thread_join(thread->handle);
    allocation_sweep_free(thread->sweep);
    work_queue_free(thread->queue);
    task_free(thread->task);
    g_free(thread);
}

void worker_thread_stop(WorkerThread *thread)
{
    work_queue_stop(thread->queue);
}

void worker_thread_hurry(WorkerThread *thread)
{
    task_cancel(thread->task);
}

void worker_thread_trace_entry(WorkerThread *thread, TracedKind kind, GBytes *input)
{
    add_work(thread, (Work){WORK_ENTRY, .traced = kind, .bytes = g_bytes_ref(input)}, false);
}

void worker_thread_retry_slow(WorkerThread *thread, GBytes *input, bool new_coverage)
{
    add_work(thread, (Work){WORK_SLOW, .bytes = g_bytes_ref(input)}, new_coverage);
}

void worker_thread_check_seed(WorkerThread *thread, const Seed *seed)
{
    add_work(thread, (Work){WORK_SEED, .seed = seed->id, .bytes = g_bytes_ref(seed->values)},
             false);
}

unsigned worker_thread_checks_pending(const WorkerThread *thread)
{
    return thread->checks_pending;
}
