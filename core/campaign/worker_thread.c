#include "core/campaign/worker_thread.h"

#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/campaign/spawner.h"
#include "plugins/wire/message.h"

/* An execution is cut short after this many times the hosts' own slowest call, but not sooner
 * than SLOW_US_MIN. A sample of those is then run to the full timeout. */
#define SLOW_FACTOR 10
#define SLOW_US_MIN 20000
#define SPAWNED_SEEDS_MAX 24 /* afl-fuzz runs each several times before it begins */

struct WorkerThread {
    WorkerThreadPlan plan;
    GPtrArray *seeds; /* of Seed, until it has started */
    Task *task;
    GThread *handle;
    GAsyncQueue *entries; /* of Entry; one without input ends the thread */
    Runner *runner;
    Afl *afl;
    GPtrArray *spawners;
    uint64_t slow_us;
    uint64_t counted[CHANNEL_TALLIES];
};

typedef struct {
    uint32_t number;
    GBytes *input;
} Entry;

typedef struct {
    WorkerThread *thread;
    TracedInput trace;
    GError *failure;
} News;

static void deliver_trace(void *data)
{
    g_autofree News *news = data;
    news->thread->plan.listener->traced(news->thread->plan.owner, &news->trace);
    g_bytes_unref(news->trace.values);
    exec_result_free(news->trace.result);
}

static void deliver_start(void *data)
{
    g_autofree News *news = data;
    news->thread->plan.listener->started(news->thread->plan.owner, news->failure);
    g_clear_error(&news->failure);
}

static void deliver_end(void *data)
{
    const WorkerThread *thread = data;
    thread->plan.listener->gone(thread->plan.owner);
}

static void post(WorkerThread *thread, MainThreadCall call, News news)
{
    news.thread = thread;
    mailbox_post(thread->plan.mailbox, call, g_memdup2(&news, sizeof news));
}

static void report_failure(WorkerThread *thread, Outcome outcome, uint64_t signature,
                           const ArgValues *values)
{
    triage_thread_report(thread->plan.triage,
                         &(Suspect){thread->plan.inputs, thread->plan.call, outcome, signature},
                         values);
}

/* Runs the values and posts their trace. `clean` tells whether they did not fail. */
static bool trace(WorkerThread *thread, TracedInput traced, const ArgValues *values, bool *clean,
                  GError **error)
{
    traced.result = runner_run(thread->runner, values, error);
    if (!traced.result)
        return false;
    *clean = traced.result->outcome < OUTCOME_SKIPPED;
    if (traced.result->outcome >= OUTCOME_SLOW)
        report_failure(thread, traced.result->outcome, traced.result->signature, values);
    if (!*clean) {
        exec_result_free(traced.result);
        return true;
    }
    traced.values = g_bytes_new(values, arg_values_size(values));
    post(thread, deliver_trace, (News){.trace = traced});
    return true;
}

static void check_leaks(WorkerThread *thread, const ArgValues *values)
{
    if (thread->plan.inputs->point->check_leaks && !worker_thread_spawns(thread))
        triage_thread_check_leaks(thread->plan.triage, thread->plan.inputs, thread->plan.call,
                                  values);
}

/* Measures the host's own call, from which follows how long an execution may take. */
static bool measure_call(WorkerThread *thread, GError **error)
{
    uint64_t least = UINT64_MAX;
    for (int run = 0; run < 2 && !worker_thread_spawns(thread); run++) {
        g_autoptr(ExecResult) result =
            runner_run(thread->runner, host_call_values(thread->plan.call), error);
        if (!result)
            return false;
        least = MIN(least, result->outcome < OUTCOME_SKIPPED ? result->nanoseconds / 1000 : 0);
    }
    thread->slow_us = worker_thread_spawns(thread) ? 0 : MAX(least * SLOW_FACTOR, SLOW_US_MIN);
    runner_set_patience(thread->runner, thread->slow_us * 2);
    return true;
}

static bool is_found(const Seed *seed)
{
    return g_str_equal(seed->origin, "fuzzer") || g_str_equal(seed->origin, "merged");
}

static void clear_afl_seed(void *data)
{
    g_bytes_unref(((AflSeed *)data)->input);
}

