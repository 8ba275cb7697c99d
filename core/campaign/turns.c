/* Giving the jobs to workers, a turn at a time. */

#include "core/campaign/internal.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

/* Each afl-fuzz holds some 130 MiB for CmpLog. */
#define PARKED_MAX 6

/* A worker that had to be started again fuzzes for this many times as long as that took. */
#define START_PAYBACK 5
#define PAYBACK_SECONDS_MAX 10

/* Calls that behave as the first one does get this much beside the others' time. They are not left
 * out: a bug may need their state although no seed shows a difference. */
#define ALIKE_SHARE 0.1

/* Under a limit on executions, there are at least this many turns. All are charged alike, or a
 * point would lose its share to the time that its worker takes to start. */
#define LIMITED_TURNS 32
#define LIMITED_TURN_SECONDS 0.25
#define QUOTA_MIN 250

static bool is_live(const Worker *worker)
{
    return worker->state != WORKER_ENDING;
}

static unsigned count_live(const Campaign *campaign)
{
    unsigned count = 0;
    for (unsigned i = 0; i < campaign->workers->len; i++)
        count += is_live(campaign->workers->pdata[i]);
    return count;
}

static bool may_run(const PointRun *run)
{
    const Campaign *campaign = run->campaign;
    return run->inputs && !run->failure && !run->paused && !campaign->paused && !campaign->ending &&
           (!campaign->focus || campaign->focus == run);
}

/* What a context has had: seconds, its starts included; or turns, if only executions count. */
static double spent_on(const PointRun *run, const Context *context)
{
    return run->campaign->options->execs ? context->turns : context->seconds;
}

static bool is_main(const PointRun *run, unsigned index)
{
    return index == 0 || run->contexts[index].distinct;
}

/* Whether the calls that are not known to differ have had less than their share, even after one
 * more has been started. */
static bool others_are_due(const PointRun *run)
{
    double main_ones = 0;
    double others = run->campaign->options->execs ? 0 : run->start_seconds;
    for (unsigned i = 0; i < run->n_contexts; i++)
        *(is_main(run, i) ? &main_ones : &others) += spent_on(run, &run->contexts[i]);
    return others < main_ones * (run->campaign->options->execs ? 1 : ALIKE_SHARE);
}

static bool is_free(const Context *context)
{
    return !context->failed && (!context->worker || context->worker->job < 0);
}

static Context *least_served(const PointRun *run, bool main_ones)
{
    Context *least = NULL;
    for (unsigned i = 0; i < run->n_contexts && i < run->inputs->recording->calls->len; i++) {
        Context *context = &run->contexts[i];
        if (is_free(context) && is_main(run, i) == main_ones &&
            (!least || spent_on(run, context) < spent_on(run, least)))
            least = context;
    }
    return least;
}

static Context *choose_context(const PointRun *run)
{
    Context *context = others_are_due(run) ? least_served(run, false) : NULL;
    if (!context)
        context = least_served(run, true);
    /* For a job that would otherwise be idle. Always the same one, so that it is started once. */
    for (unsigned i = 0; !context && i < run->n_contexts; i++)
        context = is_free(&run->contexts[i]) ? &run->contexts[i] : NULL;
    return context;
}

static Readiness probe_point(uint32_t number, void *data)
{
    const Campaign *campaign = data;
    const PointRun *run = campaign->points->pdata[number];
    const Context *context = may_run(run) ? choose_context(run) : NULL;
    /* The first point to be ready must not take the jobs, or use up the executions, that the next
     * ones will want. */
    bool early = campaign->n_preparing && !campaign->has_fuzzed;
    if (!context || (early && (context != run->contexts || campaign->options->execs)))
        return READINESS_NONE;
    return context->worker || count_live(campaign) < campaign->n_jobs + PARKED_MAX ? READINESS_WARM
                                                                                   : READINESS_COLD;
}

static void make_room(Campaign *campaign)
{
    Worker *oldest = NULL;
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        Worker *worker = campaign->workers->pdata[i];
        if (worker->state == WORKER_PARKED && (!oldest || worker->used_at < oldest->used_at))
            oldest = worker;
    }
    if (oldest && count_live(campaign) >= campaign->n_jobs + PARKED_MAX)
        worker_retire(oldest);
}

static Worker *job_holder(const Campaign *campaign, int job)
{
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        Worker *worker = campaign->workers->pdata[i];
        if (worker->job == job)
            return worker;
    }
    return NULL;
}

