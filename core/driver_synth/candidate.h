/* A driver on its way to being kept or dropped, and what its trials teach about it. */
#pragma once

#include "core/driver_synth/planner.h"
#include "core/driver_synth/trial.h"
#include "core/project/config_edit.h"

typedef struct {
    char *name;
    GPtrArray *entries; /* Functions */
    bool is_group;
    ReplanHints replan_hints;
    GPtrArray *require; /* constraints beyond the plan's own */

    /* Of the latest attempt. */
    GStrv plan;
    DriverCode *code;
    DriverTrial *trial;
    bool is_settled;
    char *failure; /* why it is dropped, or NULL */
} DriverCandidate;

/* It takes `name` and `entries`. */
DriverCandidate *candidate_new(char *name, GPtrArray *entries, bool is_group);
void candidate_free(DriverCandidate *candidate);

/* The function that it is for, or a group's first. */
const Function *candidate_entry(const DriverCandidate *candidate);

/* Whether it has had a trial, and is not dropped. */
bool candidate_is_alive(const DriverCandidate *candidate);

/* Whether its plan has one of the terms in `names`, such as "bytes|text". */
bool candidate_has_term(const DriverCandidate *candidate, const char *names);

/* Writes its plan by what has been learnt. It is dropped if that gives nothing to fuzz. */
void candidate_plan(DriverCandidate *candidate, const Catalog *catalog,
                    const HostCallPatterns *patterns);

/* Adds a constraint if it fits the driver's parameters in `target`. */
bool candidate_require(DriverCandidate *candidate, const Target *target, const char *constraint);

/* Makes it a point, in the place of any with its name. */
void candidate_write(const DriverCandidate *candidate, ConfigEdit *edit);

/* One round of trials. */
typedef struct {
    const Catalog *catalog;
    Target *target; /* it has the candidates as points, as `config` does */
    const Config *config;
    GPtrArray *seeds; /* for this and the next, see driver_trial_run() */
    const GPtrArray *samples;
    bool is_last;
    Task *task;
} TrialRound;

/* It is then settled or, unless the round is the last, has learnt something and wants another
 * plan. An error is none of the driver's. */
bool candidate_try(DriverCandidate *candidate, const TrialRound *round, GError **error);
