#include "core/engine/bypass_tracer.h"

#include "core/args/lang/values.h"
#include "core/engine/checksum_repair.h"
#include "core/engine/checksum_search.h"
#include "core/engine/engine_ops.h"
#include "core/program/blocks.h"

#define SHARE_OF_TIME 0.05
#define CREDIT_US_MAX 1000000

#define OPENED_BLOCK_SALT 0x5bd1e995U
#define FORCED_COUNT_SALT 0x9e3779b9U

/* Time that may be spent on one kind of work. */
typedef struct {
    int64_t left_us;
    int64_t earned_at;
} Credit;

struct BypassTracer {
    Runner *runner;
    SharedBypasses *shared;
    bool *is_run_unforced; /* by block */
    Credit searching;
    Credit repairing;
};

BypassTracer *bypass_tracer_new(Runner *runner, SharedBypasses *shared)
{
    Credit full = {CREDIT_US_MAX, g_get_monotonic_time()};
    BypassTracer *tracer = g_new(BypassTracer, 1);
    *tracer = (BypassTracer){runner, shared, g_new0(bool, program_n_blocks(runner_program(runner))),
                             full, full};
    return tracer;
}

void bypass_tracer_free(BypassTracer *tracer)
{
    if (!tracer)
        return;
    g_free(tracer->is_run_unforced);
    g_free(tracer);
}

void bypass_trace_clear(BypassTrace *trace)
{
    g_clear_pointer(&trace->values, g_free);
    g_clear_pointer(&trace->plain, exec_result_free);
    g_clear_pointer(&trace->forced, exec_result_free);
    opened_blocks_clear(&trace->opened);
}

static bool credit_is_left(Credit *credit)
{
    int64_t now = g_get_monotonic_time();
    credit->left_us += (int64_t)((double)(now - credit->earned_at) * SHARE_OF_TIME);
    credit->left_us = MIN(credit->left_us, CREDIT_US_MAX);
    credit->earned_at = now;
    return credit->left_us > 0;
}

/* For the time since credit_is_left. */
static void credit_charge(Credit *credit)
{
    credit->left_us -= g_get_monotonic_time() - credit->earned_at;
}

static bool fails_in(const ExecResult *result, uint32_t check)
{
    for (unsigned i = 0; i < result->comparisons->len; i++) {
        const CheckComparison *comparison = &g_array_index(result->comparisons, CheckComparison, i);
        if (comparison->check == check && !comparison->is_equal)
            return true;
    }
    return false;
}

/* The checks at which a forced execution may have left its own way. */
static GArray *list_forced(const Program *program, const GArray *bypasses, const ExecResult *result)
{
    GArray *checks = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(bypasses, Bypass, i);
        const Check *check = program_check(program, bypass->check);
        if (bypass->action == CHECK_WATCH)
            continue;
        if (check->kind == CHECK_BRANCH ? blocks_contain(result->blocks, check->block)
                                        : fails_in(result, check->index))
            g_array_append_val(checks, check->index);
    }
    return checks;
}

/* A runner gives each of them only once. */
static void move_indirect_calls(ExecResult *to, ExecResult *from)
{
    g_array_append_vals(to->indirect_calls, from->indirect_calls->data, from->indirect_calls->len);
    g_array_set_size(from->indirect_calls, 0);
}

static void count_repair(const BypassTracer *tracer, const GArray *bypasses,
                         const ExecResult *before, const ExecResult *after)
{
    for (unsigned i = 0; i < bypasses->len; i++) {
        uint32_t check = g_array_index(bypasses, Bypass, i).check;
        if (!bypasses_force(bypasses, check) || !fails_in(before, check))
            continue;
        bool still_fails = fails_in(after, check);
        shared_bypasses_count(
            tracer->shared, tracer->runner->point->name, check,
            (ChecksumCounts){.repaired = !still_fails, .unrepaired = still_fails});
    }
}

/* Replaces the trace's values and its forced result. */
static bool repair(BypassTracer *tracer, const GArray *bypasses, CheckedRun forcing,
                   BypassTrace *trace, GError **error)
{
    RepairEffort effort = credit_is_left(&tracer->repairing) ? REPAIR_THOROUGH : REPAIR_QUICK;
    ArgValues *repaired = checksum_repair(tracer->runner, bypasses, trace->values, effort);
    if (effort == REPAIR_THOROUGH)
        credit_charge(&tracer->repairing);
    if (!repaired) {
        count_repair(tracer, bypasses, trace->forced, trace->forced);
        return true;
    }
    g_free(trace->values);
    trace->values = repaired;
    trace->is_repaired = true;
    g_autoptr(ExecResult) before = trace->forced;
    trace->forced = runner_run_checked(tracer->runner, repaired, forcing, error);
    if (!trace->forced)
        return false;
    move_indirect_calls(trace->forced, before);
    count_repair(tracer, bypasses, before, trace->forced);
    return true;
}

