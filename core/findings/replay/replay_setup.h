/* A place to run a finding: one point at one of the hosts' calls. Private to core/findings. */
#pragma once

#include "core/args/lang/raw_bytes.h"
#include "core/findings/replay/constraint_checker.h"
#include "core/findings/replay/replay.h"

typedef struct {
    const Config *config;
    Task *task;
    Point *point;
    Rules *rules; /* what `point` was compiled from */
    const Function *function;
    const Signature *signature;
    Recording *recording; /* replay_setup_at leaves it NULL */
    const HostCall *call; /* may be set to any other call of `recording` */
    bool exact;           /* the call that was asked for still exists */
    Report *crash;        /* as it is here; only in a setup from replay_setup_of_crash */
} ReplaySetup;

/* One execution in a fresh host. */
typedef struct {
    ExecResult *result;
    Report *report;    /* NULL unless it failed */
    bool host_gave_up; /* its crash is no finding: see guest.h and failing_allocation.h */
} ReplayRun;

/* A setup borrows `config` and `task`, and this one `call` too. */
ReplaySetup *replay_setup_at(Point *point, const Rules *rules, const HostCall *call,
                             const Config *config, Task *task);

/* The same place with these checks forced, or with NULL none. It borrows from `setup`. */
ReplaySetup *replay_setup_with_bypasses(const ReplaySetup *setup, GArray *bypasses);

/* The setup of a stored input in any target, under `rules`, or its own if that is NULL. With an
 * error other than a cancellation, `obstacle`, which may be NULL, says what is in the way. */
ReplaySetup *replay_setup_new(const FindingInput *input, const Rules *rules, Target *target,
                              const Config *config, Obstacle *obstacle, Task *task, GError **error);

/* The setup in which an input still crashes in its way, for working on it; `values` gets the
 * input in that setup's shape. It is an error if there is none. */
ReplaySetup *replay_setup_of_crash(const FindingInput *input, const Rules *rules, Target *target,
                                   const Config *config, ArgValues **values, Task *task,
                                   GError **error);

void replay_setup_free(ReplaySetup *setup);

const Program *replay_setup_program(const ReplaySetup *setup);
const ArgValues *replay_setup_host_values(const ReplaySetup *setup);
RawContext replay_setup_raw(const ReplaySetup *setup);

/* Of Sample: the survey's, of the point's function. */
const GPtrArray *replay_setup_samples(const ReplaySetup *setup);

/* The point's driver, or NULL if its calls come from hosts. */
const Driver *replay_setup_driver(const ReplaySetup *setup);

/* Values of any shape in the setup's; and the same brought within the constraints, or NULL. */
ArgValues *replay_setup_adapt(const ReplaySetup *setup, const ArgValues *values);
ArgValues *replay_setup_conform(const ReplaySetup *setup, const ArgValues *values);

/* With the sanitizer's allocator. If that passes and the arena shows a crash, it is that run. */
ReplayRun *replay_setup_run(const ReplaySetup *setup, const ArgValues *values, GError **error);
void replay_run_free(ReplayRun *run);

/* The heap on which a crash was seen. */
Heap replay_heap_of(const Report *report);

/* An input to keep, which has crashed once in one run; or with a NULL `run`, has not crashed. */
FindingInput *replay_setup_input(const ReplaySetup *setup, const ArgValues *values,
                                 const ReplayRun *run);

/* Runs a new input again, until its `reproduced` and `runs` say how steady it is. */
void replay_setup_confirm(const ReplaySetup *setup, FindingInput *input);

/* replay_finding for any input, in a setup whose call becomes the one that gave the verdict.
 * `crash`, which may be NULL, gets the execution that crashed, if one did. */
Replay *replay_setup_replay(ReplaySetup *setup, const FindingInput *input, ReplayRun **crash,
                            GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplaySetup, replay_setup_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayRun, replay_run_free)
