#include "core/findings/replay/failing_allocation.h"

#include "core/engine/runner.h"
#include "core/findings/record/group.h"

/* A leak shows only in a fresh host, and some hosts cannot be frozen. */
#define FRESH_HOSTS_MAX 200

typedef struct {
    const ReplaySetup *setup;
    const Report *known;
    Runner *runner;         /* NULL if only fresh hosts can tell */
    GHashTable *signatures; /* the runner's, of other crashes */
    unsigned fresh_hosts;
} Search;

/* A host may give the library an allocator. That has returned by the time of the crash. */
static bool is_for_library(const Report *report)
{
    for (guint i = 0; i < report->failed.stack->len; i++) {
        const Frame *frame = report->failed.stack->pdata[i];
        if (frame->owner == FRAME_LIBRARY)
            return true;
        if (frame->owner == FRAME_HOST && frames_have_function(report->stack, frame->function))
            return false;
    }
    return false;
}

bool failing_allocation_excuses(const Report *report)
{
    if (!report->failed.number)
        return false;
    const Frame *place = report_place(report);
    return !is_for_library(report) || g_str_equal(report->kind, "ABRT") ||
           (place && place->owner == FRAME_HOST);
}

static bool may_be_same_crash(Search *search, const ArgValues *values)
{
    if (!search->runner)
        return true;
    g_autoptr(ExecResult) result = runner_run(search->runner, values, NULL);
    return result && outcome_is_failure(result->outcome) &&
           g_hash_table_add(search->signatures,
                            g_memdup2(&result->signature, sizeof result->signature));
}

static ReplayRun *try_number(Search *search, const ArgValues *values, unsigned number)
{
    g_autoptr(ArgValues) moved = arg_values_with_failing_allocation(values, number);
    if (!may_be_same_crash(search, moved))
        return NULL;
    search->fresh_hosts++;
    g_autoptr(ReplayRun) run = replay_setup_run(search->setup, moved, NULL);
    if (!run || !run->report ||
        !group_same_crash(search->known, run->report, replay_setup_program(search->setup)))
        return NULL;
    return g_steal_pointer(&run);
}

static unsigned count_allocations(const ReplaySetup *setup, const ArgValues *values)
{
    g_autoptr(ArgValues) sound = arg_values_with_failing_allocation(values, 0);
    g_autoptr(ExecResult) result = shadow_run(setup->point, setup->call, sound, setup->task, NULL);
    return result ? result->allocations->len : 0;
}

ReplayRun *failing_allocation_search(const ReplaySetup *setup, const ArgValues *values,
                                     const Report *known)
{
    unsigned start = args_failing_allocation(values);
    unsigned count = start ? count_allocations(setup, values) : 0;
    if (count == 0)
        return NULL;
    g_autoptr(Runner) runner = NULL;
    if (known->class != CRASH_LEAK && !setup->call->threaded)
        runner = runner_new(setup->point, setup->call, ENGINE_AUTO, setup->task, NULL);
    g_autoptr(GHashTable) signatures =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Search search = {setup, known, runner, signatures, 0};
    ReplayRun *found = NULL;
    for (unsigned distance = 1; distance <= MAX(start, count) && !found; distance++) {
        if (search.fresh_hosts >= FRESH_HOSTS_MAX || task_cancelled(setup->task, NULL))
            break;
        if (distance < start && start - distance <= count)
            found = try_number(&search, values, start - distance);
        if (!found && start + distance <= count)
            found = try_number(&search, values, start + distance);
    }
    return found;
}
