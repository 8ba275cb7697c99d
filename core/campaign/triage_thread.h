/* The campaign's thread for findings: it confirms failures in fresh hosts, keeps their counts, and
 * reclassifies them, while fuzzing goes on. Only the campaign's main thread calls these functions.
 *
 * Known findings are brought up to date first, so that new crashes can be grouped with them. Those
 * come next. Hangs, and further failures of a known kind, get a tenth of its time. */
#pragma once

#include "core/campaign/point_inputs.h"
#include "core/engine/shared_bypasses.h"
#include "plugins/wire/outcome.h"

typedef struct TriageThread TriageThread;

/* It reports new findings to `task`. `bypasses`, which may be NULL, must outlive it. */
TriageThread *triage_thread_new(const Project *project, SharedBypasses *bypasses, Task *task,
                                GError **error);

typedef struct {
    bool has_news;       /* as triage_thread_has_news */
    unsigned unchecked;  /* how many of triage_thread_check's values it has not run */
    unsigned unreplayed; /* how many of triage_thread_replay's findings */
} TriageRemains;

/* Frees it when it has looked at all new kinds of failure, or after `seconds`; or within a second,
 * once the task is cancelled. */
TriageRemains triage_thread_finish(TriageThread *triage, double seconds);

typedef struct {
    PointInputs *inputs;
    const HostCall *call; /* one of the inputs' */
    Outcome outcome;
    uint64_t signature;
} Suspect;

/* Whether a failure with this signature has been reported for this version of the point. */
bool triage_thread_knows(TriageThread *triage, const Suspect *suspect);

/* An execution has failed with these values. Most of those with a known signature are dropped.
 * When the first has been examined, its signature is removed from the store's unexamined ones. */
void triage_thread_report(TriageThread *triage, const Suspect *suspect, const ArgValues *values);

/* The same for a failure that was left unexamined. The build may have changed since, so it is
 * dropped if it passes in a fresh host. */
void triage_thread_resume(TriageThread *triage, const Suspect *suspect, const ArgValues *values);

/* Executions that have failed in one way, reported ones too. */
void triage_thread_count(TriageThread *triage, const PointInputs *inputs, uint64_t signature,
                         uint64_t count);

/* Runs values in a fresh host, and takes them in only if they fail there. */
void triage_thread_check(TriageThread *triage, PointInputs *inputs, const HostCall *call,
                         const ArgValues *values);

/* The point's constraints may have changed. */
void triage_thread_reclassify(TriageThread *triage, Config *config, Point *point);

/* Replays a known finding in this target. */
void triage_thread_replay(TriageThread *triage, Config *config, Target *target, const char *id);

/* See triage_take_crashed_host. */
void triage_thread_take_crashed_host(TriageThread *triage, Config *config, Target *target,
                                     CrashedProcess crashed);

/* Whether a finding has become open since it began. */
bool triage_thread_has_news(const TriageThread *triage);