/* Adds the seed to those that afl-fuzz starts from, if it runs cleanly here. */
static bool try_seed(WorkerThread *thread, const Seed *seed, GArray *usable, GError **error)
{
    const ArgSpec *spec = thread->plan.inputs->point->spec;
    const ArgValues *host = host_call_values(thread->plan.call);
    g_autoptr(ArgValues) values =
        arg_values_conform(spec, host, g_bytes_get_data(seed->values, NULL));
    bool clean = false;
    if (values && !trace(thread, (TracedInput){.seed = seed->id}, values, &clean, error))
        return false;
    if (clean && thread->plan.first && (thread->plan.context == 0 || !is_found(seed)))
        check_leaks(thread, values);
    g_autoptr(GBytes) input = clean ? arg_values_encode(spec, host, values) : NULL;
    if (input && g_bytes_get_size(input))
        g_array_append_vals(usable, &(AflSeed){seed->id, g_steal_pointer(&input)}, 1);
    return true;
}

/* afl-fuzz never tries the empty input, and needs one seed that is not empty. */
static bool try_least_inputs(WorkerThread *thread, GArray *usable, GError **error)
{
    static const uint8_t zeros[8];
    for (size_t size = 0; size <= sizeof zeros && (size == 0 || usable->len == 0); size++) {
        g_autoptr(ArgValues) values = arg_values_decode(
            thread->plan.inputs->point->spec, host_call_values(thread->plan.call), zeros, size);
        g_autoptr(ExecResult) result = values ? runner_run(thread->runner, values, error) : NULL;
        if (values && !result)
            return false;
        if (result && result->outcome >= OUTCOME_SLOW)
            report_failure(thread, result->outcome, result->signature, values);
        else if (result && size)
            g_array_append_vals(usable, &(AflSeed){0, g_bytes_new_static(zeros, size)}, 1);
    }
    return usable->len > 0 ||
           error_set(
               error, VIVO_ERROR_USAGE,
               "%s fails on every seed, the host's own arguments too; see `vivo findings`, and "
               "check that its constraints give each buffer its true size",
               thread->plan.inputs->point->name);
}

static bool set_up(WorkerThread *thread, GError **error)
{
    const WorkerThreadPlan *plan = &thread->plan;
    Point *point = plan->inputs->point;
    thread->runner = runner_new(point, plan->call, plan->options->engine, thread->task, error);
    if (!thread->runner || !measure_call(thread, error))
        return false;
    g_autoptr(GArray) usable = g_array_new(false, false, sizeof(AflSeed));
    g_array_set_clear_func(usable, clear_afl_seed);
    for (unsigned i = 0;
         i < thread->seeds->len && (!worker_thread_spawns(thread) || i < SPAWNED_SEEDS_MAX); i++) {
        if (!try_seed(thread, thread->seeds->pdata[i], usable, error))
            return false;
    }
    if (!try_least_inputs(thread, usable, error))
        return false;
    AflPlan afl = {
        .project = plan->project,
        .options = plan->options,
        .point = point,
        .call = plan->call,
        .context = plan->context,
        .random = plan->random,
        .seeds = usable,
        .dictionary = plan->inputs->dictionary,
        .map_size = worker_thread_spawns(thread)
                        ? (program_n_blocks(target_program(point->target)) / 64 + 2) * 64
                        : plan->inputs->map_size,
        .slow_us = thread->slow_us,
    };
    thread->afl = afl_start(&afl, error);
    return thread->afl != NULL;
}

static ArgValues *decode(const WorkerThread *thread, const void *input, size_t size)
{
    return arg_values_decode(thread->plan.inputs->point->spec, host_call_values(thread->plan.call),
                             input, size);
}

static void trace_entry(WorkerThread *thread, const Entry *entry)
{
    g_autoptr(ArgValues) values =
        decode(thread, g_bytes_get_data(entry->input, NULL), g_bytes_get_size(entry->input));
    TracedInput traced = {.entry = entry->number};
    bool clean = false;
    if (values && !trace(thread, traced, values, &clean, NULL)) {
        /* It is kept all the same, and traced when a worker next starts. */
        traced.values = g_bytes_new(values, arg_values_size(values));
        post(thread, deliver_trace, (News){.trace = traced});
    }
    if (clean)
        check_leaks(thread, values);
}

static void *operate(void *data)
{
    WorkerThread *thread = data;
    GError *failure = NULL;
    set_up(thread, &failure);
    g_clear_pointer(&thread->seeds, g_ptr_array_unref);
    post(thread, deliver_start, (News){.failure = failure});
    for (bool ending = false; !ending;) {
        g_autofree Entry *entry = g_async_queue_pop(thread->entries);
        ending = !entry->input;
        if (!ending) {
            trace_entry(thread, entry);
            g_bytes_unref(entry->input);
        }
    }
    g_ptr_array_set_size(thread->spawners, 0);
    if (thread->afl)
        worker_thread_collect_failures(thread);
    g_clear_pointer(&thread->afl, afl_free);
    g_clear_pointer(&thread->runner, runner_free);
    mailbox_post(thread->plan.mailbox, deliver_end, thread);
    return NULL;
}

