/* A running campaign. It shares out work, and leaves executions to core/engine.
 *
 * Each point of vivo.conf has a PointRun, with its corpus and its contexts. The campaign has one
 * Job for each core. Whenever a job is free, the scheduler names a point, and one of that point's
 * contexts gets the job for a turn. A context's worker is started for its first turn, and stays
 * parked between turns; its Assignment ties it to the point.
 *
 * Only the main thread touches what is declared here. Points are prepared in a pool of threads, and
 * failures are confirmed by the triage thread. */
#pragma once

#include "core/campaign/background_work.h"
#include "core/campaign/campaign.h"
#include "core/campaign/config_watch.h"
#include "core/campaign/contexts.h"
#include "core/campaign/other_seeds.h"
#include "core/campaign/triage_thread.h"
#include "core/engine/worker.h"
#include "core/schedule/culling.h"

typedef struct Campaign Campaign;

typedef struct {
    GPtrArray *seeds; /* of Seed; it only grows, so workers may keep pointers into it */
    GHashTable *by_id;
    Culling *culling;        /* under the present inputs */
    bool has_grown;          /* the fuzzer has found a seed that is more than shorter */
    int64_t last_read;       /* the last of the store's seeds that has been looked at */
    GQueue unchecked;        /* seeds that are yet to be given to worker_check_seed */
    GQueue unchecked_culled; /* the same, for afterwards */
    GHashTable *draws;       /* by seed id: how many the store has not been told of */
    GPtrArray *reculled;     /* seeds whose `is_culled` it has not been told of */
    unsigned samples_tried;  /* of the campaign's */
    OtherSeeds others;
} PointCorpus;

typedef struct {
    /* Of all campaigns together. */
    uint64_t execs;
    uint64_t slow_execs;
    double seconds;

    uint64_t crashes;    /* in this campaign, but for those that may be a guest's */
    EngineStatus engine; /* without a name until a worker has run */
    double rate;
    uint64_t execs_reported;
    uint32_t blocks_reported;
} PointFigures;

/* Of one of vivo's own points: see trials.c. */
typedef struct {
    bool under_way;
    unsigned length;     /* in times the usual */
    PointFigures began;  /* the point's figures then */
    GPtrArray *held;     /* its failures, until the trial is over */
    GHashTable *crashed; /* the values, as GBytes, of its first crashes */
    bool tag_is_wrong;
    bool failure_is_judged;
} Trial;

/* It lasts as long as the target, also when its point is untagged. */
typedef struct {
    Campaign *campaign;
    uint32_t number; /* for the scheduler: its place among the campaign's points */
    char *name;
    bool tagged;       /* it is in vivo.conf and asked for, or is a candidate */
    bool is_own;       /* vivo has chosen it */
    bool is_candidate; /* it is on trial, and not in vivo.conf */
    bool paused;
    uint64_t digest;           /* of the inputs that it has or is waiting for */
    Task *preparing;           /* or NULL */
    PointInputs *inputs;       /* NULL until it is ready; at first perhaps of a few hosts only */
    bool keeps_partial_inputs; /* the other hosts could not be recorded */
    GError *failure;           /* or NULL */
    bool failure_told;
    bool has_fuzzed; /* in this campaign, since its target was opened */
    Contexts contexts;
    PointCorpus corpus;
    PointFigures figures;
    Trial trial;
} PointRun;

/* Times here are in seconds on the monotonic clock. */
typedef struct {
    Assignment *holder; /* or NULL */
    Turn turn;
    double since; /* with the worker's start, if it needed one */
    uint64_t first_exec;
    bool fuzzing; /* the turn has begun */
    double ends;
    double accounted_at; /* up to when its time has been added to the point's figures */
} Job;

/* What a worker was started for. It is freed when the engine says that the worker is gone. */
struct Assignment {
    Worker *worker;
    PointRun *run;
    PointInputs *inputs; /* the point's, when the worker started */
    const HostCall *call;
    Context *context; /* NULL once it is retired */
    Job *job;         /* or NULL */
    double began;
    double start_seconds;   /* 0 until it has started */
    double used_at;         /* when it last had a job, or was ready for one */
    WorkerStatus accounted; /* what has been added to the figures */
};

typedef struct {
    Job *items;
    unsigned count;
    unsigned workers_max; /* with a job or without */
    WorkerPool *pool;
    GPtrArray *assignments;
    bool has_fuzzed;
    GHashTable *fuzzed_points; /* their names, under all targets */
} Jobs;

