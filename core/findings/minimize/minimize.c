#include "core/findings/minimize/minimize.h"

#include "core/base/error.h"
#include "core/findings/minimize/past_checksums.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/paths.h"
#include "core/findings/replay/rules.h"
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
static ReplayRun *shrink_and_confirm(CrashTester *tester, const ArgValues *crashing, double seconds,
                                     ArgValues **values)
{
    *values = shrink_all(tester, crashing);
    ReplayRun *run = crash_tester_confirm(tester, *values);
    if (run)
        return run;
    crash_tester_use_fresh_hosts(tester, seconds);
    g_free(*values);
    *values = shrink_all(tester, crashing);
    return crash_tester_confirm(tester, *values);
}

/* NULL if there are no checksums, or what is left cannot be repaired. */
static ArgValues *shrink_past_checksums(Store *store, CrashTester *tester,
                                        const ArgValues *crashing, double seconds,
                                        unsigned *executions)
{
    const ReplaySetup *setup = crash_tester_setup(tester);
    g_autoptr(GArray) bypasses = past_checksums_list(store, setup, crashing);
    if (!bypasses)
        return NULL;
    g_autoptr(ReplaySetup) forced = replay_setup_with_bypasses(setup, bypasses);
    g_autoptr(CrashTester) forced_tester =
        crash_tester_new(forced, setup->crash, crashing, MATCH_SAME_PLACE, seconds / 2);
    g_autoptr(ArgValues) small = shrink_all(forced_tester, crashing);
    *executions = crash_tester_executions(forced_tester);
    g_autoptr(ArgValues) repaired = past_checksums_repair(setup, bypasses, small);
    g_autoptr(ReplayRun) run = crash_tester_confirm(tester, repaired);
    return run ? g_steal_pointer(&repaired) : NULL;
}

/* The input that the best one was made from, or else that itself. */
static const FindingInput *find_original(const Finding *finding)
{
    const FindingInput *best = finding_best_input(finding);
    for (guint i = 1; best->minimized && i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->row < best->row && g_str_equal(input->point, best->point) &&
            g_str_equal(input->call, best->call) && inputs_share_path(input, best))
            return input;
    }
    return best;
}

/* The smaller input, which is not stored yet. */
static FindingInput *shrink_finding(Store *store, const Finding *finding, Target *target,
                                    const Config *config, double seconds, MinimizeResult *result,
                                    Task *task, GError **error)
{
    const FindingInput *best = finding_best_input(finding);
    g_autoptr(Rules) rules = best->excluded_by ? NULL : rules_of_config(config, best->point);
    g_autoptr(ArgValues) crashing = NULL;
    g_autoptr(ReplaySetup) setup =
        replay_setup_of_crash(best, rules, target, config, &crashing, task, error);
    if (!setup)
        return NULL;

    task_report(task, TASK_STEP, "minimising %s", finding->id);
    g_autoptr(CrashTester) tester =
        crash_tester_new(setup, setup->crash, crashing, MATCH_SAME_PLACE, seconds);
    unsigned forced_executions = 0;
    g_autoptr(ArgValues) smaller =
        shrink_past_checksums(store, tester, crashing, seconds, &forced_executions);
    g_autoptr(ArgValues) values = NULL;
    g_autoptr(ReplayRun) run =
        shrink_and_confirm(tester, smaller ? smaller : crashing, seconds, &values);
    if (task_cancelled(task, error))
        return NULL;
    if (!run) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "finding %s does not crash steadily enough to be minimised; its input was left "
                  "as it is",
                  finding->id);
        return NULL;
    }

    g_autoptr(ArgValues) original =
        replay_setup_adapt(setup, finding_input_values(find_original(finding)));
    measure(setup, original, &result->bytes_before, &result->changed_before);
    measure(setup, values, &result->bytes_after, &result->changed_after);
    result->executions = forced_executions + crash_tester_executions(tester);
    g_autoptr(FindingInput) input = replay_setup_input(setup, values, run);
    input->minimized = true;
    if (!input->excluded_by && !config_find_point(config, input->point))
        input->excluded_by = g_strdup(best->excluded_by);
    replay_setup_confirm(setup, input);
    return task_cancelled(task, error) ? NULL : g_steal_pointer(&input);
}

/* It replaces an equal input, whose proof is not to be lost. */
static bool keep_input(Store *store, const char *id, FindingInput *input, GError **error)
{
    if (!store_begin(store, error))
        return false;
    g_autoptr(Finding) finding = finding_load(store, id, error);
    const FindingInput *proving = finding ? finding_proving_input(finding) : NULL;
    if (proving && inputs_are_equal(proving, input)) {
        input->proof = proving->proof;
        input->proof.text = g_strdup(proving->proof.text);
    }
    return store_end(store, finding && finding_add_input(store, id, input, error), error);
}

bool minimize_finding(Store *store, const Finding *finding, Target *target, const Config *config,
                      MinimizeResult *result, Task *task, GError **error)
{
    g_autoptr(FindingInput) input =
        shrink_finding(store, finding, target, config, SECONDS, result, task, error);
    return input && keep_input(store, finding->id, input, error) &&
           classify_point(store, input->point, target, config, task, error);
}

static bool needs_minimizing(const Finding *finding)
{
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->minimized && !input->gone && !input->excluded_by)
            return false;
    }
    return finding->state == FINDING_OPEN;
}

static uint64_t hash_rules_of(const Config *config, const char *point)
{
    g_autoptr(Rules) rules = rules_of_config(config, point);
    return rules ? rules_hash(rules) : 0;
}

bool minimize_finding_unless_done(Store *store, const char *id, Target *target, double seconds,
                                  Task *task, GError **error)
{
    const Project *project = workspace_project(target_workspace(target));
    for (;;) {
        g_autoptr(Finding) finding = finding_load(store, id, error);
        if (!finding || !needs_minimizing(finding))
            return finding != NULL;
        g_autoptr(Config) before = project_load_config(project, error);
        if (!before)
            return false;
        MinimizeResult result;
        g_autoptr(FindingInput) input =
            shrink_finding(store, finding, target, before, seconds, &result, task, error);
        g_autoptr(Config) now = input ? project_load_config(project, error) : NULL;
        if (!now)
            return false;
        /* An input that was made under older constraints would reopen what the new ones exclude. */
        if (hash_rules_of(before, input->point) != hash_rules_of(now, input->point))
            continue;
        if (!keep_input(store, id, input, error))
            return false;
        /* For an edit that came just as it was kept. */
        g_autoptr(Config) after = project_load_config(project, error);
        return after && classify_point(store, input->point, target, after, task, error);
    }
}