static GPtrArray *copy_seeds(const GPtrArray *seeds)
{
    GPtrArray *copies = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    for (int found = 0; found <= 1; found++) {
        for (unsigned i = 0; i < seeds->len; i++) {
            /* Of those that were found, the latest go furthest. */
            const Seed *seed = seeds->pdata[found ? seeds->len - 1 - i : i];
            if (is_found(seed) != found)
                continue;
            Seed copy = {.id = seed->id,
                         .origin = g_strdup(seed->origin),
                         .values = g_bytes_ref(seed->values)};
            g_ptr_array_add(copies, g_memdup2(&copy, sizeof copy));
        }
    }
    return copies;
}

WorkerThread *worker_thread_start(const WorkerThreadPlan *plan, const GPtrArray *seeds)
{
    WorkerThread *thread = g_new0(WorkerThread, 1);
    thread->plan = *plan;
    point_inputs_ref(plan->inputs);
    thread->seeds = copy_seeds(seeds);
    thread->task = task_new(NULL, NULL);
    thread->entries = g_async_queue_new();
    thread->spawners = g_ptr_array_new_with_free_func((GDestroyNotify)spawner_free);
    thread->handle = g_thread_new("worker", operate, thread);
    return thread;
}

void worker_thread_stop(WorkerThread *thread)
{
    g_async_queue_push(thread->entries, g_new0(Entry, 1));
}

void worker_thread_hurry(WorkerThread *thread)
{
    task_cancel(thread->task);
}

void worker_thread_free(WorkerThread *thread)
{
    g_thread_join(thread->handle);
    g_ptr_array_unref(thread->spawners);
    g_async_queue_unref(thread->entries);
    task_free(thread->task);
    point_inputs_unref(thread->plan.inputs);
    g_free(thread);
}

Afl *worker_thread_afl(const WorkerThread *thread)
{
    return thread->afl;
}

bool worker_thread_spawns(const WorkerThread *thread)
{
    return !runner_frozen(thread->runner);
}

bool worker_thread_accept_target(WorkerThread *thread, GError **error)
{
    ChannelRequest request;
    Message message;
    const int *fds = message_init(&message, &request, sizeof request, 2);
    if (recvmsg(afl_target_socket(thread->afl), &message.header, MSG_CMSG_CLOEXEC) !=
            sizeof request ||
        !message_has_fds(&message, 2))
        return true; /* afl-fuzz has ended, which is noticed elsewhere */
    int requests = fds[CHANNEL_REQUEST_FD];
    int answers = fds[CHANNEL_ANSWER_FD];
    const SharedChannel *channel = afl_channel(thread->afl);
    if (worker_thread_spawns(thread)) {
        g_ptr_array_add(thread->spawners,
                        spawner_new(thread->plan.inputs->point, thread->plan.call, &request,
                                    requests, answers, channel->memory));
        return true;
    }
    bool ok =
        frozen_serve(runner_frozen(thread->runner), &request, requests, answers, channel, error);
    close(requests);
    close(answers);
    return ok;
}

void worker_thread_trace_entry(WorkerThread *thread, uint32_t entry, int fd)
{
    size_t size = (size_t)CLAMP(lseek(fd, 0, SEEK_END), 0, CHANNEL_INPUT_MAX);
    void *input = g_malloc(size);
    ssize_t got = pread(fd, input, size, 0);
    close(fd);
    Entry found = {entry, g_bytes_new_take(input, (size_t)MAX(got, 0))};
    g_async_queue_push(thread->entries, g_memdup2(&found, sizeof found));
}

void worker_thread_collect_failures(WorkerThread *thread)
{
    Channel *channel = afl_channel(thread->afl)->memory;
    for (unsigned i = 0; i < CHANNEL_TALLIES; i++) {
        uint64_t count = channel->tallies[i].count;
        if (count > thread->counted[i])
            triage_thread_count(thread->plan.triage, thread->plan.inputs,
                                channel->tallies[i].signature, count - thread->counted[i]);
        thread->counted[i] = count;
    }
    for (unsigned i = 0; i < CHANNEL_FAILURES; i++) {
        ChannelFailure *failure = &channel->failures[i];
        if (!failure->full)
            continue;
        g_autoptr(ArgValues) values =
            decode(thread, failure->input, MIN(failure->size, CHANNEL_INPUT_MAX));
        if (values)
            report_failure(thread, (Outcome)failure->result.outcome, failure->result.signature,
                           values);
        failure->full = false;
    }
}