typedef struct {
    GPtrArray *runs; /* of PointRun */
    GThreadPool *preparers;
    unsigned n_preparing;
    double seconds_completing; /* spent on recording further hosts */
} Points;

typedef struct Candidate Candidate;

typedef struct {
    GQueue queue; /* of Candidate, those that are being fuzzed too; the next one first */
    bool has_proposed;
    bool has_failed; /* vivo.conf cannot be written */
    double seconds_in_all;
    double seconds_trying;
} Trials;

/* The synthesis of drivers that nobody has asked for: see drivers.c. */
typedef struct {
    GThread *thread; /* or NULL */
    Task *task;      /* the thread's */
    int has_ended;   /* atomic */
    bool is_wanted_now;
    uint64_t sought_for; /* the stamp of the last build for which it has run */

    /* These are the thread's while it runs. */
    bool is_further_batch;
    GPtrArray *dropped;     /* the names of the drivers that were of no use */
    uint64_t exhausted_for; /* the stamp of a build that has no further function for one */
    double ended_at;
} Synthesis;

/* See suite_thread.c. */
typedef struct {
    GThread *thread; /* or NULL */
    Target *target;  /* the one for which it began */
    Task *task;
    double began;
    int has_ended; /* atomic */
} SuiteThread;

/* See host_thread.c. */
typedef struct {
    GThread *thread; /* or NULL */
    Task *task;
    int has_failed; /* atomic */
} HostThread;

/* See bypassing.c. */
typedef struct {
    SharedBypasses *shared;
    GArray *told; /* of Bypass: the list whose checksums the user has been told of */
} Bypassing;

/* What other processes have asked for; see control.h. */
typedef struct {
    bool paused;
    bool stopped;
    PointRun *focus;
    uint64_t store_revision; /* at which the requests were read */
} Steering;

typedef struct {
    double began;
    double ended;
    uint64_t execs;
    uint64_t unchecked_seeds;
    unsigned unreplayed_findings;
    unsigned untried_proofs;
    double choosing_seconds;
    bool has_finding; /* one has become open */
    double gained_at; /* when the fuzzer last found a block that is new to its point */

    /* For the store. */
    double reported_at;
    uint32_t blocks_reported;
    double earlier_seconds; /* of earlier campaigns, with their executions */
    uint64_t earlier_execs;
} Totals;

typedef enum {
    PHASE_FUZZING,
    PHASE_OUTDATED, /* vivo.conf asks for another build or other hosts */
    PHASE_ENDING,
} Phase;

struct Campaign {
    const Project *project;
    const CampaignOptions *options;
    Task *task;
    Store *store;
    Mailbox *mailbox;
    GRand *random;
    ConfigWatch *config;
    Phase phase;
    GError *failure;           /* that ends it */
    GHashTable *crashed_hosts; /* the names of those that triage has been given */

    /* These are made anew when vivo.conf asks for another build. */
    Target *target;
    GPtrArray *samples; /* of GBytes, for every point to try: see sample_contents.h */
    Scheduler *scheduler;
    Bypassing bypassing;
    TriageThread *triage;
    BackgroundThread *proof; /* NULL, like the next, if it could not start */
    BackgroundThread *minimizer;

