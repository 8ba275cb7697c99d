#include "core/findings/minimize.h"

#include "core/base/error.h"
#include "core/findings/intake.h"
#include "core/findings/ledger.h"
#include "core/findings/scalar.h"
#include "core/findings/shrink.h"

#define SECONDS 60
#define MAX_ROUNDS 8

/* A length that only follows its buffer is no change of its own. */
static bool is_changed(const Scene *scene, const ArgValues *values, const ArgValue *scalar)
{
    if (value_is_among(scalar, scene_host_values(scene)))
        return false;
    g_autoptr(ArgValues) taken = arg_values_take(values, scene_host_values(scene), scalar->name);
    g_autoptr(ArgValues) restored = scene_conform(scene, taken);
    return !restored || !arg_values_equal(restored, values);
}

static void measure(const Scene *scene, const ArgValues *values, size_t *bytes, unsigned *changed)
{
    *bytes = 0;
    *changed = 0;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && value.kind == ARG_SCALAR)
            *changed += is_changed(scene, values, &value);
        else if (value.fuzzed && value.kind != ARG_END)
            *bytes += value.size;
    }
}

static ArgValues *shrink_all(Probe *probe, const ArgValues *crashing)
{
    ArgValues *values = arg_values_copy(crashing);
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        bool changed = shrink_buffers(probe, &values);
        changed |= shrink_scalars(probe, &values);
        if (!changed)
            break;
    }
    if (shrink_elements(probe, &values))
        shrink_buffers(probe, &values);
    return values;
}

/* A frozen host tells crashes apart less finely than a report does. If it has led astray, the
 * work is done again with fresh hosts alone. */
static Trial *shrink_and_confirm(Probe *probe, const ArgValues *crashing, ArgValues **values)
{
    *values = shrink_all(probe, crashing);
    Trial *trial = probe_confirm(probe, *values);
    if (trial)
        return trial;
    probe_distrust(probe, SECONDS);
    g_free(*values);
    *values = shrink_all(probe, crashing);
    return probe_confirm(probe, *values);
}

bool minimize_finding(Store *store, const Finding *finding, Target *target, const Config *config,
                      Minimized *result, Task *task, GError **error)
{
    const FindingInput *best = finding_best_input(finding);
    g_autoptr(Rules) rules = best->excluded_by ? NULL : rules_of_config(config, best->point);
    g_autoptr(ArgValues) crashing = NULL;
    g_autoptr(Scene) scene = scene_of_crash(best, rules, target, config, &crashing, task, error);
    if (!scene)
        return false;

    task_report(task, TASK_STEP, "minimising %s", finding->id);
    g_autoptr(Probe) probe = probe_new(scene, scene->crash, crashing, PROBE_SAME_PLACE, SECONDS);
    g_autoptr(ArgValues) values = NULL;
    g_autoptr(Trial) trial = shrink_and_confirm(probe, crashing, &values);
    if (task_cancelled(task, error))
        return false;
    if (!trial)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "finding %s does not crash steadily enough to be minimised; its input "
                         "was left as it is",
                         finding->id);

    measure(scene, crashing, &result->bytes_before, &result->changed_before);
    measure(scene, values, &result->bytes_after, &result->changed_after);
    result->executions = probe_executions(probe);
    g_autoptr(FindingInput) input = scene_input(scene, values, trial);
    input->minimized = true;
    if (!input->excluded_by && !config_find_point(config, input->point))
        input->excluded_by = g_strdup(best->excluded_by);
    scene_confirm(scene, input);
    return !task_cancelled(task, error) && ledger_add(store, finding->id, input, error) &&
           classify_point(store, input->point, target, config, task, error);
}
