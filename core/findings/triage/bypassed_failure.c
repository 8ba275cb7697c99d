/* Takes in failures that came about while checks were forced. Such a failure counts as any other if
 * its input, once repaired, fails with nothing forced. Else it is kept with the fewest checks that
 * it needs, and so is never open. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/engine/checksum_repair.h"
#include "core/findings/record/group.h"
#include "core/program/blocks.h"

/* The checksums of a hang come before it, so a repair need not wait for the timeout. */
#define HANG_CUT_US 50000

/* NULL if nothing was mended. */
static ArgValues *repair(const ReplaySetup *setup, const GArray *bypasses, const ArgValues *values,
                         Outcome outcome)
{
    g_autoptr(Runner) runner =
        runner_new(setup->point, setup->call, ENGINE_AUTO, setup->task, NULL);
    if (!runner)
        return NULL;
    if (outcome == OUTCOME_HUNG)
        runner_set_slow_limit(runner, HANG_CUT_US);
    return checksum_repair(runner, bypasses, values, REPAIR_THOROUGH);
}

/* NULL unless it fails. */
static ReplayRun *fail_with(const ReplaySetup *setup, GArray *bypasses, const ArgValues *values)
{
    g_autoptr(ReplaySetup) forced = replay_setup_with_bypasses(setup, bypasses);
    g_autoptr(ReplayRun) run = values ? replay_setup_run(forced, values, NULL) : NULL;
    return run && run->report ? g_steal_pointer(&run) : NULL;
}

static bool fails_alike(const ReplaySetup *setup, GArray *bypasses, const ArgValues *values,
                        const ReplayRun *failure)
{
    g_autoptr(ReplayRun) run = fail_with(setup, bypasses, values);
    return run && group_same_crash(failure->report, run->report, replay_setup_program(setup));
}

static GArray *list_reached(const Program *program, const GArray *bypasses,
                            const ReplayRun *failure)
{
    GArray *reached = bypasses_new();
    for (unsigned i = 0; i < bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(bypasses, Bypass, i);
        const GArray *blocks = failure->result->blocks;
        /* A process that was killed has logged no blocks. */
        bool is_reached = blocks->len == 0 ||
                          blocks_contain(blocks, program_check(program, bypass->check)->block);
        if (is_reached && bypass->action != CHECK_WATCH)
            g_array_append_val(reached, *bypass);
    }
    return reached;
}

static GArray *list_needed(const ReplaySetup *setup, const GArray *bypasses,
                           const ArgValues *values, const ReplayRun *failure)
{
    if (fails_alike(setup, NULL, values, failure))
        return bypasses_new();
    GArray *needed = list_reached(replay_setup_program(setup), bypasses, failure);
    for (unsigned i = needed->len; i-- > 0 && needed->len > 1;) {
        g_autoptr(GArray) fewer = bypasses_without(needed, g_array_index(needed, Bypass, i).check);
        if (fails_alike(setup, fewer, values, failure))
            g_array_remove_index(needed, i);
    }
    return needed;
}

bool triage_take_bypassed(Store *store, const ReplaySetup *setup, GArray *bypasses,
                          const ArgValues *values, Outcome outcome, TriageResult *result,
                          GError **error)
{
    *result = (TriageResult){0};
    g_autoptr(ArgValues) repaired = repair(setup, bypasses, values, outcome);
    g_autoptr(ReplayRun) failure = fail_with(setup, bypasses, repaired);
    if (failure)
        values = repaired;
    else
        failure = fail_with(setup, bypasses, values);
    if (!failure)
        return !task_cancelled(setup->task, error);
    g_autoptr(GArray) needed = list_needed(setup, bypasses, values, failure);
    g_autoptr(ReplaySetup) least = replay_setup_with_bypasses(setup, needed->len ? needed : NULL);
    return triage_take_in_setup(store, least, values, outcome, result, error);
}
