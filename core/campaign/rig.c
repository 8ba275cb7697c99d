#include "core/campaign/rig.h"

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

struct Rig {
    RigPlan plan;
    GPtrArray *seeds; /* of Seed, until it has started */
    Task *task;
    GThread *thread;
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
    Rig *rig;
    Trace trace;
    GError *failure;
} News;

static void deliver_trace(void *data)
{
    g_autofree News *news = data;
    news->rig->plan.listener->traced(news->rig->plan.owner, &news->trace);
    g_bytes_unref(news->trace.values);
    exec_result_free(news->trace.shadow);
}

static void deliver_start(void *data)
{
    g_autofree News *news = data;
    news->rig->plan.listener->started(news->rig->plan.owner, news->failure);
    g_clear_error(&news->failure);
}

static void deliver_end(void *data)
{
    const Rig *rig = data;
    rig->plan.listener->gone(rig->plan.owner);
}

static void post(Rig *rig, Errand errand, News news)
{
    news.rig = rig;
    mailbox_post(rig->plan.mailbox, errand, g_memdup2(&news, sizeof news));
}

static void report_failure(Rig *rig, Outcome outcome, uint64_t signature, const ArgValues *values)
{
    inspector_report(rig->plan.inspector,
                     &(Suspect){rig->plan.supplies, rig->plan.call, outcome, signature}, values);
}

/* Runs the values and posts their trace. `clean` tells whether they did not fail. */
static bool trace(Rig *rig, Trace traced, const ArgValues *values, bool *clean, GError **error)
{
    traced.shadow = runner_run(rig->runner, values, error);
    if (!traced.shadow)
        return false;
    *clean = traced.shadow->outcome < OUTCOME_SKIPPED;
    if (traced.shadow->outcome >= OUTCOME_SLOW)
        report_failure(rig, traced.shadow->outcome, traced.shadow->signature, values);
    if (!*clean) {
        exec_result_free(traced.shadow);
        return true;
    }
    traced.values = g_bytes_new(values, arg_values_size(values));
    post(rig, deliver_trace, (News){.trace = traced});
    return true;
}

static void check_leaks(Rig *rig, const ArgValues *values)
{
    if (rig->plan.supplies->point->check_leaks && !rig_spawns(rig))
        inspector_check_leaks(rig->plan.inspector, rig->plan.supplies, rig->plan.call, values);
}

