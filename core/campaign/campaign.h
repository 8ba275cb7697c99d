/* The campaign: fuzzes the points of vivo.conf, follows that file as it changes, and keeps what it
 * finds in the store. A project has one at a time. */
#pragma once

#include "core/coverage/summary.h"
#include "core/engine/engine.h"
#include "core/host/target.h"
#include "core/schedule/scheduler.h"

typedef struct {
    const Config *config;
    uint64_t execs;                                     /* of this campaign, candidates and all */
    uint32_t blocks_host, blocks_covered, blocks_total; /* of the library */
} CampaignProgress;

typedef struct {
    double seconds;            /* of fuzzing, not counting the build; 0 for no limit */
    uint64_t execs;            /* 0 for no limit */
    unsigned jobs;             /* 0 for as many as suit the machine */
    const char *const *points; /* only these, ending in NULL; or NULL for all */
    bool has_seed;
    uint32_t seed;
    bool stop_on_finding;
    ScheduleMode schedule;
    EngineChoice engine;

    /* Optional. Gives the blocks (uint32_t) that are to get most of the time. */
    GArray *(*favoured)(const Target *target, void *data, GError **error);

    /* Optional. Called a few times a second, when the store has fresh figures. */
    void (*progress)(const CampaignProgress *progress, void *data);
    void *data;
} CampaignOptions;

typedef struct {
    double seconds;
    uint64_t execs;
    double scheduling_seconds;   /* on weights, and on getting AFL++ to the drawn seeds */
    Config *config;              /* the last good one, for the caller to release */
    CoverageSummary coverage;    /* for the caller to clear */
    double seconds_without_gain; /* at its end */
    bool stopped_on_finding;

    /* What it had no time for. */
    unsigned unfuzzed_points;
    unsigned unreplayed_findings; /* their states are those of an earlier build */
    unsigned untried_proofs;      /* findings that may be provable */
    unsigned unexamined_crashes;  /* kinds of them; they wait in the store for the next campaign */
    unsigned unexamined_hangs;    /* likewise, with executions that ran out of memory */
    uint64_t unchecked_seeds;     /* not run under the sanitizer's own allocator */
} CampaignSummary;

/* For the holder of control_claim(). Builds first if need be, and tags automatically if there is no
 * point. It ends at a limit, on a request to stop, or when `task` is cancelled, which is no error
 * once fuzzing has begun. */
bool campaign_run(const Project *project, const CampaignOptions *options, Task *task,
                  CampaignSummary *summary, GError **error);
