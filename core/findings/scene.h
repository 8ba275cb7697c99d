/* A place to run a finding: one point at one of the hosts' calls. For this folder alone. */
#pragma once

#include "core/findings/judge.h"
#include "core/findings/replay.h"

typedef struct {
    const Config *config;
    Task *task;
    Point *point;
    Rules *rules; /* what `point` was compiled from */
    const Function *function;
    const Signature *signature;
    Recording *recording; /* NULL in a scene from scene_at */
    const Call *call;     /* may be set to any other call of `recording` */
    bool exact;           /* the call that was asked for still exists */
    Report *crash;        /* as it is here; only in a scene from scene_of_crash */
} Scene;

/* One execution in a fresh host. */
typedef struct {
    Shadow *shadow;
    Report *report; /* NULL unless it failed */
} Trial;

/* A scene borrows `config` and `task`, and this one `call` too. */
Scene *scene_at(Point *point, const Rules *rules, const Call *call, const Config *config,
                Task *task);

/* The scene of a stored input in any target, under `rules`, or its own if that is NULL. With an
 * error other than a cancellation, `obstacle`, which may be NULL, says what is in the way. */
Scene *scene_new(const FindingInput *input, const Rules *rules, Target *target,
                 const Config *config, Obstacle *obstacle, Task *task, GError **error);

/* The scene in which an input still crashes in its way, for working on it; `values` gets the
 * input in that scene's shape. It is an error if there is none. */
Scene *scene_of_crash(const FindingInput *input, const Rules *rules, Target *target,
                      const Config *config, ArgValues **values, Task *task, GError **error);

void scene_free(Scene *scene);

const Program *scene_program(const Scene *scene);
const ArgValues *scene_host_values(const Scene *scene);

/* The point's driver, or NULL if its calls come from hosts. */
const Driver *scene_driver(const Scene *scene);

/* Values of any shape in the scene's; and the same brought within the constraints, or NULL. */
ArgValues *scene_adapt(const Scene *scene, const ArgValues *values);
ArgValues *scene_conform(const Scene *scene, const ArgValues *values);

Trial *scene_run(const Scene *scene, const ArgValues *values, GError **error);
void trial_free(Trial *trial);

/* An input to keep, which has crashed once in one run; or with a NULL `trial`, has not crashed. */
FindingInput *scene_input(const Scene *scene, const ArgValues *values, const Trial *trial);

/* Runs a new input again, until its `reproduced` and `runs` say how steady it is. */
void scene_confirm(const Scene *scene, FindingInput *input);

/* replay_finding for any input, in a scene whose call becomes the one that gave the verdict.
 * `crash`, which may be NULL, gets the execution that crashed, if one did. */
Replay *scene_replay(Scene *scene, const FindingInput *input, Trial **crash, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)
