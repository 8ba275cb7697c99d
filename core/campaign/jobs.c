/* Giving the jobs to workers, a turn at a time. */

#include "core/base/load.h"
#include "core/campaign/internal.h"

/* A new worker must first run all its point's seeds, so idle ones are kept while they take no more
 * than a share of the memory. Each holds a frozen host, its servers and an afl-fuzz. */
#define PARKED_MIN 6
#define PARKED_MAX 40
#define PARKED_MEMORY_SHARE 0.25
#define WORKER_BYTES (150 << 20)

/* A worker that had to be started again fuzzes for this many times as long as that took. */
#define RESTART_TURN_FACTOR 5
#define RESTART_TURN_SECONDS_MAX 10

/* A worker that takes longer to start gives its job up, and goes on starting beside the others. */
#define START_SECONDS_MAX 1.5

/* Under a limit on executions, there are at least this many turns. All are charged alike, or a
 * point would lose its share to the time that its worker takes to start. */
#define LIMITED_TURNS 32
#define LIMITED_TURN_SECONDS 0.25
#define QUOTA_MIN 250

/* Few enough that a worker without a turn soon comes to rest. */
#define CHECKS_PENDING_MAX 64

void jobs_init(Jobs *jobs, unsigned count, Mailbox *mailbox)
{
    unsigned affordable = (unsigned)((double)memory_size() * PARKED_MEMORY_SHARE / WORKER_BYTES);
    *jobs = (Jobs){
        .items = g_new0(Job, count),
        .count = count,
        .workers_max = count + CLAMP(affordable, PARKED_MIN, PARKED_MAX),
        .pool = worker_pool_new(mailbox),
        .assignments = g_ptr_array_new(),
        .fuzzed_points = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void jobs_clear(Jobs *jobs)
{
    g_hash_table_unref(jobs->fuzzed_points);
    g_ptr_array_unref(jobs->assignments);
    worker_pool_free(jobs->pool);
    g_free(jobs->items);
}

static bool has_room_for_worker(const Jobs *jobs)
{
    unsigned live = 0;
    for (unsigned i = 0; i < jobs->assignments->len; i++) {
        const Assignment *assignment = jobs->assignments->pdata[i];
        if (assignment->context)
            live++;
    }
    return live < jobs->workers_max;
}

static bool may_run(const PointRun *run)
{
    const Campaign *campaign = run->campaign;
    if (!run->inputs || run->failure || run->paused)
        return false;
    if (campaign->steering.paused || campaign->phase != PHASE_FUZZING)
        return false;
    return !campaign->steering.focus || campaign->steering.focus == run;
}

static bool is_starting_without_job(const Assignment *assignment)
{
    return assignment->context && !assignment->job && assignment->context->busy;
}

static bool any_starts_without_job(const Jobs *jobs)
{
    for (unsigned i = 0; i < jobs->assignments->len; i++) {
        if (is_starting_without_job(jobs->assignments->pdata[i]))
            return true;
    }
    return false;
}

static Readiness probe_point(uint32_t number, void *data)
{
    const Campaign *campaign = data;
    const PointRun *run = campaign->points.runs->pdata[number];
    const Context *context = may_run(run) ? contexts_choose(&run->contexts) : NULL;
    if (!context)
        return READINESS_NONE;
    /* The first point to be ready must not take the jobs, or use up the executions, that the next
     * ones will want. */
    bool early = campaign->points.n_preparing && !campaign->jobs.has_fuzzed;
    if (early && (context != &run->contexts.items[0] || campaign->options->execs))
        return READINESS_NONE;
    /* Slow starts must not pile up. */
    if (!context->assignment && any_starts_without_job(&campaign->jobs))
        return READINESS_NONE;
    if (context->assignment || has_room_for_worker(&campaign->jobs))
        return READINESS_WARM;
    return READINESS_COLD;
}

/* A worker that was slow to start is worth keeping, so it counts as used more recently. */
static double last_use(const Assignment *assignment)
{
    return assignment->used_at + assignment->start_seconds * RESTART_TURN_FACTOR;
}

static void retire_longest_parked(const Jobs *jobs)
{
    Assignment *oldest = NULL;
    for (unsigned i = 0; i < jobs->assignments->len; i++) {
        Assignment *assignment = jobs->assignments->pdata[i];
        if (assignment_state(assignment) != WORKER_PARKED)
            continue;
        if (!oldest || last_use(assignment) < last_use(oldest))
            oldest = assignment;
    }
    if (oldest)
        assignment_retire(oldest);
}

/* The executions that are neither made nor promised to a worker. */
static uint64_t execs_left(const Campaign *campaign)
{
    uint64_t taken = campaign->totals.execs;
    for (unsigned i = 0; i < campaign->jobs.count; i++) {
        const Job *job = &campaign->jobs.items[i];
        if (!job->fuzzing)
            continue;
        WorkerStatus status = worker_status(job->holder->worker);
        taken += status.execs + status.execs_left - job->holder->accounted.execs;
    }
    return campaign->options->execs - MIN(taken, campaign->options->execs);
}

static void give_job(Campaign *campaign, Job *job, const Turn *turn)
{
    PointRun *run = campaign->points.runs->pdata[turn->point];
    Context *context = contexts_choose(&run->contexts);
    if (!context->assignment) {
        if (!has_room_for_worker(&campaign->jobs))
            retire_longest_parked(&campaign->jobs);
        assignment_start(run, context);
    }
    Assignment *holder = context->assignment;
    *job = (Job){holder, *turn, .since = campaign_now(), .first_exec = holder->accounted.execs};
    holder->job = job;
    context->busy = true;
    if (assignment_state(holder) == WORKER_PARKED)
        jobs_begin_turn(job);
}

void jobs_assign(Campaign *campaign)
{
    unsigned count = campaign->jobs.count;
    if (synthesis_wants_a_core(campaign))
        count--;
    for (unsigned i = 0; i < count; i++) {
        Job *job = &campaign->jobs.items[i];
        if (job->holder)
            continue;
        if (campaign->options->execs && !execs_left(campaign))
            return;
        Turn turn;
        if (!scheduler_next_turn(campaign->scheduler, campaign_now(), probe_point, campaign, &turn))
            return;
        give_job(campaign, job, &turn);
    }
}

static int nth_cpu(const cpu_set_t *cpus, int place)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, cpus) && place-- == 0)
            return cpu;
    }
    return -1;
}

