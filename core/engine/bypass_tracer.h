/* Traces a worker's inputs while checks are bypassed. It repairs what the fuzzer has found, tells
 * what an input covers by itself from what it covers only by force, and looks for further
 * checksums. Searching and thorough repairs each get a small share of the time. */
#pragma once

#include "core/engine/runner.h"
#include "core/engine/shared_bypasses.h"

typedef struct BypassTracer BypassTracer;

/* It borrows both. With a NULL `shared` it only runs inputs. */
BypassTracer *bypass_tracer_new(Runner *runner, SharedBypasses *shared);
void bypass_tracer_free(BypassTracer *tracer);

typedef enum {
    TRACE_UNFORCED, /* the fuzzer has run it with nothing forced */
    TRACE_AS_IT_IS,
    TRACE_REPAIRED,
} TraceMode;

typedef struct {
    ArgValues *values; /* that were run */
    bool is_repaired;

    /* With nothing forced. If there are opened blocks, its counts also stand for the forced
     * execution's, under numbers that no other has. */
    ExecResult *plain;

    ExecResult *forced;  /* NULL unless forcing may have made a difference */
    OpenedBlocks opened; /* none if other inputs have run them all by themselves */
} BypassTrace;

/* An error means that the host cannot be run any more. */
bool bypass_tracer_run(BypassTracer *tracer, const ArgValues *values, TraceMode mode,
                       BypassTrace *trace, GError **error);
void bypass_trace_clear(BypassTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BypassTracer, bypass_tracer_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BypassTrace, bypass_trace_clear)
