/* A worker's life, and its talk with the plugin in afl-fuzz. */

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

#define DEATHS_MAX 3
#define SOUND_EXECS 20000 /* after which a death is not one in a row */
#define DRAW_TRIES 16
#define SILENCE_SECONDS 60
#define FIRST_ALLOWANCE 5000
#define RESTART_CREDIT 4 /* times what its preparing has cost */

Channel *worker_channel(const Worker *worker)
{
    return afl_channel(worker_thread_afl(worker->thread))->memory;
}

static void map_entry(Worker *worker, uint32_t entry, int64_t seed)
{
    if (entry >= worker->seeds->len)
        g_array_set_size(worker->seeds, entry + 1);
    g_array_index(worker->seeds, int64_t, entry) = seed;
    g_hash_table_insert(worker->entries, GSIZE_TO_POINTER(seed), GUINT_TO_POINTER(entry + 1));
}

static void on_traced(void *owner, const TracedInput *trace)
{
    Worker *worker = owner;
    int64_t seed = point_run_take_trace(worker->run, worker, trace);
    if (!trace->seed)
        map_entry(worker, trace->entry, seed);
}

static void on_started(void *owner, const GError *failure)
{
    Worker *worker = owner;
    if (worker->state == WORKER_ENDING)
        return;
    if (failure)
        worker_die(worker, failure);
    else
        worker->state = WORKER_CALIBRATING;
    worker->moved_at = campaign_now();
}

static void on_gone(void *owner)
{
    Worker *worker = owner;
    g_ptr_array_remove(worker->campaign->workers, worker);
    worker_thread_free(worker->thread);
    point_inputs_unref(worker->inputs);
    g_array_unref(worker->seeds);
    g_hash_table_unref(worker->entries);
    g_free(worker);
}

Worker *worker_start(PointRun *run, Context *context)
{
    static const WorkerThreadListener listener = {on_traced, on_started, on_gone};
    Campaign *campaign = run->campaign;
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){
        .campaign = campaign,
        .run = run,
        .context = context,
        .inputs = point_inputs_ref(run->inputs),
        .call = context->call,
        .job = -1,
        .seeds = g_array_new(false, true, sizeof(int64_t)),
        .entries = g_hash_table_new(NULL, NULL),
        .next_import = run->seeds->len,
    };
    WorkerThreadPlan plan = {
        .project = campaign->project,
        .options = campaign->options,
        .mailbox = campaign->mailbox,
        .triage = campaign->triage,
        .listener = &listener,
        .owner = worker,
        .inputs = run->inputs,
        .call = context->call,
        .context = (unsigned)(context - run->contexts),
        .random = g_rand_int(campaign->random) >> 1,
        .first = context->starts++ == 0,
    };
    worker->thread = worker_thread_start(&plan, run->seeds);
    context->worker = worker;
    g_ptr_array_add(campaign->workers, worker);
    return worker;
}

static void take_found(Worker *worker, const PluginMessage *message, int fd)
{
    if (message->kind == PLUGIN_FOUND && fd >= 0)
        worker_thread_trace_entry(worker->thread, message->entry, fd);
    else if (fd >= 0)
        close(fd);
}

static bool next_message(const Worker *worker, PluginMessage *message, int *fd)
{
    return message_receive(afl_plugin_socket(worker_thread_afl(worker->thread)), message,
                           sizeof *message, fd, MSG_DONTWAIT) == sizeof *message;
}

void worker_retire(Worker *worker)
{
    if (worker->state == WORKER_ENDING)
        return;
    turns_end(worker);
    if (worker->state == WORKER_STARTING) {
        worker_thread_hurry(worker->thread);
    } else {
        worker_channel(worker)->may_run = false;
        worker->campaign->choosing_seconds += (double)worker_channel(worker)->choosing_ns / 1e9;
        PluginMessage message;
        for (int fd; next_message(worker, &message, &fd);)
            take_found(worker, &message, fd);
    }
    worker->state = WORKER_ENDING;
    worker->context->worker = NULL;
    worker->context = NULL;
    worker_thread_stop(worker->thread);
}

void worker_die(Worker *worker, const GError *cause)
{
    PointRun *run = worker->run;
    Context *context = worker->context;
    if (worker->accounted_execs >= SOUND_EXECS)
        context->deaths = 0;
    context->failed = ++context->deaths >= DEATHS_MAX || cause->code == VIVO_ERROR_USAGE;
    worker_retire(worker);
    if (!context->failed)
        return;
    unsigned left = 0;
    for (unsigned i = 0; i < run->n_contexts; i++) {
        run->contexts[i].failed |=
            run->contexts[i].call == context->call && !run->contexts[i].worker;
        left += !run->contexts[i].failed;
    }
    if (!left)
        point_run_fail(run, cause);
    else if (run->inputs->recording->calls->len > 1)
        task_report(run->campaign->task, TASK_WARNING, "%s goes on without one of its calls: %s",
                    run->name, cause->message);
}

static bool send_message(const Worker *worker, PluginMessage message, int fd)
{
    return message_send(afl_plugin_socket(worker_thread_afl(worker->thread)), &message,
                        sizeof message, fd, MSG_DONTWAIT);
}