/* With a job for every processor each has its own; otherwise the kernel knows an idle one best. */
static void choose_cpu(const Jobs *jobs, const Job *job, WorkerTurn *turn)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        (int)jobs->count >= CPU_COUNT(&allowed)) {
        turn->cpu = nth_cpu(&allowed, (int)(job - jobs->items) % CPU_COUNT(&allowed));
        return;
    }
    turn->cpu = -1;
    for (unsigned i = 0; i < jobs->count; i++) {
        const Job *other = &jobs->items[i];
        int cpu = other->fuzzing ? worker_status(other->holder->worker).cpu : -1;
        if (cpu >= 0)
            CPU_SET(cpu, &turn->busy);
    }
}

static uint64_t choose_quota(const Campaign *campaign)
{
    uint64_t limit = campaign->options->execs;
    if (!limit)
        return G_MAXINT64;
    uint64_t left = execs_left(campaign);
    return MIN(left, MAX(limit / LIMITED_TURNS, QUOTA_MIN));
}

void jobs_begin_turn(Job *job)
{
    Assignment *holder = job->holder;
    Campaign *campaign = holder->run->campaign;
    WorkerTurn turn = {.execs = choose_quota(campaign)};
    if (!turn.execs || !may_run(holder->run)) {
        jobs_release(job);
        return;
    }
    choose_cpu(&campaign->jobs, job, &turn);
    double now = campaign_now();
    double least_seconds =
        holder->context->starts > 1 ? (now - job->since) * RESTART_TURN_FACTOR : 0;
    job->ends = now + MAX(job->turn.seconds, MIN(least_seconds, RESTART_TURN_SECONDS_MAX));
    job->accounted_at = now;
    job->fuzzing = true;
    campaign->jobs.has_fuzzed = true;
    holder->run->has_fuzzed = true;
    g_hash_table_add(campaign->jobs.fuzzed_points, g_strdup(holder->run->name));
    worker_begin_turn(holder->worker, &turn);
}

/* Adds what the job has done since the last time to the figures. */
static void account(Job *job)
{
    Assignment *holder = job->holder;
    PointFigures *figures = &holder->run->figures;
    WorkerStatus status = worker_status(holder->worker);
    double now = campaign_now();
    holder->run->campaign->totals.execs += status.execs - holder->accounted.execs;
    figures->execs += status.execs - holder->accounted.execs;
    figures->slow_execs += status.slow_execs - holder->accounted.slow_execs;
    figures->crashes += status.crashes - holder->accounted.crashes;
    figures->seconds += now - job->accounted_at;
    worker_engine(holder->worker, &figures->engine);
    holder->accounted = status;
    job->accounted_at = now;
}

void jobs_release(Job *job)
{
    Assignment *holder = job->holder;
    const Campaign *campaign = holder->run->campaign;
    if (job->fuzzing) {
        account(job);
        holder->context->turns++;
    }
    holder->used_at = campaign_now();
    double seconds = holder->used_at - job->since;
    context_charge(holder->context, seconds);
    double charged = campaign->options->execs ? LIMITED_TURN_SECONDS : seconds;
    scheduler_charge(campaign->scheduler, &job->turn, charged,
                     holder->accounted.execs - job->first_exec);
    trials_charge(holder->run, charged);
    holder->context->busy = false;
    holder->job = NULL;
    *job = (Job){0};
}

static bool has_parked_worker(const Jobs *jobs)
{
    for (unsigned i = 0; i < jobs->assignments->len; i++) {
        const Assignment *assignment = jobs->assignments->pdata[i];
        if (assignment->context && !assignment->job && may_run(assignment->run) &&
            assignment_state(assignment) == WORKER_PARKED)
            return true;
    }
    return false;
}

/* A limit on executions should give the same result on a busy machine. */
static void release_if_slow_to_start(const Campaign *campaign, Job *job)
{
    if (campaign->options->execs || campaign_now() - job->since < START_SECONDS_MAX ||
        !has_parked_worker(&campaign->jobs))
        return;
    Context *context = job->holder->context;
    jobs_release(job);
    context->busy = true;
}

void jobs_enforce(Campaign *campaign)
{
    double now = campaign_now();
    for (unsigned i = 0; i < campaign->jobs.count; i++) {
        Job *job = &campaign->jobs.items[i];
        if (!job->holder)
            continue;
        if (!job->fuzzing) {
            release_if_slow_to_start(campaign, job);
            continue;
        }
        account(job);
        if (now >= job->ends || !may_run(job->holder->run))
            worker_end_turn(job->holder->worker);
        else
            assignment_give_checks(job->holder, CHECKS_PENDING_MAX);
    }
}
