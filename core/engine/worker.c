#include "core/engine/worker.h"

#include <poll.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/engine/bypass_feed.h"
#include "core/engine/draw_feed.h"
#include "core/engine/worker_thread.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

#define SILENCE_SECONDS 60

struct WorkerPool {
    Mailbox *mailbox;
    GPtrArray *workers;
};

struct Worker {
    WorkerPool *pool;
    WorkerPlan plan;
    WorkerState state;
    WorkerThread *thread;
    DrawFeed *feed;
    BypassFeed bypass_feed;
    SharedChannel shared;      /* the thread's until it has started */
    Channel *channel;          /* from then on its memory, until the worker is gone; else NULL */
    WorkerProcesses processes; /* both NULL while it is starting or ending */

    uint64_t failures_counted;
    uint64_t *counted; /* of each of the channel's tallies; NULL before the first failure */
    double moved_at;   /* when it last ran an execution */
    uint64_t moved_execs;
};

enum {
    WATCH_PLUGIN,
    WATCH_TARGET,
    WATCH_END,
    WATCH_COUNT
};

static double now_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void count_failures(Worker *worker)
{
    const Channel *channel = worker->channel;
    uint64_t total = channel->failures_tallied;
    if (total == worker->failures_counted)
        return;
    worker->failures_counted = total;
    if (!worker->counted)
        worker->counted = g_new0(uint64_t, CHANNEL_TALLIES);
    for (unsigned i = 0; i < CHANNEL_TALLIES; i++) {
        uint64_t count = channel->tallies[i].count;
        if (count > worker->counted[i])
            worker->plan.listener->count_failures(worker->plan.data, channel->tallies[i].signature,
                                                  count - worker->counted[i]);
        worker->counted[i] = count;
    }
}

static void take_failure(Worker *worker, const ChannelFailure *failure)
{
    const WorkerPlan *plan = &worker->plan;
    size_t size = MIN(failure->size, CHANNEL_INPUT_MAX);
    if (failure->result.outcome == OUTCOME_SLOW) {
        g_autoptr(GBytes) input = g_bytes_new(failure->input, size);
        if (worker->state != WORKER_ENDING)
            worker_thread_retry_slow(worker->thread, input, failure->new_coverage);
        return;
    }
    if (!failure->tallied)
        plan->listener->count_failures(plan->data, failure->result.signature, 1);
    g_autoptr(ArgValues) values =
        arg_values_decode(plan->point->spec, host_call_values(plan->call), failure->input, size);
    if (values)
        plan->listener->failed(plan->data, (Outcome)failure->result.outcome,
                               failure->result.signature, values);
}

static void collect_failures(Worker *worker)
{
    Channel *channel = worker->channel;
    if (!channel)
        return;
    count_failures(worker);
    for (unsigned i = 0; i < CHANNEL_FAILURES && channel->failures_taken != channel->failures_put;
         i++) {
        take_failure(worker, &channel->failures[channel->failures_taken % CHANNEL_FAILURES]);
        channel->failures_taken++;
    }
}

/* Not before its first turn: afl-fuzz gives up if forcing makes all its seeds crash. */
static void update_bypasses(Worker *worker)
{
    if (worker->state == WORKER_FUZZING)
        bypass_feed_update(&worker->bypass_feed, worker->plan.bypasses, worker->plan.point,
                           worker->channel);
}

static void die(Worker *worker, const GError *cause)
{
    worker->plan.listener->died(worker->plan.data, cause);
    worker_stop(worker);
}

static void on_started(Worker *worker, WorkerProcesses processes, const GError *failure)
{
    if (worker->state == WORKER_ENDING)
        return;
    if (failure) {
        die(worker, failure);
        return;
    }
    worker->state = WORKER_CALIBRATING;
    worker->processes = processes;
    worker->channel = worker->shared.memory;
    worker->moved_at = now_seconds();
}

static void on_traced(Worker *worker, const TracedInput *input)
{
    int64_t seed = worker->plan.listener->traced(worker->plan.data, input);
    if (seed && (input->kind == TRACED_ENTRY || input->kind == TRACED_USEFUL ||
                 input->kind == TRACED_SHARED))
        draw_feed_pass_over(worker->feed, seed);
}

static void on_failed(Worker *worker, Outcome outcome, uint64_t signature, const ArgValues *values)
{
    worker->plan.listener->failed(worker->plan.data, outcome, signature, values);
}

static void on_needs_fresh_host(Worker *worker, const ArgValues *values)
{
    worker->plan.listener->needs_fresh_host(worker->plan.data, values);
}

static void on_ended(Worker *worker)
{
    collect_failures(worker);
    worker->plan.listener->gone(worker->plan.data, worker_thread_checks_pending(worker->thread));
    g_ptr_array_remove(worker->pool->workers, worker);
    worker_thread_free(worker->thread);
    draw_feed_free(worker->feed);
    bypass_feed_clear(&worker->bypass_feed);
    shared_channel_clear(&worker->shared);
    g_free(worker->counted);
    g_free(worker);
}

