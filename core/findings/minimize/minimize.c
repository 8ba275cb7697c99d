#include "core/findings/minimize/minimize.h"

#include "core/base/error.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/replay/scalar.h"
#include "core/findings/replay/shrink.h"
#include "core/findings/triage/internal.h"

#define SECONDS 60
#define MAX_ROUNDS 8

/* A length that only follows its buffer is no change of its own. */
static bool is_changed(const ReplaySetup *setup, const ArgValues *values, const ArgValue *scalar)
{
    if (value_is_among(scalar, replay_setup_host_values(setup)))
        return false;
    g_autoptr(ArgValues) taken =
        arg_values_take(values, replay_setup_host_values(setup), scalar->name);
    g_autoptr(ArgValues) restored = replay_setup_conform(setup, taken);
    return !restored || !arg_values_equal(restored, values);
}

static void measure(const ReplaySetup *setup, const ArgValues *values, size_t *bytes,
                    unsigned *changed)
{
    *bytes = 0;
    *changed = 0;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (!value.fuzzed || value.kind == ARG_END)
            continue;
        if (value.kind != ARG_SCALAR)
            *bytes += value.size;
        else if (is_changed(setup, values, &value))
            *changed += 1;
    }
}

static ArgValues *shrink_all(CrashTester *tester, const ArgValues *crashing)
{
    ArgValues *values = arg_values_copy(crashing);
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        bool changed = shrink_buffers(tester, &values);
        changed |= shrink_scalars(tester, &values);
        if (!changed)
            break;
    }
    if (shrink_elements(tester, &values))
        shrink_buffers(tester, &values);
    return values;
}

/* A frozen host tells crashes apart less finely than a report does. If it has led astray, the
 * work is done again with fresh hosts alone. */
static ReplayRun *shrink_and_confirm(CrashTester *tester, const ArgValues *crashing,
                                     ArgValues **values)
{
    *values = shrink_all(tester, crashing);
    ReplayRun *trial = crash_tester_confirm(tester, *values);
    if (trial)
        return trial;
    crash_tester_use_fresh_hosts(tester, SECONDS);
    g_free(*values);
    *values = shrink_all(tester, crashing);
    return crash_tester_confirm(tester, *values);
}

bool minimize_finding(Store *store, const Finding *finding, Target *target, const Config *config,
                      MinimizeResult *result, Task *task, GError **error)
{
    const FindingInput *best = finding_best_input(finding);
    g_autoptr(Rules) rules = best->excluded_by ? NULL : rules_of_config(config, best->point);
    g_autoptr(ArgValues) crashing = NULL;
    g_autoptr(ReplaySetup) setup =
        replay_setup_of_crash(best, rules, target, config, &crashing, task, error);
    if (!setup)
        return false;

    task_report(task, TASK_STEP, "minimising %s", finding->id);
    g_autoptr(CrashTester) tester =
        crash_tester_new(setup, setup->crash, crashing, MATCH_SAME_PLACE, SECONDS);
    g_autoptr(ArgValues) values = NULL;
    g_autoptr(ReplayRun) trial = shrink_and_confirm(tester, crashing, &values);
    if (task_cancelled(task, error))
        return false;
    if (!trial)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "finding %s does not crash steadily enough to be minimised; its input "
                         "was left as it is",
                         finding->id);

    measure(setup, crashing, &result->bytes_before, &result->changed_before);
    measure(setup, values, &result->bytes_after, &result->changed_after);
    result->executions = crash_tester_executions(tester);
    g_autoptr(FindingInput) input = replay_setup_input(setup, values, trial);
    input->minimized = true;
    if (!input->excluded_by && !config_find_point(config, input->point))
        input->excluded_by = g_strdup(best->excluded_by);
    replay_setup_confirm(setup, input);
    if (task_cancelled(task, error) || !finding_add_input(store, finding->id, input, error))
        return false;
    return classify_point(store, input->point, target, config, task, error);
}