/* The executions that are neither made nor promised to a worker. */
static uint64_t execs_left(const Campaign *campaign)
{
    uint64_t taken = campaign->execs;
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        const Worker *worker = campaign->workers->pdata[i];
        if (worker->state == WORKER_FUZZING)
            taken += worker_channel(worker)->quota - worker->accounted_execs;
    }
    return campaign->options->execs - MIN(taken, campaign->options->execs);
}

void turns_assign(Campaign *campaign)
{
    for (int job = 0; job < (int)campaign->n_jobs; job++) {
        Turn turn;
        if (job_holder(campaign, job))
            continue;
        if ((campaign->options->execs && !execs_left(campaign)) ||
            !scheduler_next_turn(campaign->scheduler, campaign_now(), probe_point, campaign, &turn))
            return;
        PointRun *run = campaign->points->pdata[turn.point];
        Context *context = choose_context(run);
        if (!context->worker)
            make_room(campaign);
        Worker *worker = context->worker ? context->worker : worker_start(run, context);
        worker->job = job;
        worker->turn = turn;
        worker->job_since = campaign_now();
        worker->turn_first_exec = worker->accounted_execs;
        if (worker->state == WORKER_PARKED)
            turns_begin(worker);
    }
}

/* With a job for every processor each has its own; otherwise the kernel knows an idle one best. */
static PluginMessage choose_cpu(const Worker *worker)
{
    const Campaign *campaign = worker->campaign;
    PluginMessage go = {.kind = PLUGIN_GO, .cpu = -1};
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        (int)campaign->n_jobs >= CPU_COUNT(&allowed)) {
        for (int place = worker->job % CPU_COUNT(&allowed); place >= 0;)
            place -= CPU_ISSET(++go.cpu, &allowed) != 0;
        return go;
    }
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        const Worker *other = campaign->workers->pdata[i];
        if (other->state == WORKER_FUZZING && worker_channel(other)->cpu >= 0)
            CPU_SET(worker_channel(other)->cpu, &go.busy);
    }
    return go;
}

void turns_begin(Worker *worker)
{
    Campaign *campaign = worker->campaign;
    uint64_t limit = campaign->options->execs;
    uint64_t quota =
        limit ? MIN(execs_left(campaign), MAX(limit / LIMITED_TURNS, QUOTA_MIN)) : G_MAXINT64;
    if (!quota || !may_run(worker->run)) {
        turns_end(worker);
        return;
    }
    double now = campaign_now();
    PluginMessage go = choose_cpu(worker);
    Channel *channel = worker_channel(worker);
    channel->quota = channel->fuzzed + quota;
    channel->may_run = true;
    worker->state = WORKER_FUZZING;
    worker->accounted_at = worker->moved_at = now;
    double payback = worker->context->starts > 1 ? (now - worker->job_since) * START_PAYBACK : 0;
    worker->turn_ends = now + MAX(worker->turn.seconds, MIN(payback, PAYBACK_SECONDS_MAX));
    campaign->has_fuzzed = true;
    message_send(afl_plugin_socket(worker_thread_afl(worker->thread)), &go, sizeof go, -1, 0);
    worker_feed(worker);
}

static void turns_account(Worker *worker)
{
    if (worker->state != WORKER_FUZZING)
        return;
    double now = campaign_now();
    uint64_t fuzzed = worker_channel(worker)->fuzzed;
    worker->run->execs += fuzzed - worker->accounted_execs;
    worker->campaign->execs += fuzzed - worker->accounted_execs;
    worker->run->seconds += now - worker->accounted_at;
    worker->accounted_execs = fuzzed;
    worker->accounted_at = now;
}

void turns_end(Worker *worker)
{
    if (worker->job < 0)
        return;
    turns_account(worker);
    if (worker->state == WORKER_FUZZING) {
        worker_thread_collect_failures(worker->thread);
        worker_note_engine(worker);
        worker->context->turns++;
    }
    worker->used_at = campaign_now();
    worker->context->seconds += worker->used_at - worker->job_since;
    scheduler_charge(worker->campaign->scheduler, &worker->turn,
                     worker->campaign->options->execs ? LIMITED_TURN_SECONDS
                                                      : worker->used_at - worker->job_since,
                     worker->accounted_execs - worker->turn_first_exec);
    worker->job = -1;
}

void turns_enforce(Campaign *campaign)
{
    double now = campaign_now();
    for (unsigned i = 0; i < campaign->workers->len; i++) {
        Worker *worker = campaign->workers->pdata[i];
        turns_account(worker);
        if (worker->state == WORKER_FUZZING && (now >= worker->turn_ends || !may_run(worker->run)))
            worker_channel(worker)->may_run = false;
    }
}