Worker *worker_start(WorkerPool *pool, const WorkerPlan *plan)
{
    static const WorkerThreadListener listener = {
        .started = on_started,
        .traced = on_traced,
        .failed = on_failed,
        .needs_fresh_host = on_needs_fresh_host,
        .ended = on_ended,
    };
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.pool = pool, .plan = *plan};
    worker->feed = draw_feed_new(&worker->plan);
    worker->thread =
        worker_thread_start(&worker->plan, &worker->shared, pool->mailbox, &listener, worker);
    g_ptr_array_add(pool->workers, worker);
    return worker;
}

static GBytes *read_entry(int fd)
{
    off_t end = lseek(fd, 0, SEEK_END);
    size_t size = (size_t)CLAMP(end, 0, CHANNEL_INPUT_MAX);
    void *input = g_malloc(size);
    ssize_t got = pread(fd, input, size, 0);
    return g_bytes_new_take(input, (size_t)MAX(got, 0));
}

static TracedKind traced_kind_of(const PluginMessage *message)
{
    if (message->kind == PLUGIN_FOUND)
        return TRACED_ENTRY;
    return message->kind == PLUGIN_SHARED ? TRACED_SHARED : TRACED_USEFUL;
}

/* False if there is none. An input that comes with it goes to the thread at once. */
static bool receive_message(Worker *worker, PluginMessage *message)
{
    g_auto(AutoFd) fd = -1;
    if (!worker->processes.afl ||
        message_receive(afl_plugin_socket(worker->processes.afl), message, sizeof *message, &fd,
                        MSG_DONTWAIT) != sizeof *message)
        return false;
    if (fd >= 0) {
        g_autoptr(GBytes) input = read_entry(fd);
        worker_thread_trace_entry(worker->thread, traced_kind_of(message), input);
    }
    return true;
}

void worker_stop(Worker *worker)
{
    if (worker->state == WORKER_ENDING)
        return;
    if (worker->state == WORKER_STARTING)
        worker_thread_hurry(worker->thread);
    worker_end_turn(worker);
    for (PluginMessage message; receive_message(worker, &message);)
        continue;
    collect_failures(worker);
    update_bypasses(worker);
    worker->state = WORKER_ENDING;
    worker->processes = (WorkerProcesses){0};
    worker_thread_stop(worker->thread);
}

void worker_begin_turn(Worker *worker, const WorkerTurn *turn)
{
    if (worker->state != WORKER_PARKED)
        return;
    worker->state = WORKER_FUZZING;
    worker->moved_at = now_seconds();
    update_bypasses(worker);
    worker->channel->quota = worker->channel->fuzzed + turn->execs;
    worker->channel->may_run = true;
    draw_feed_refill(worker->feed, worker->channel);
    PluginMessage go = {.kind = PLUGIN_GO, .cpu = turn->cpu, .busy = turn->busy};
    message_send(afl_plugin_socket(worker->processes.afl), &go, sizeof go, -1, 0);
}

void worker_end_turn(Worker *worker)
{
    if (worker->channel)
        worker->channel->may_run = false;
}

void worker_check_seed(Worker *worker, const Seed *seed)
{
    if (worker->state != WORKER_ENDING)
        worker_thread_check_seed(worker->thread, seed);
}

WorkerStatus worker_status(const Worker *worker)
{
    WorkerStatus status = {.state = worker->state,
                           .checks_pending = worker_thread_checks_pending(worker->thread),
                           .cpu = -1};
    const Channel *channel = worker->channel;
    if (!channel)
        return status;
    status.execs = channel->fuzzed;
    status.slow_execs = channel->slow_execs;
    status.crashes = channel->crashes;
    if (worker->state == WORKER_FUZZING)
        status.execs_left = channel->quota - MIN(status.execs, channel->quota);
    status.choosing_seconds = (double)channel->choosing_ns / 1e9;
    status.cpu = channel->cpu;
    return status;
}

bool worker_engine(const Worker *worker, EngineStatus *status)
{
    if (!worker->processes.runner)
        return false;
    *status = runner_status(worker->processes.runner, worker->channel);
    return true;
}

static void park(Worker *worker)
{
    draw_feed_settle(worker->feed, worker->channel);
    update_bypasses(worker);
    worker->state = WORKER_PARKED;
    collect_failures(worker);
    worker->plan.listener->parked(worker->plan.data);
}

/* If the socket is full, the plugin has other messages to wake it. */
static void send_draws(Worker *worker)
{
    draw_feed_refill(worker->feed, worker->channel);
    PluginMessage drawn = {.kind = PLUGIN_DRAWN};
    message_send(afl_plugin_socket(worker->processes.afl), &drawn, sizeof drawn, -1, MSG_DONTWAIT);
}

