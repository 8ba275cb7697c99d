/* Takes in crashes. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/analysis/judge.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/replay/shrink.h"
#include "core/findings/triage/own_failure.h"

#define FIRST_TRIES 5
#define SIMPLIFY_SECONDS 3

/* The input as it first fails in a fresh host. With a crash that never does, it has no report;
 * with a slow or greedy one, or one that only the host gives up on, it is NULL. */
static FindingInput *first_failure(const ReplaySetup *setup, const ArgValues *values,
                                   Outcome outcome)
{
    unsigned tries = outcome == OUTCOME_CRASHED ? FIRST_TRIES : 1;
    FindingInput *input = NULL;
    for (unsigned runs = 1; runs <= tries && !input && !task_cancelled(setup->task, NULL); runs++) {
        g_autoptr(ReplayRun) run = replay_setup_run(setup, values, NULL);
        if (run && run->host_gave_up)
            return NULL;
        bool failed = run && run->report;
        if (failed || (runs == tries && outcome == OUTCOME_CRASHED)) {
            input = replay_setup_input(setup, values, failed ? run : NULL);
            input->runs = runs;
        }
    }
    return input;
}

/* In the setup's shape, and with no failing allocation if they crash without one. */
static ArgValues *adapt_failure(const ReplaySetup *setup, const ArgValues *values)
{
    g_autoptr(ArgValues) adapted = replay_setup_adapt(setup, values);
    if (!args_failing_allocation(adapted))
        return g_steal_pointer(&adapted);
    g_autoptr(ArgValues) sound = arg_values_with_failing_allocation(adapted, 0);
    g_autoptr(ReplayRun) run = replay_setup_run(setup, sound, NULL);
    if (run && run->report)
        return g_steal_pointer(&sound);
    return g_steal_pointer(&adapted);
}

/* The fuzzer changes many values at once. Were the needless changes kept, a constraint on any of
 * them would hide the finding. NULL if there are none. */
static FindingInput *simplify(const ReplaySetup *setup, const FindingInput *input)
{
    const ArgValues *original = finding_input_values(input);
    g_autoptr(CrashTester) tester =
        crash_tester_new(setup, input->report, original, MATCH_SAME_BUG, SIMPLIFY_SECONDS);
    g_autoptr(ArgValues) values = arg_values_copy(original);
    crash_tester_restore(tester, &values, NULL);
    /* A far-flung index crashes by the luck of the layout; the nearest bad one always does. */
    if (input->report->class == CRASH_MEMORY)
        shrink_scalars(tester, &values);
    if (arg_values_equal(values, original))
        return NULL;
    g_autoptr(ReplayRun) run = crash_tester_confirm(tester, values);
    return run ? replay_setup_input(setup, values, run) : NULL;
}

/* Replaces `*input` by the one to keep, with its rate. */
static void simplify_and_confirm(const ReplaySetup *setup, FindingInput **input, bool confirm)
{
    if (!(*input)->reproduced)
        return;
    g_autoptr(FindingInput) simple = NULL;
    if ((*input)->runs == 1 && !(*input)->excluded_by)
        simple = simplify(setup, *input);
    /* An input that does without a refused call says more than a simpler one. */
    if (simple && simple->inexact_call && !(*input)->inexact_call)
        g_clear_pointer(&simple, finding_input_free);
    if (simple && confirm)
        replay_setup_confirm(setup, simple);
    if (simple && simple->reproduced == simple->runs) {
        finding_input_free(*input);
        *input = g_steal_pointer(&simple);
    } else if (confirm) {
        replay_setup_confirm(setup, *input);
    }
}

/* Sets the result's id, and `*finding` if the crash has one already. */
static bool identify(Store *store, const FindingInput *input, TriageResult *result,
                     Finding **finding, GError **error)
{
    bool known;
    g_autofree char *id = finding_identify(store, input->report, input->point, &known, error);
    if (!id)
        return false;
    g_strlcpy(result->id, id, sizeof result->id);
    *finding = NULL;
    if (!known)
        return true;
    *finding = finding_load(store, id, error);
    return *finding != NULL;
}

static bool record(Store *store, const Finding *before, const FindingInput *input,
                   TriageResult *result, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = true;
    if (!before || finding_wants_input(before, input))
        ok = finding_add_input(store, result->id, input, error);
    if (!store_end(store, ok && triage_count(store, result->id, 1, error), error))
        return false;
    g_autoptr(Finding) after = finding_load(store, result->id, error);
    if (!after)
        return false;
    result->state = after->state;
    if (!before || (before->state == FINDING_NEEDS_BYPASS && after->state <= FINDING_FLAKY))
        result->news = TRIAGE_NEW;
    else if (after->state <= FINDING_FLAKY && after->state < before->state)
        result->news = TRIAGE_REOPENED;
    else
        result->news = TRIAGE_KNOWN;
    return true;
}

/* One input that looks like a bug settles it for its point. */
static bool needs_judging(const Finding *finding, const FindingInput *input)
{
    if (!finding)
        return true;
    const FindingInput *best = finding_best_input(finding);
    return finding_wants_input(finding, input) &&
           (best->needs_bypass || best->leaning != LEANING_BUG ||
            !g_str_equal(best->point, input->point));
}

bool triage_take_in_setup(Store *store, const ReplaySetup *setup, const ArgValues *values,
                          Outcome outcome, TriageResult *result, GError **error)
{
    *result = (TriageResult){0};
    g_autoptr(ArgValues) adapted = adapt_failure(setup, values);
    g_autoptr(FindingInput) input = first_failure(setup, adapted, outcome);
    if (!input)
        return !task_cancelled(setup->task, error);
    g_autoptr(Finding) finding = NULL;
    if (!identify(store, input, result, &finding, error))
        return false;
    g_autofree char *explanation = finding ? NULL : own_failure_explain(setup, input);
    if (explanation) {
        *result = (TriageResult){0};
        task_report(setup->task, TASK_WARNING, "%s", explanation);
        return true;
    }

    /* Each run of a hang takes the whole time limit, and one input shows it well enough. */
    bool hang = input->report->class == CRASH_HANG;
    bool open = finding && finding->state == FINDING_OPEN;
    if (!finding || (finding_wants_input(finding, input) && !(open && hang)))
        simplify_and_confirm(setup, &input, !open);
    if (task_cancelled(setup->task, error))
        return false;
    if (hang && input->reproduced < input->runs) {
        *result = (TriageResult){0};
        return true;
    }
    /* The simpler input may belong to a finding although the first did not. */
    if (!finding && !identify(store, input, result, &finding, error))
        return false;
    if (needs_judging(finding, input))
        analysis_judge(setup, input);
    return record(store, finding, input, result, error);
}

bool triage_take(Store *store, const Config *config, Point *point, const HostCall *call,
                 const ArgValues *values, Outcome outcome, TriageResult *result, Task *task,
                 GError **error)
{
    g_autoptr(Rules) rules = rules_of_config(config, point->name);
    if (!rules)
        return error_set(error, VIVO_ERROR_USAGE, "vivo.conf has no point %s", point->name);
    g_autoptr(ReplaySetup) setup = replay_setup_at(point, rules, call, config, task);
    if (!point->bypasses)
        return triage_take_in_setup(store, setup, values, outcome, result, error);
    g_autoptr(ReplaySetup) plain = replay_setup_with_bypasses(setup, NULL);
    return triage_take_bypassed(store, plain, point->bypasses, values, outcome, result, error);
}

bool triage_count(Store *store, const char *id, uint64_t occurrences, GError **error)
{
    return finding_row_count(store, id, occurrences, error);
}
