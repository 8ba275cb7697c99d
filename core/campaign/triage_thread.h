/* The campaign's thread for findings: it confirms failures in fresh hosts, keeps their counts, and
 * reclassifies them, while fuzzing goes on. All functions but the first two are thread-safe. */
#pragma once

#include "core/campaign/point_inputs.h"
#include "plugins/wire/outcome.h"

typedef struct TriageThread TriageThread;

/* It reports new findings to `task`. */
TriageThread *triage_thread_new(const Project *project, Task *task, GError **error);

/* Finishes what is most pressing, unless that takes longer than `patience_us`; or a second, once
 * the task is cancelled. */
void triage_thread_free(TriageThread *triage, int64_t patience_us);

typedef struct {
    PointInputs *inputs;
    const HostCall *call; /* one of the inputs' */
    Outcome outcome;
    uint64_t signature;
} Suspect;

/* An execution has failed with these values. Most of those with a known signature are dropped. */
void triage_thread_report(TriageThread *triage, const Suspect *suspect, const ArgValues *values);

/* Executions that have failed in one way, reported ones too. */
void triage_thread_count(TriageThread *triage, const PointInputs *inputs, uint64_t signature,
                         uint64_t count);

/* Runs a seed that did not fail in a fresh host, since only there leaks can be seen. */
void triage_thread_check_leaks(TriageThread *triage, PointInputs *inputs, const HostCall *call,
                               const ArgValues *values);

/* The point's constraints may have changed. */
void triage_thread_reclassify(TriageThread *triage, Config *config, Point *point);

/* Whether a finding has become open since it began. */
bool triage_thread_has_news(const TriageThread *triage);