static void read_messages(Worker *worker)
{
    for (PluginMessage message; receive_message(worker, &message);) {
        if (message.kind == PLUGIN_PARKED)
            park(worker);
        else if (message.kind == PLUGIN_WANTS_DRAWS)
            send_draws(worker);
    }
}

/* Has the engine serve the fork server that afl-fuzz has just started. */
static bool accept_target(Worker *worker, GError **error)
{
    ChannelRequest request;
    Message message;
    const int *fds = message_init(&message, &request, sizeof request, 2);
    int socket = afl_target_socket(worker->processes.afl);
    if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) != sizeof request ||
        !message_has_fds(&message, 2))
        return true; /* afl-fuzz has ended, which is noticed elsewhere */
    g_auto(AutoFd) requests = fds[CHANNEL_REQUEST_FD];
    g_auto(AutoFd) answers = fds[CHANNEL_ANSWER_FD];
    return runner_serve(worker->processes.runner, &request, requests, answers, &worker->shared,
                        error);
}

/* At each step the listener may have stopped this worker. */
static void serve(Worker *worker, const struct pollfd *fds)
{
    g_autoptr(GError) cause = NULL;
    if (fds[WATCH_PLUGIN].revents)
        read_messages(worker);
    if (worker->state == WORKER_ENDING)
        return;
    if (fds[WATCH_TARGET].revents & POLLIN)
        accept_target(worker, &cause);
    if (fds[WATCH_END].revents && !cause) {
        g_autofree char *why = afl_explain_end(worker->processes.afl);
        error_set(&cause, VIVO_ERROR_ENVIRONMENT, "%s: %s", worker->plan.point->name, why);
    }
    if (cause)
        die(worker, cause);
}

static void watch(Worker *worker)
{
    if (worker->state != WORKER_CALIBRATING && worker->state != WORKER_FUZZING)
        return;
    collect_failures(worker);
    update_bypasses(worker);
    double now = now_seconds();
    uint64_t execs = worker->channel->execs;
    if (execs != worker->moved_execs)
        worker->moved_at = now;
    worker->moved_execs = execs;
    /* The runtime counts processor time, of which a busy machine may give little. */
    const Point *point = worker->plan.point;
    double longest = (double)(point->timeout_us + point->until_us) * 20 / G_USEC_PER_SEC;
    if (now - worker->moved_at > SILENCE_SECONDS + longest) {
        g_autoptr(GError) cause = g_error_new(VIVO_ERROR, VIVO_ERROR_ENVIRONMENT,
                                              "%s: its worker stopped answering", point->name);
        die(worker, cause);
    }
}

WorkerPool *worker_pool_new(Mailbox *mailbox)
{
    WorkerPool *pool = g_new(WorkerPool, 1);
    *pool = (WorkerPool){mailbox, g_ptr_array_new()};
    return pool;
}

void worker_pool_free(WorkerPool *pool)
{
    g_ptr_array_unref(pool->workers);
    g_free(pool);
}

bool worker_pool_wait(WorkerPool *pool, int timeout_ms)
{
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_autoptr(GArray) fds = g_array_new(false, false, sizeof(struct pollfd));
    for (unsigned i = 0; i < pool->workers->len; i++) {
        Worker *worker = pool->workers->pdata[i];
        const Afl *afl = worker->processes.afl;
        if (!afl)
            continue;
        struct pollfd own[] = {[WATCH_PLUGIN] = {afl_plugin_socket(afl), POLLIN, 0},
                               [WATCH_TARGET] = {afl_target_socket(afl), POLLIN, 0},
                               [WATCH_END] = {afl_end_fd(afl), POLLIN, 0}};
        g_array_append_vals(fds, own, WATCH_COUNT);
        g_ptr_array_add(watched, worker);
    }
    g_array_append_vals(fds, &(struct pollfd){mailbox_fd(pool->mailbox), POLLIN, 0}, 1);
    struct pollfd *ready = (struct pollfd *)fds->data;
    if (poll(ready, fds->len, timeout_ms) <= 0)
        return false;
    for (unsigned i = 0; i < watched->len; i++)
        serve(watched->pdata[i], &ready[(size_t)i * WATCH_COUNT]);
    return ready[fds->len - 1].revents != 0;
}

void worker_pool_watch(WorkerPool *pool)
{
    for (unsigned i = 0; i < pool->workers->len; i++)
        watch(pool->workers->pdata[i]);
}

void worker_pool_hurry(WorkerPool *pool)
{
    for (unsigned i = 0; i < pool->workers->len; i++)
        worker_thread_hurry(((Worker *)pool->workers->pdata[i])->thread);
}
