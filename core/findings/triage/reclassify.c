/* Keeps findings' states true to the constraints. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/values.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/group.h"

#define MAX_CONFORMED_INPUTS 2

bool announce_change(Store *store, const char *id, FindingState before, Task *task, GError **error)
{
    g_autoptr(Finding) finding = finding_load(store, id, error);
    if (!finding || finding->state == before)
        return finding != NULL;
    g_autofree char *title = finding_title(finding);
    if (finding->state == FINDING_OPEN)
        task_report(task, TASK_NOTE, "finding %s is open again: %s", id, title);
    else if (finding->excluded_by)
        task_report(task, TASK_NOTE, "finding %s is excluded by %s: %s", id, finding->excluded_by,
                    title);
    else
        task_report(task, TASK_NOTE, "finding %s is %s: %s", id, finding_state_name(finding->state),
                    title);
    return true;
}

static bool warn_of_broken_proof(Store *store, const Finding *before, Task *task, GError **error)
{
    if (!before->proven)
        return true;
    g_autoptr(Finding) finding = finding_load(store, before->id, error);
    const FindingInput *proving = finding ? finding_proving_input(finding) : NULL;
    if (proving && proving->excluded_by && !finding_proving_input(before)->excluded_by)
        task_report(task, TASK_WARNING,
                    "finding %s is proven, so no constraint excludes it: a real file breaks `%s`, "
                    "which only keeps the fuzzer away from the bug",
                    finding->id, proving->excluded_by);
    return finding != NULL;
}

static bool check_inputs(Store *store, const Finding *finding, const char *point,
                         const ConstraintChecker *checker, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = true;
    for (guint i = 0; ok && i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (!g_str_equal(input->point, point))
            continue;
        g_autofree char *broken = constraint_check_input(checker, input);
        ok = finding_input_set_excluded(store, input->row, broken, rules_hash(checker->rules),
                                        error);
    }
    return store_end(store, ok && finding_update_state(store, finding->id, error), error);
}

/* An input that breaks a constraint may still crash once it is brought within it: a long buffer
 * that is cut, say. Such a finding must not be excluded. */
static FindingInput *crash_within_constraints(const FindingInput *input, Point *point,
                                              const ConstraintChecker *checker,
                                              const Config *config, Task *task)
{
    if (input->gone || !input->reproduced || !g_str_equal(input->point, point->name))
        return NULL;
    g_autoptr(GPtrArray) calls = recording_calls_like(checker->recording, input->call, input->host);
    g_autoptr(ReplaySetup) setup =
        replay_setup_at(point, checker->rules, calls->pdata[0], config, task);
    g_autoptr(ArgValues) values = replay_setup_conform(setup, finding_input_values(input));
    g_autoptr(ReplayRun) run = values ? replay_setup_run(setup, values, NULL) : NULL;
    if (!run || !run->report || !group_same_bug(input->report, run->report))
        return NULL;
    FindingInput *conforming = replay_setup_input(setup, values, run);
    replay_setup_confirm(setup, conforming);
    return conforming;
}

static bool add_input_within_constraints(Store *store, const Finding *finding, Point *point,
                                         const ConstraintChecker *checker, const Config *config,
                                         Task *task, GError **error)
{
    if (finding->state > FINDING_FLAKY || !checker->recording ||
        constraint_check_finding_stays(checker, point->name, finding))
        return true;
    for (guint i = 0; i < MIN(finding->inputs->len, MAX_CONFORMED_INPUTS); i++) {
        g_autoptr(FindingInput) conforming =
            crash_within_constraints(finding->inputs->pdata[i], point, checker, config, task);
        if (task_cancelled(task, error))
            return false;
        if (conforming)
            return finding_add_input(store, finding->id, conforming, error);
    }
    return true;
}

bool triage_reclassify(Store *store, const Config *config, Point *point, Task *task, GError **error)
{
    g_autoptr(Rules) rules = rules_of_config(config, point->name);
    if (!rules)
        return true;
    g_auto(GStrv) ids = findings_of_other_rules(store, point->name, rules_hash(rules), error);
    if (!ids || !*ids)
        return ids != NULL;

    const Program *program = target_program(point->target);
    g_autoptr(Recording) recording = recording_new(point, NULL, task, NULL);
    ConstraintChecker checker = {
        rules, program_signature(program, program_function(program, point->function)), point->spec,
        recording};
    for (char **id = ids; *id; id++) {
        if (task_cancelled(task, error))
            return false;
        g_autoptr(Finding) finding = finding_load(store, *id, error);
        if (!finding ||
            !add_input_within_constraints(store, finding, point, &checker, config, task, error) ||
            !check_inputs(store, finding, point->name, &checker, error) ||
            !announce_change(store, *id, finding->state, task, error) ||
            !warn_of_broken_proof(store, finding, task, error))
            return false;
    }
    return true;
}

bool classify_point(Store *store, const char *name, Target *target, const Config *config,
                    Task *task, GError **error)
{
    if (!config_find_point(config, name))
        return true;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Point) point = point_new(target, config, name, &failure);
    if (point)
        return triage_reclassify(store, config, point, task, error);
    task_report(task, TASK_WARNING, "the findings of %s keep their states: %s", name,
                failure->message);
    return true;
}

bool triage_refresh(Store *store, const Project *project, const Config *config, Task *task,
                    GError **error)
{
    g_autoptr(Target) target = NULL;
    for (size_t i = 0; i < config_point_count(config); i++) {
        const char *name = config_point(config, i)->name;
        g_autoptr(Rules) rules = rules_of_config(config, name);
        g_auto(GStrv) ids = findings_of_other_rules(store, name, rules_hash(rules), error);
        if (!ids)
            return false;
        if (*ids && !target)
            target = target_open_built(project, config, NULL);
        if (*ids && target && !classify_point(store, name, target, config, task, error))
            return false;
    }
    return true;
}