    Points points;
    Jobs jobs;
    Trials trials;
    Synthesis synthesis;
    SuiteThread suite;
    HostThread host_search;
    Steering steering;
    Totals totals;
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

static inline const Program *campaign_program(const Campaign *campaign)
{
    return target_program(campaign->target);
}

/* point_run.c */
void points_init(Points *points, unsigned n_threads);
void points_clear(Points *points);

/* Has the hosts recorded that a point has begun without. */
void points_complete_inputs(Points *points, double seconds_so_far);
PointRun *point_run_find(const Campaign *campaign, const char *name);
PointRun *point_run_new(Campaign *campaign, const char *name);
void point_run_follow(PointRun *run, Config *config, Point *point);
void point_run_untag(PointRun *run);
void point_run_fail(PointRun *run, const GError *cause);
void point_run_report_failure(PointRun *run, const Suspect *suspect, const ArgValues *values);

/* trials.c. The first tags the likeliest points if vivo.conf has none. */
bool trials_start(Campaign *campaign, GError **error);
void trials_review(Campaign *campaign);
void trials_end(Campaign *campaign);

/* Whether vivo is to choose points in this campaign. */
bool trials_may_choose(const Campaign *campaign);

/* Whether every candidate has had a trial. */
bool trials_are_through(const Campaign *campaign);

/* A new string on the candidates' first trials, or NULL if those are over. */
char *trials_describe(const Campaign *campaign);

/* Whether a candidate is left to try. */
bool trials_can_go_on(const Campaign *campaign);

/* A job, or a thread that prepared the point, has spent this long on it. */
void trials_charge(PointRun *run, double seconds);

/* vivo.conf has the point. Call it before `tagged` is set. */
void trial_follow(PointRun *run, bool is_own);
void trial_clear(Trial *trial);

/* True if the failure is not to be reported now. */
bool trial_holds_failure(PointRun *run, const Suspect *suspect, const ArgValues *values);

/* drivers.c. The first runs before the target is fuzzed, and returns true if that is to be opened
 * again, for the drivers that it has synthesised. */
bool synthesis_run_if_needed(Campaign *campaign);
void synthesis_review(Campaign *campaign);
void synthesis_stop(Campaign *campaign);

/* Whether a job is better left idle, since new drivers promise more than the points do. */
bool synthesis_wants_a_core(const Campaign *campaign);

/* Whether drivers may yet be added. */
bool synthesis_is_pending(const Campaign *campaign);

/* suite_thread.c. The first runs before the target is fuzzed, and returns true if that is to be
 * opened again, for the tests that have been recorded since. */
bool suite_thread_wait_if_needed(Campaign *campaign);
void suite_thread_review(Campaign *campaign);
void suite_thread_stop(Campaign *campaign);
bool suite_thread_is_running(const Campaign *campaign);

/* host_thread.c. The first runs before the target is fuzzed, and returns true if that is to be
 * opened again, for the hosts that it has found. */
bool host_thread_start_or_wait(Campaign *campaign);
void host_thread_stop(Campaign *campaign);

/* Whether hosts may yet be added. */
bool host_thread_is_pending(const Campaign *campaign);

/* bypassing.c */
bool bypassing_start(Campaign *campaign, GError **error);
void bypassing_end(Campaign *campaign);

/* Call it before follow_points, which then starts the points anew if a bypass is gone. */
void bypassing_follow(Campaign *campaign, Config *config);

/* Stores the checksums' counts, and tells the user of new ones. */
void bypassing_write(Campaign *campaign);

/* trial_verdict.c */
bool trial_shows_wrong_tag(const PointRun *run);

/* Whether its share of crashes says nothing yet. */
bool trial_is_too_short(const PointRun *run);

/* Open ones, or failures that may yet become such. The user needs the point to work on them. */
bool trial_point_has_findings(const PointRun *run);

/* Whether a function's point has made too few executions while it ran on into its host. */
bool trial_shows_slow_host(const PointRun *run);

/* One of vivo's own points that is to be retired, with a new string that says why; or NULL. */
PointRun *trial_find_loser(const Campaign *campaign, char **reason);

/* point_corpus.c */
void point_corpus_init(PointCorpus *corpus);
void point_corpus_clear(PointCorpus *corpus);
Seed *point_corpus_find(const PointCorpus *corpus, int64_t id);
Seed *point_corpus_next_unchecked(PointCorpus *corpus);
unsigned point_corpus_count_unchecked(const PointCorpus *corpus);
void point_corpus_note_needless(Assignment *assignment, int64_t id);
void point_corpus_take_inputs(PointRun *run);
void point_corpus_take_merged(PointRun *run);
int64_t point_corpus_take_trace(Assignment *assignment, const TracedInput *input);

/* assignment.c */
Assignment *assignment_start(PointRun *run, Context *context);
void assignment_retire(Assignment *assignment);
WorkerState assignment_state(const Assignment *assignment);

/* Gives the worker unchecked seeds until it has `most` waiting. */
void assignment_give_checks(Assignment *assignment, unsigned most);

/* jobs.c */
void jobs_init(Jobs *jobs, unsigned count, Mailbox *mailbox);
void jobs_clear(Jobs *jobs);
void jobs_assign(Campaign *campaign);
void jobs_begin_turn(Job *job);
void jobs_release(Job *job);
void jobs_enforce(Campaign *campaign);

/* loop.c: fuzzes until the campaign ends or its target is outdated, then ends all workers. */
void loop_run(Campaign *campaign);

/* How long the work before and after fuzzing may take, each. */
double loop_grace_seconds(const CampaignOptions *options);

/* follow.c */
bool follow_points(Campaign *campaign, Config *config, GError **error);
void follow_config(Campaign *campaign);
void follow_store(Campaign *campaign);

/* activity_report.c */
void activity_report(const Campaign *campaign);

/* status_write.c */
void status_load_totals(Campaign *campaign);
void status_load_point(PointRun *run);
void status_write_host_blocks(PointRun *run);
void status_write(Campaign *campaign);