/* A seed that this worker does not have is drawn again. */
static uint32_t draw_entry(Worker *worker)
{
    Campaign *campaign = worker->campaign;
    double now = campaign_now();
    uint32_t entry = 0;
    int64_t seed;
    for (int tries = 0; !entry && tries < DRAW_TRIES &&
                        scheduler_draw_seed(campaign->scheduler, now, worker->run->number, &seed);
         tries++)
        entry = GPOINTER_TO_UINT(g_hash_table_lookup(worker->entries, GSIZE_TO_POINTER(seed)));
    return entry ? entry - 1 : PLUGIN_ANY_ENTRY;
}

static bool send_import(Worker *worker, const Seed *seed)
{
    g_autoptr(GBytes) input =
        arg_values_encode(worker->inputs->point->spec, host_call_values(worker->call),
                          g_bytes_get_data(seed->values, NULL));
    size_t size;
    const void *data = g_bytes_get_data(input, &size);
    int fd = memfd_create("import", MFD_CLOEXEC);
    bool sent = fd >= 0 && write(fd, data, size) == (ssize_t)size &&
                send_message(worker, (PluginMessage){.kind = PLUGIN_IMPORT}, fd);
    if (fd >= 0)
        close(fd);
    return sent;
}

void worker_feed(Worker *worker)
{
    while (
        worker->draws_out < FUZZER_DRAWS &&
        send_message(worker, (PluginMessage){.kind = PLUGIN_DRAW, .entry = draw_entry(worker)}, -1))
        worker->draws_out++;
    const GPtrArray *seeds = worker->run->seeds;
    for (; worker->next_import < seeds->len && worker->imports_out < FUZZER_IMPORTS;
         worker->next_import++) {
        const Seed *seed = seeds->pdata[worker->next_import];
        if (g_hash_table_contains(worker->entries, GSIZE_TO_POINTER(seed->id)))
            continue;
        if (!send_import(worker, seed))
            return;
        worker->imports_out++;
    }
}

static void settle_draw(Worker *worker, const PluginMessage *message)
{
    worker->draws_out--;
    int64_t seed = message->entry < worker->seeds->len
                       ? g_array_index(worker->seeds, int64_t, message->entry)
                       : 0;
    void *key = GSIZE_TO_POINTER(seed);
    GHashTable *draws = worker->run->draws;
    if (message->kind == PLUGIN_UNAVAILABLE)
        g_hash_table_insert(worker->entries, key, NULL);
    else if (seed)
        g_hash_table_insert(
            draws, key, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(draws, key)) + 1));
}

/* AFL++ tries to prepare an entry only once. A new worker makes up for those that went without. */
static bool is_due_for_restart(const Channel *channel)
{
    return channel->skimped &&
           channel_credit(channel) > (int64_t)channel->prepared * RESTART_CREDIT;
}

static void take_parking(Worker *worker)
{
    bool fresh = worker->state == WORKER_CALIBRATING;
    if (!fresh)
        turns_end(worker);
    worker->state = WORKER_PARKED;
    if (fresh) {
        worker->run->start_seconds = campaign_now() - worker->job_since;
        worker_channel(worker)->allowance = FIRST_ALLOWANCE + worker->run->execs / MUTANTS_A_CREDIT;
        turns_begin(worker);
    } else if (is_due_for_restart(worker_channel(worker))) {
        worker_retire(worker);
    }
}

void worker_read_messages(Worker *worker)
{
    PluginMessage message;
    for (int fd; next_message(worker, &message, &fd);) {
        take_found(worker, &message, fd);
        if (message.kind == PLUGIN_SEED)
            map_entry(worker, message.entry, message.seed);
        else if (message.kind == PLUGIN_PARKED)
            take_parking(worker);
        else if (message.kind == PLUGIN_MUTATING || message.kind == PLUGIN_UNAVAILABLE)
            settle_draw(worker, &message);
        else if (message.kind == PLUGIN_IMPORTED)
            worker->imports_out--;
    }
    if (worker->state == WORKER_FUZZING)
        worker_feed(worker);
}

void worker_note_engine(const Worker *worker)
{
    PointRun *run = worker->run;
    const Channel *channel = worker_channel(worker);
    g_clear_pointer(&run->engine_reason, g_free);
    run->engine = worker_thread_spawns(worker->thread) ? "spawn"
                  : channel->forking                   ? "fork"
                                                       : "rewind";
    if (worker_thread_spawns(worker->thread))
        run->engine_reason = g_strdup("the host has other threads at the point");
    else if (channel->always_fork)
        run->engine_reason = g_strdup("--engine fork was given");
    else if (channel->forking)
        run->engine_reason = g_strdup_printf("the point %.*s", (int)sizeof channel->fork_reason,
                                             channel->fork_reason);
}

void worker_watch(Worker *worker)
{
    if (worker->state != WORKER_CALIBRATING && worker->state != WORKER_FUZZING)
        return;
    worker_thread_collect_failures(worker->thread);
    worker_note_engine(worker);
    double now = campaign_now();
    uint64_t execs = worker_channel(worker)->execs;
    if (execs != worker->moved_execs)
        worker->moved_at = now;
    worker->moved_execs = execs;
    const Point *point = worker->inputs->point;
    if (now - worker->moved_at >
        SILENCE_SECONDS + (double)(point->timeout_us + point->until_us) * 20e-6) {
        g_autoptr(GError) cause = g_error_new(VIVO_ERROR, VIVO_ERROR_ENVIRONMENT,
                                              "%s: its worker stopped answering", point->name);
        worker_die(worker, cause);
    }
}
