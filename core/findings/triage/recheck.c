/* Keeps findings' states true to the source. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/values.h"
#include "core/findings/record/finding_write.h"

/* Fixed findings pile up, and a bug that comes back seldom needs more inputs to show it. */
#define MAX_FIXED_REPLAYS 3

typedef struct {
    Store *store;
    const Config *config;
    Target *target;
    Task *task;
    uint64_t build;
} Recheck;

static bool stamp_input(const Recheck *recheck, const char *id, const FindingInput *input,
                        bool gone, GError **error)
{
    if (!store_begin(recheck->store, error))
        return false;
    bool ok = finding_input_set_gone(recheck->store, input->row, recheck->build, gone, error);
    return store_end(recheck->store, ok && finding_update_state(recheck->store, id, error), error);
}

/* The input takes on today's lines and names, so that new crashes are grouped with it. */
static bool renew_input(const Recheck *recheck, const char *id, const FindingInput *input,
                        const ReplaySetup *setup, const ReplayRun *trial, GError **error)
{
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, finding_input_values(input));
    g_autoptr(FindingInput) renewed = replay_setup_input(setup, values, trial);
    renewed->row = input->row;
    renewed->reproduced = input->reproduced;
    renewed->runs = input->runs;
    renewed->minimized = input->minimized;
    /* Under their old names the values could not be held against today's constraints. */
    bool renamed = !g_strv_equal((const char *const *)renewed->parameters,
                                 (const char *const *)input->parameters);
    renewed->rules = renamed ? 0 : input->rules;
    g_free(renewed->excluded_by);
    renewed->excluded_by = g_strdup(input->excluded_by);
    return finding_update_input(recheck->store, id, renewed, error) &&
           (!renamed || classify_point(recheck->store, input->point, recheck->target,
                                       recheck->config, recheck->task, error));
}

/* A repair may only have moved the crash; that is a finding of its own. */
static bool take_other_crash(const Recheck *recheck, const char *id, const FindingInput *input,
                             const ReplaySetup *setup, const Replay *replay, GError **error)
{
    TriageResult result;
    if (!triage_take_in_setup(recheck->store, setup, finding_input_values(input), OUTCOME_CRASHED,
                              &result, error))
        return false;
    if (result.news == TRIAGE_NEW)
        task_report(recheck->task, TASK_NOTE, "an input of %s now gives the new finding %s: %s", id,
                    result.id, replay->reason);
    return classify_point(recheck->store, input->point, recheck->target, recheck->config,
                          recheck->task, error);
}

/* `settled` tells whether the finding's other inputs need not run. */
static bool recheck_input(const Recheck *recheck, const char *id, const FindingInput *input,
                          bool *settled, GError **error)
{
    g_autoptr(GError) obstacle = NULL;
    g_autoptr(ReplayRun) trial = NULL;
    g_autoptr(ReplaySetup) setup = replay_setup_new(input, NULL, recheck->target, recheck->config,
                                                    NULL, recheck->task, &obstacle);
    g_autoptr(Replay) replay = setup ? replay_setup_replay(setup, input, &trial, NULL) : NULL;
    if (task_cancelled(recheck->task, error))
        return false;
    Verdict verdict = replay ? replay->verdict : VERDICT_UNTESTABLE;
    *settled = verdict == VERDICT_SAME_CRASH || (verdict == VERDICT_UNTESTABLE && !input->gone);
    if (verdict == VERDICT_SAME_CRASH)
        return renew_input(recheck, id, input, setup, trial, error);
    if (*settled)
        task_report(recheck->task, TASK_WARNING, "finding %s keeps its state, untested: %s", id,
                    replay ? replay->reason : obstacle->message);
    return stamp_input(recheck, id, input, !*settled, error) &&
           (verdict != VERDICT_OTHER_CRASH ||
            take_other_crash(recheck, id, input, setup, replay, error));
}

static bool recheck_finding(const Recheck *recheck, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(recheck->store, id, error);
    if (!finding)
        return false;
    bool fixed = finding_best_input(finding)->gone, settled = false;
    for (guint i = 0; i < finding->inputs->len && !settled; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        bool ok = true;
        if (input->build == recheck->build)
            settled = !input->gone;
        else if (!input->reproduced || (fixed && i >= MAX_FIXED_REPLAYS))
            ok = stamp_input(recheck, id, input, input->gone, error);
        else
            ok = recheck_input(recheck, id, input, &settled, error);
        if (!ok)
            return false;
    }
    return announce_change(recheck->store, id, finding->state, recheck->task, error);
}

bool triage_recheck(Store *store, const Config *config, Target *target, Task *task, GError **error)
{
    Recheck recheck = {store, config, target, task, workspace_stamp(target_workspace(target))};
    g_auto(GStrv) ids = findings_of_other_builds(store, recheck.build, error);
    if (!ids)
        return false;
    for (guint i = 0, count = g_strv_length(ids); i < count; i++) {
        task_report(task, TASK_STEP, "replaying finding %s (%u of %u)", ids[i], i + 1, count);
        if (!recheck_finding(&recheck, ids[i], error))
            return false;
    }
    return true;
}
