/* From crashes to findings, and keeping their states true. Functions that take a Task run hosts
 * and block. See findings_count_open for the number of open findings. */
#pragma once

#include "core/engine/shadow.h"
#include "core/findings/record/finding.h"

typedef enum {
    TRIAGE_NOTHING, /* no finding: a slow or greedy input that finishes in a fresh host */
    TRIAGE_KNOWN,
    TRIAGE_NEW,
    TRIAGE_REOPENED,
} TriageChange;

typedef struct {
    TriageChange news;
    FindingState state;
    char id[16]; /* empty with TRIAGE_NOTHING */
} TriageResult;

/* Takes in one occurrence of a failure that the runtime reported: confirms it in fresh hosts,
 * groups it, and keeps the input if it adds something. `config` is the one that `point` was made
 * from. A crash that does not reproduce is kept as flaky. If the point has bypasses, the input is
 * repaired first, and is kept with those that it then still needs. */
bool triage_take(Store *store, const Config *config, Point *point, const HostCall *call,
                 const ArgValues *values, Outcome outcome, TriageResult *result, Task *task,
                 GError **error);

/* Takes in the crash of a host that needs no fuzzing for it. The finding's point is the host's main
 * function, with nothing fuzzed. The result is TRIAGE_NOTHING if a shadow execution does not show
 * the crash. */
bool triage_take_crashed_host(Store *store, const Config *config, Target *target,
                              const CrashedProcess *crashed, TriageResult *result, Task *task,
                              GError **error);

/* Adds occurrences that were not taken in one by one. */
bool triage_count(Store *store, const char *id, uint64_t occurrences, GError **error);

/* Brings the findings of a point in line with its constraints, and tells the task of each change.
 * It costs one query if they have not changed. */
bool triage_reclassify(Store *store, const Config *config, Point *point, Task *task,
                       GError **error);

/* Replays the findings that have not run in this build, or with their host's present command. Those
 * that are gone at the same call become fixed (see fingerprint.h), and fixed ones that crash are
 * reopened. It costs a few queries if there are none. */
bool triage_recheck(Store *store, const Config *config, Target *target, Task *task, GError **error);

/* The same, but it begins no replay after `seconds`. Returns the ids of the findings that are left
 * for triage_recheck_one. */
GStrv triage_recheck_for(Store *store, const Config *config, Target *target, double seconds,
                         Task *task, GError **error);
bool triage_recheck_one(Store *store, const Config *config, Target *target, const char *id,
                        Task *task, GError **error);

/* Whether a finding is left unreplayed since the target has only a part of the test suite. */
bool triage_awaits_tests(Store *store, const Config *config, const Target *target);

/* triage_reclassify for every point whose constraints have changed, in the last build. For those
 * who show findings and have no target at hand; it never builds. */
bool triage_refresh(Store *store, const Project *project, const Config *config, Task *task,
                    GError **error);

/* Copies the findings of another store, each in a transaction of its own. Doing it again changes
 * nothing. `added` gets the number of those that are new; call triage_reclassify and triage_recheck
 * afterwards. */
bool triage_merge(Store *store, Store *other, unsigned *added, Task *task, GError **error);
