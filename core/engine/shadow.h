/* Single shadow executions, each in a fresh host: the way to confirm, replay and debug. All
 * functions block, and any thread may call them. */
#pragma once

#include "core/host/recording.h"
#include "plugins/wire/request.h"

typedef struct {
    Outcome outcome;
    bool after_return;  /* it ended after the point had returned */
    uint64_t signature; /* of a crash: equal for one kind and place, within one frozen host */
    uint64_t nanoseconds;
    HostState host;
    char inexact_call[REQUEST_CALL_NAME_MAX]; /* see ExecStatus */
    GArray *blocks;                           /* covered: sorted uint32_t */
    GArray *counts; /* uint32_t: a hash of each counter with its range; only from a frozen host */
    GArray *indirect_calls; /* of IndirectCall; a runner gives each only once */
    GArray *observations;   /* of Observation, at the point's observed sites */
    GArray *allocations;    /* with `faults`: uint32_t for each in turn, equal for equal stacks */
    GArray *comparisons;    /* of CheckComparison: those that orders have asked for */

    /* What a fresh host wrote to standard error from the point on; NULL from a runner. Frames are
     * not symbolised: "    #0 0x4f3a  (/path/module+0x4f3a)". The runtime reports what no
     * sanitizer does in the same form, under "==1==ERROR: vivo: KIND", KIND being a signal's name
     * (SEGV, ABRT, ...), stack-overflow, timeout or out-of-memory. */
    char *report;
} ExecResult;

/* Runs the host to `call`, passes `values` (see args_adapt; constraints are not enforced) and
 * follows the execution to the point's `until`. An error means that the call was not reached. */
ExecResult *shadow_run(const Point *point, const HostCall *call, const ArgValues *values,
                       Task *task, GError **error);

/* Which heap an execution allocates from. The arena is that of frozen hosts. It has wider gaps
 * between blocks, and so shows some overflows that the sanitizer's own allocator hides. */
typedef enum {
    HEAP_SANITIZER,
    HEAP_ARENA
} Heap;

/* As shadow_run, which takes HEAP_SANITIZER. Leaks are not seen in the arena. */
ExecResult *shadow_run_on_heap(const Point *point, const HostCall *call, const ArgValues *values,
                               Heap heap, Task *task, GError **error);

/* As shadow_run, with these CheckOrder in place of the point's bypasses. */
ExecResult *shadow_run_checked(const Point *point, const HostCall *call, const ArgValues *values,
                               const GArray *orders, Task *task, GError **error);

/* Called with a process that waits at the point, arguments in place, until a debugger attaches;
 * it then stops with SIGTRAP. The sandbox needs SIGSYS to be passed silently. */
typedef bool (*ShadowDebugger)(int pid, void *data, GError **error);
bool shadow_debug(const Point *point, const HostCall *call, const ArgValues *values, Heap heap,
                  ShadowDebugger debugger, void *data, Task *task, GError **error);

void exec_result_free(ExecResult *result);

/* For the engines. The first takes `blocks`. The second waits for a word from an execution, or for
 * its end; `came` is false if that took far longer than the runtime allows. */
ExecResult *exec_result_new(const ExecStatus *status, GArray *blocks);
bool shadow_await(const Point *point, int fd, bool *came, Task *task, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExecResult, exec_result_free)
