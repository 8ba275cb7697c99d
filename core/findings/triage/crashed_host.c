/* Takes in the crash of a host that nothing was done to. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/spec.h"

/* A whole test runs, where a point's time limit is meant for one call. */
#define TIMEOUT_MIN_US ((uint64_t)10 * G_USEC_PER_SEC)

static Point *point_at_main(Target *target, const Config *config, const Rules *rules,
                            uint32_t entry, GError **error)
{
    const Program *program = target_program(target);
    const Function *function = program_function(program, entry);
    const Signature *signature = point_signature(program, function, error);
    g_autoptr(ArgSpec) spec = signature ? rules_compile(rules, signature, error) : NULL;
    if (!spec)
        return NULL;
    Point *point = point_new_from_spec(target, config, function->display_name, entry, spec,
                                       POINT_UNTIL_RETURN, 0);
    point->timeout_us = MAX(point->timeout_us, TIMEOUT_MIN_US);
    return point;
}

bool triage_take_crashed_host(Store *store, const Config *config, Target *target,
                              const CrashedProcess *crashed, TriageResult *result, Task *task,
                              GError **error)
{
    *result = (TriageResult){0};
    g_autoptr(Rules) rules =
        rules_new(FINDING_FUZZES_NOTHING, NULL, (ConfigUntil){.kind = CONFIG_UNTIL_RETURN});
    g_autoptr(Point) point = point_at_main(target, config, rules, crashed->main, error);
    const char *host = survey_host(target_survey(target), crashed->host)->name;
    g_autoptr(Recording) recording = point ? recording_new(point, host, task, error) : NULL;
    if (!recording)
        return false;
    /* A command may start its program several times. */
    for (guint i = 0; i < recording->calls->len; i++) {
        g_autoptr(ReplaySetup) setup =
            replay_setup_at(point, rules, recording->calls->pdata[i], config, task);
        const ArgValues *values = replay_setup_host_values(setup);
        g_autoptr(ReplayRun) run = replay_setup_run(setup, values, error);
        if (!run)
            return false;
        if (run->result->outcome == OUTCOME_CRASHED && !run->result->inexact_call[0])
            return triage_take_in_setup(store, setup, values, OUTCOME_CRASHED, result, error);
    }
    return true;
}
