/* Many shadow executions at one call, as fast as its host allows and without reports: the way to
 * trace, blame and minimise. One thread at a time may use a runner, but see runner_serve. */
#pragma once

#include "core/engine/engine.h"
#include "core/engine/shadow.h"
#include "core/engine/shared_channel.h"

typedef struct Runner Runner;

/* Takes the first engine that is exact for `call`. All but spawn start the host now. */
Runner *runner_new(Point *point, const HostCall *call, EngineChoice engine, Task *task,
                   GError **error);
void runner_free(Runner *runner);

/* Passes `values` as shadow_run does. An error means that the host cannot be run any more. */
ExecResult *runner_run(Runner *runner, const ArgValues *values, GError **error);

typedef struct {
    const GArray *orders; /* of CheckOrder, in place of the point's bypasses */
    bool skips_coverage;  /* the result need not have any, which is faster */
} CheckedRun;

/* The same, with checks forced or watched. */
ExecResult *runner_run_checked(Runner *runner, const ArgValues *values, CheckedRun checked,
                               GError **error);

const Program *runner_program(const Runner *runner);

/* Passes what the fuzzer's input decodes to. */
ExecResult *runner_run_input(Runner *runner, const void *input, size_t size, GError **error);

/* Cuts executions short as OUTCOME_SLOW after this long, if the engine can; 0 leaves only the
 * point's timeout. */
void runner_set_slow_limit(Runner *runner, uint64_t microseconds);

/* What keeps its executions from being rewound, continuing "the point ..."; or NULL. */
const char *runner_fork_reason(const Runner *runner);

typedef enum {
    RUNNER_PASSED,
    RUNNER_CRASHED,
    RUNNER_UNSURE, /* only a fresh host can tell, as with leaks */
} RunnerVerdict;

typedef struct {
    RunnerVerdict verdict;
    uint64_t signature; /* of the crash */
} RunnerCheck;

/* For values that runner_run has passed: looks for what only the sanitizer's own allocator shows,
 * and for leaks if the point asks for that. */
bool runner_check(Runner *runner, const ArgValues *values, RunnerCheck *result, GError **error);

/* The rest is for serving afl-fuzz. One other thread may call it while the runner is in use. */

typedef struct {
    bool cuts_slow_executions;
    bool logs_operands;
    unsigned seeds_at_once; /* how many seeds afl-fuzz should start with, at most */
} EngineTraits;

EngineTraits runner_traits(const Runner *runner);

/* The size of AFL++'s map. `compact_size` has room for what the point can reach. */
uint32_t runner_map_size(const Runner *runner, uint32_t compact_size);

/* Answers the requests of one fork server until they end. The caller keeps the descriptors, and
 * `channel` must outlive the runner's use of it. */
bool runner_serve(Runner *runner, const ChannelRequest *request, int requests, int answers,
                  const SharedChannel *channel, GError **error);

/* How the client of `channel` is being served. */
EngineStatus runner_status(const Runner *runner, const Channel *channel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)