static bool run_forced(BypassTracer *tracer, const GArray *bypasses, TraceMode mode,
                       BypassTrace *trace, GError **error)
{
    const Program *program = runner_program(tracer->runner);
    g_autoptr(GArray) orders = bypasses_orders(program, bypasses, REPAIR_LOG_LIMIT);
    CheckedRun forcing = {.orders = orders};
    trace->forced = runner_run_checked(tracer->runner, trace->values, forcing, error);
    if (!trace->forced)
        return false;
    if (mode == TRACE_REPAIRED && checksum_repair_is_needed(bypasses, trace->forced->comparisons) &&
        !repair(tracer, bypasses, forcing, trace, error))
        return false;
    if (!(trace->forced->signature & CHECK_SIGNATURE_BIT))
        trace->plain = g_steal_pointer(&trace->forced);
    return true;
}

/* Were they the same, a short input that needs force would displace those that need none. */
static void add_as_own_features(GArray *counts, const GArray *features, uint32_t salt)
{
    for (unsigned i = 0; i < features->len; i++) {
        uint32_t feature = g_array_index(features, uint32_t, i) ^ salt;
        g_array_append_val(counts, feature);
    }
}

static void note_opened(const BypassTracer *tracer, const GArray *bypasses, BypassTrace *trace)
{
    g_autoptr(GArray) blocks = blocks_without(trace->forced->blocks, trace->plain->blocks);
    bool has_own = false;
    for (unsigned i = 0; i < blocks->len; i++)
        has_own |= !tracer->is_run_unforced[g_array_index(blocks, uint32_t, i)];
    if (!has_own)
        return;
    add_as_own_features(trace->plain->counts, blocks, OPENED_BLOCK_SALT);
    add_as_own_features(trace->plain->counts, trace->forced->counts, FORCED_COUNT_SALT);
    trace->plain->nanoseconds = MAX(trace->plain->nanoseconds, trace->forced->nanoseconds);
    trace->opened.blocks = g_steal_pointer(&blocks);
    trace->opened.checks = list_forced(runner_program(tracer->runner), bypasses, trace->forced);
}

static bool run_both_ways(BypassTracer *tracer, TraceMode mode, BypassTrace *trace, GError **error)
{
    g_autoptr(GArray) bypasses = tracer->shared ? shared_bypasses_get(tracer->shared) : NULL;
    if (mode != TRACE_UNFORCED && bypasses_force_any(bypasses) &&
        !run_forced(tracer, bypasses, mode, trace, error))
        return false;
    if (!trace->plain)
        trace->plain = runner_run(tracer->runner, trace->values, error);
    if (!trace->plain)
        return false;
    for (unsigned i = 0; trace->plain->outcome < OUTCOME_SKIPPED && i < trace->plain->blocks->len;
         i++)
        tracer->is_run_unforced[g_array_index(trace->plain->blocks, uint32_t, i)] = true;
    if (trace->forced)
        move_indirect_calls(trace->plain, trace->forced);
    if (trace->forced && trace->forced->outcome < OUTCOME_SKIPPED)
        note_opened(tracer, bypasses, trace);
    return true;
}

/* Each checksum that is found may have hidden another. */
static void search(BypassTracer *tracer, const BypassTrace *trace)
{
    const ExecResult *result = trace->forced ? trace->forced : trace->plain;
    if (result->outcome >= OUTCOME_SKIPPED || !credit_is_left(&tracer->searching))
        return;
    for (bool is_first = true;; is_first = false) {
        g_autoptr(GArray) bypasses = shared_bypasses_get(tracer->shared);
        g_autoptr(GArray) candidates =
            checksum_search_candidates(runner_program(tracer->runner), result->blocks, bypasses);
        if (is_first && !shared_bypasses_note_visit(tracer->shared, candidates))
            return;
        g_autoptr(GArray) found =
            checksum_search(tracer->runner, bypasses, trace->values, candidates);
        for (unsigned i = 0; i < found->len; i++)
            shared_bypasses_add_checksum(tracer->shared, tracer->runner->point->name,
                                         g_array_index(found, Checksum, i));
        if (found->len == 0)
            break;
    }
    credit_charge(&tracer->searching);
}

bool bypass_tracer_run(BypassTracer *tracer, const ArgValues *values, TraceMode mode,
                       BypassTrace *trace, GError **error)
{
    *trace = (BypassTrace){.values = arg_values_copy(values)};
    if (!run_both_ways(tracer, mode, trace, error))
        return false;
    if (tracer->shared)
        search(tracer, trace);
    return true;
}
