/* The state of a running campaign, which only its main thread touches.
 *
 * A PointRun is a point with its corpus and its contexts. A worker serves one context; it has a job
 * while it starts or has a turn, and is parked otherwise. */
#pragma once

#include "core/campaign/worker_thread.h"

typedef struct Campaign Campaign;
typedef struct Worker Worker;

typedef struct {
    const HostCall *call;
    Worker *worker; /* or NULL */
    unsigned turns;
    double seconds;
    unsigned starts;
    unsigned deaths; /* in a row */
    bool distinct;   /* a seed runs differently here than in another context */
    bool failed;
} Context;

typedef struct {
    Campaign *campaign;
    uint32_t number; /* for the scheduler: its place among the points */
    char *name;
    bool tagged;         /* it is in vivo.conf, and asked for */
    uint64_t digest;     /* of the inputs that it has or is waiting for */
    Task *preparing;     /* or NULL */
    PointInputs *inputs; /* NULL until it is ready */
    GError *failure;     /* or NULL */
    bool failure_told;
    Context *contexts;
    unsigned n_contexts;
    double start_seconds; /* that its last worker took to start */
    GPtrArray *seeds;
    GHashTable *seeds_by_id;
    int64_t last_read_seed;
    GHashTable *draws; /* by seed id: those that are not in the store yet */
    bool paused;

    const char *engine;
    char *engine_reason;
    uint64_t execs; /* as `seconds`, of all campaigns together */
    double seconds;
    uint64_t execs_reported;
    double rate;
    uint32_t blocks_reported;
} PointRun;

typedef enum {
    WORKER_STARTING,    /* its worker thread is being set up */
    WORKER_CALIBRATING, /* afl-fuzz runs its seeds */
    WORKER_PARKED,
    WORKER_FUZZING,
    WORKER_ENDING,
} WorkerState;

struct Worker {
    Campaign *campaign;
    PointRun *run;
    Context *context;    /* NULL once it is ending */
    PointInputs *inputs; /* the point's, when it started */
    const HostCall *call;
    WorkerThread *thread;
    WorkerState state;
    int job; /* or -1 */
    Turn turn;
    double job_since;
    double turn_ends;
    double accounted_at; /* up to when its fuzzing has been added to the point's figures */
    uint64_t accounted_execs;
    uint64_t turn_first_exec;
    double used_at;
    double moved_at; /* when it last ran an execution */
    uint64_t moved_execs;

    GArray *seeds;       /* int64_t for each entry of AFL++'s queue, or 0 */
    GHashTable *entries; /* the reverse, plus 1; 0 for a seed that it has no use for */
    unsigned draws_out;
    unsigned imports_out;
    unsigned next_import; /* among the point's seeds */
};

struct Campaign {
    const Project *project;
    const CampaignOptions *options;
    Task *task;
    Store *store;
    Target *target;
    Config *config;          /* the last good one */
    uint64_t config_seen;    /* the file's stamp when it was last read */
    uint64_t config_refused; /* the hash of one that could not be built */
    char *config_problem;
    Scheduler *scheduler;
    Mailbox *mailbox;
    TriageThread *triage;
    GThreadPool *preparers;
    GRand *random;
    GPtrArray *points;
    GPtrArray *workers;
    unsigned n_jobs;
    unsigned n_preparing;

    GError *failure; /* that ends it */
    bool ending;
    bool outdated; /* vivo.conf asks for another build or other hosts */
    bool paused;
    bool has_fuzzed;
    PointRun *focus;
    uint64_t store_revision_seen;

    double began; /* like all times here, in seconds on the monotonic clock */
    double ended;
    double reported_at;
    double earlier_seconds; /* of earlier campaigns, with their executions */
    uint64_t earlier_execs;
    uint64_t execs;
    uint32_t blocks_reported;
    double choosing_seconds; /* of workers that have ended */
};

static inline double campaign_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Where a failure of the store goes: the first one ends the campaign. */
static inline GError **campaign_error(Campaign *campaign)
{
    return campaign->failure ? NULL : &campaign->failure;
}

/* point_run.c */
PointRun *point_run_find(const Campaign *campaign, const char *name);
PointRun *point_run_new(Campaign *campaign, const char *name);
void point_run_free(PointRun *run);
void point_run_follow(PointRun *run, Config *config, Point *point);
void point_run_untag(PointRun *run);
void point_run_fail(PointRun *run, const GError *cause);
void point_run_take_merged(PointRun *run);
void point_run_prepare(void *data, void *unused);
int64_t point_run_take_trace(PointRun *run, Worker *worker, const TracedInput *trace);

/* worker.c */
Worker *worker_start(PointRun *run, Context *context);
void worker_retire(Worker *worker);
void worker_die(Worker *worker, const GError *cause);
void worker_read_messages(Worker *worker);
void worker_feed(Worker *worker);
void worker_watch(Worker *worker);
void worker_note_engine(const Worker *worker);
Channel *worker_channel(const Worker *worker);

/* turns.c */
void turns_assign(Campaign *campaign);
void turns_begin(Worker *worker);
void turns_end(Worker *worker);
void turns_enforce(Campaign *campaign);

/* loop.c: fuzzes until the campaign ends or its target is outdated, then ends all workers. */
void loop_run(Campaign *campaign);

/* follow.c */
bool follow_points(Campaign *campaign, Config *config, GError **error);
void follow_config(Campaign *campaign);
void follow_store(Campaign *campaign);

/* status_write.c */
void status_load_totals(Campaign *campaign);
void status_load_point(PointRun *run);
void status_write_host_blocks(PointRun *run);
void status_write(Campaign *campaign);
