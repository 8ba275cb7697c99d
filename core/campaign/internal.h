/* The state of a running campaign, which only its main thread touches.
 *
 * A lane is a point with its corpus and its contexts. A worker serves one context; it has a job
 * while it starts or has a turn, and is parked otherwise. */
#pragma once

#include "core/campaign/rig.h"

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
    uint32_t number; /* for the scheduler: its place among the lanes */
    char *name;
    bool tagged;        /* it is in vivo.conf, and asked for */
    uint64_t digest;    /* of the supplies that it has or is waiting for */
    Task *preparing;    /* or NULL */
    Supplies *supplies; /* NULL until it is ready */
    GError *failure;    /* or NULL */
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
} Lane;

typedef enum {
    WORKER_STARTING,    /* its rig is being set up */
    WORKER_CALIBRATING, /* afl-fuzz runs its seeds */
    WORKER_PARKED,
    WORKER_FUZZING,
    WORKER_ENDING,
} WorkerState;

struct Worker {
    Campaign *campaign;
    Lane *lane;
    Context *context;   /* NULL once it is ending */
    Supplies *supplies; /* the lane's, when it started */
    const HostCall *call;
    Rig *rig;
    WorkerState state;
    int job; /* or -1 */
    Turn turn;
    double job_since;
    double turn_ends;
    double accounted_at; /* up to when its fuzzing has been added to the lane's figures */
    uint64_t accounted_execs;
    uint64_t turn_first_exec;
    double used_at;
    double moved_at; /* when it last ran an execution */
    uint64_t moved_execs;

    GArray *seeds;       /* int64_t for each entry of AFL++'s queue, or 0 */
    GHashTable *entries; /* the reverse, plus 1; 0 for a seed that it has no use for */
    unsigned draws_out;
    unsigned imports_out;
    unsigned next_import; /* among the lane's seeds */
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
    Inspector *inspector;
    GThreadPool *preparers;
    GRand *random;
    GPtrArray *lanes;
    GPtrArray *workers;
    unsigned n_jobs;
    unsigned n_preparing;

    GError *failure; /* that ends it */
    bool ending;
    bool outdated; /* vivo.conf asks for another build or other hosts */
    bool paused;
    bool has_fuzzed;
    Lane *focus;
    uint64_t wishes_seen;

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

/* lane.c */
Lane *lane_find(const Campaign *campaign, const char *name);
Lane *lane_new(Campaign *campaign, const char *name);
void lane_free(Lane *lane);
void lane_follow(Lane *lane, Config *config, Point *point);
void lane_untag(Lane *lane);
void lane_fail(Lane *lane, const GError *cause);
void lane_take_merged(Lane *lane);
void lane_prepare(void *data, void *unused);
int64_t lane_take_trace(Lane *lane, Worker *worker, const Trace *trace);

/* worker.c */
Worker *worker_start(Lane *lane, Context *context);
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

/* ledger.c */
void ledger_open(Campaign *campaign);
void ledger_open_lane(Lane *lane);
void ledger_note_host_blocks(Lane *lane);
void ledger_write(Campaign *campaign);