/* Measures the host's own call, from which follows how long an execution may take. */
static bool measure_call(Rig *rig, GError **error)
{
    uint64_t least = UINT64_MAX;
    for (int run = 0; run < 2 && !rig_spawns(rig); run++) {
        g_autoptr(ExecResult) shadow =
            runner_run(rig->runner, host_call_values(rig->plan.call), error);
        if (!shadow)
            return false;
        least = MIN(least, shadow->outcome < OUTCOME_SKIPPED ? shadow->nanoseconds / 1000 : 0);
    }
    rig->slow_us = rig_spawns(rig) ? 0 : MAX(least * SLOW_FACTOR, SLOW_US_MIN);
    runner_set_patience(rig->runner, rig->slow_us * 2);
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
static bool try_seed(Rig *rig, const Seed *seed, GArray *usable, GError **error)
{
    const ArgSpec *spec = rig->plan.supplies->point->spec;
    const ArgValues *host = host_call_values(rig->plan.call);
    g_autoptr(ArgValues) values =
        arg_values_conform(spec, host, g_bytes_get_data(seed->values, NULL));
    bool clean = false;
    if (values && !trace(rig, (Trace){.seed = seed->id}, values, &clean, error))
        return false;
    if (clean && rig->plan.first && (rig->plan.context == 0 || !is_found(seed)))
        check_leaks(rig, values);
    g_autoptr(GBytes) input = clean ? arg_values_encode(spec, host, values) : NULL;
    if (input && g_bytes_get_size(input))
        g_array_append_vals(usable, &(AflSeed){seed->id, g_steal_pointer(&input)}, 1);
    return true;
}

/* afl-fuzz never tries the empty input, and needs one seed that is not empty. */
static bool try_least_inputs(Rig *rig, GArray *usable, GError **error)
{
    static const uint8_t zeros[8];
    for (size_t size = 0; size <= sizeof zeros && (size == 0 || usable->len == 0); size++) {
        g_autoptr(ArgValues) values = arg_values_decode(
            rig->plan.supplies->point->spec, host_call_values(rig->plan.call), zeros, size);
        g_autoptr(ExecResult) shadow = values ? runner_run(rig->runner, values, error) : NULL;
        if (values && !shadow)
            return false;
        if (shadow && shadow->outcome >= OUTCOME_SLOW)
            report_failure(rig, shadow->outcome, shadow->signature, values);
        else if (shadow && size)
            g_array_append_vals(usable, &(AflSeed){0, g_bytes_new_static(zeros, size)}, 1);
    }
    return usable->len > 0 ||
           error_set(
               error, VIVO_ERROR_USAGE,
               "%s fails on every seed, the host's own arguments too; see `vivo findings`, and "
               "check that its constraints give each buffer its true size",
               rig->plan.supplies->point->name);
}

static bool set_up(Rig *rig, GError **error)
{
    const RigPlan *plan = &rig->plan;
    Point *point = plan->supplies->point;
    rig->runner = runner_new(point, plan->call, plan->options->engine, rig->task, error);
    if (!rig->runner || !measure_call(rig, error))
        return false;
    g_autoptr(GArray) usable = g_array_new(false, false, sizeof(AflSeed));
    g_array_set_clear_func(usable, clear_afl_seed);
    for (unsigned i = 0; i < rig->seeds->len && (!rig_spawns(rig) || i < SPAWNED_SEEDS_MAX); i++) {
        if (!try_seed(rig, rig->seeds->pdata[i], usable, error))
            return false;
    }
    if (!try_least_inputs(rig, usable, error))
        return false;
    AflPlan afl = {
        .project = plan->project,
        .options = plan->options,
        .point = point,
        .call = plan->call,
        .context = plan->context,
        .random = plan->random,
        .seeds = usable,
        .dictionary = plan->supplies->dictionary,
        .map_size = rig_spawns(rig)
                        ? (program_n_blocks(target_program(point->target)) / 64 + 2) * 64
                        : plan->supplies->map_size,
        .slow_us = rig->slow_us,
    };
    rig->afl = afl_start(&afl, error);
    return rig->afl != NULL;
}

static ArgValues *decode(const Rig *rig, const void *input, size_t size)
{
    return arg_values_decode(rig->plan.supplies->point->spec, host_call_values(rig->plan.call),
                             input, size);
}

static void trace_entry(Rig *rig, const Entry *entry)
{
    g_autoptr(ArgValues) values =
        decode(rig, g_bytes_get_data(entry->input, NULL), g_bytes_get_size(entry->input));
    Trace traced = {.entry = entry->number};
    bool clean = false;
    if (values && !trace(rig, traced, values, &clean, NULL)) {
        /* It is kept all the same, and traced when a worker next starts. */
        traced.values = g_bytes_new(values, arg_values_size(values));
        post(rig, deliver_trace, (News){.trace = traced});
    }
    if (clean)
        check_leaks(rig, values);
}

static void *operate(void *data)
{
    Rig *rig = data;
    GError *failure = NULL;
    set_up(rig, &failure);
    g_clear_pointer(&rig->seeds, g_ptr_array_unref);
    post(rig, deliver_start, (News){.failure = failure});
    for (bool ending = false; !ending;) {
        g_autofree Entry *entry = g_async_queue_pop(rig->entries);
        ending = !entry->input;
        if (!ending) {
            trace_entry(rig, entry);
            g_bytes_unref(entry->input);
        }
    }
    g_ptr_array_set_size(rig->spawners, 0);
    if (rig->afl)
        rig_collect_failures(rig);
    g_clear_pointer(&rig->afl, afl_free);
    g_clear_pointer(&rig->runner, runner_free);
    mailbox_post(rig->plan.mailbox, deliver_end, rig);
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

Rig *rig_start(const RigPlan *plan, const GPtrArray *seeds)
{
    Rig *rig = g_new0(Rig, 1);
    rig->plan = *plan;
    supplies_ref(plan->supplies);
    rig->seeds = copy_seeds(seeds);
    rig->task = task_new(NULL, NULL);
    rig->entries = g_async_queue_new();
    rig->spawners = g_ptr_array_new_with_free_func((GDestroyNotify)spawner_free);
    rig->thread = g_thread_new("rig", operate, rig);
    return rig;
}

void rig_stop(Rig *rig)
{
    g_async_queue_push(rig->entries, g_new0(Entry, 1));
}

void rig_hurry(Rig *rig)
{
    task_cancel(rig->task);
}

void rig_free(Rig *rig)
{
    g_thread_join(rig->thread);
    g_ptr_array_unref(rig->spawners);
    g_async_queue_unref(rig->entries);
    task_free(rig->task);
    supplies_unref(rig->plan.supplies);
    g_free(rig);
}

Afl *rig_afl(const Rig *rig)
{
    return rig->afl;
}

bool rig_spawns(const Rig *rig)
{
    return !runner_frozen(rig->runner);
}

bool rig_accept_target(Rig *rig, GError **error)
{
    ChannelRequest request;
    Message message;
    const int *fds = message_init(&message, &request, sizeof request, 2);
    if (recvmsg(afl_target_socket(rig->afl), &message.header, MSG_CMSG_CLOEXEC) != sizeof request ||
        !message_has_fds(&message, 2))
        return true; /* afl-fuzz has ended, which is noticed elsewhere */
    int requests = fds[CHANNEL_REQUEST_FD];
    int answers = fds[CHANNEL_ANSWER_FD];
    const SharedChannel *channel = afl_channel(rig->afl);
    if (rig_spawns(rig)) {
        g_ptr_array_add(rig->spawners, spawner_new(rig->plan.supplies->point, rig->plan.call,
                                                   &request, requests, answers, channel->memory));
        return true;
    }
    bool ok = frozen_serve(runner_frozen(rig->runner), &request, requests, answers, channel, error);
    close(requests);
    close(answers);
    return ok;
}

void rig_trace_entry(Rig *rig, uint32_t entry, int fd)
{
    size_t size = (size_t)CLAMP(lseek(fd, 0, SEEK_END), 0, CHANNEL_INPUT_MAX);
    void *input = g_malloc(size);
    ssize_t got = pread(fd, input, size, 0);
    close(fd);
    Entry found = {entry, g_bytes_new_take(input, (size_t)MAX(got, 0))};
    g_async_queue_push(rig->entries, g_memdup2(&found, sizeof found));
}

void rig_collect_failures(Rig *rig)
{
    Channel *channel = afl_channel(rig->afl)->memory;
    for (unsigned i = 0; i < CHANNEL_TALLIES; i++) {
        uint64_t count = channel->tallies[i].count;
        if (count > rig->counted[i])
            inspector_count(rig->plan.inspector, rig->plan.supplies, channel->tallies[i].signature,
                            count - rig->counted[i]);
        rig->counted[i] = count;
    }
    for (unsigned i = 0; i < CHANNEL_FAILURES; i++) {
        ChannelFailure *failure = &channel->failures[i];
        if (!failure->full)
            continue;
        g_autoptr(ArgValues) values =
            decode(rig, failure->input, MIN(failure->size, CHANNEL_INPUT_MAX));
        if (values)
            report_failure(rig, (Outcome)failure->result.outcome, failure->result.signature,
                           values);
        failure->full = false;
    }
}
