/* What the files of triage share, with each other and with minimising. Private to core/findings. */
#pragma once

#include "core/findings/replay/replay_setup.h"
#include "core/findings/triage/triage.h"

/* triage_take, in any setup. */
bool triage_take_in_setup(Store *store, const ReplaySetup *setup, const ArgValues *values,
                          Outcome outcome, TriageResult *result, GError **error);

/* The same for a failure that these forced checks may have caused. */
bool triage_take_bypassed(Store *store, const ReplaySetup *setup, GArray *bypasses,
                          const ArgValues *values, Outcome outcome, TriageResult *result,
                          GError **error);

/* triage_reclassify for a point by its name. One that vivo.conf lacks is left as it is, and one
 * that does not compile is a warning. */
bool classify_point(Store *store, const char *name, Target *target, const Config *config,
                    Task *task, GError **error);

/* Joins and splits a finding that has just been replayed in a new build, by its causes and by what
 * the edit has mended. `before` is the finding as it was. */
bool regroup_rechecked(Store *store, const Finding *before, const Target *target,
                       const Config *config, Task *task, GError **error);

/* Tells the task of a finding whose state is no longer `before`. */
bool announce_change(Store *store, const char *id, FindingState before, Task *task, GError **error);
