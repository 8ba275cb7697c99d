/* Keeps findings' states true to the source. */
#include "core/findings/triage/internal.h"

#include "core/args/lang/values.h"
#include "core/base/strings.h"
#include "core/findings/analysis/judge.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/paths.h"
#include "core/findings/replay/fingerprint.h"

/* Fixed findings pile up, and a bug that comes back seldom needs more inputs to show it. */
#define MAX_FIXED_REPLAYS 3

typedef struct {
    Store *store;
    const Config *config;
    Target *target;
    Task *task;
    uint64_t build;
} Recheck;

/* Notes that an input has had its turn in this build, and did not crash in its way. */
static bool stamp_input(const Recheck *recheck, const char *id, const FindingInput *input,
                        bool gone, const char *untested, GError **error)
{
    FindingInput stamped = *input; /* it only borrows its strings */
    stamped.build = recheck->build;
    stamped.last_command = fingerprint_command(recheck->config, input->host);
    stamped.gone = gone;
    stamped.untested = (char *)untested;
    if (!store_begin(recheck->store, error))
        return false;
    bool ok = finding_input_write_replay(recheck->store, &stamped, error) &&
              finding_update_state(recheck->store, id, error);
    return store_end(recheck->store, ok, error);
}

/* For an input that could not be tested. One that was gone stays so. */
static bool keep_input(const Recheck *recheck, const char *id, const FindingInput *input,
                       const char *reason, GError **error)
{
    if (input->gone)
        return stamp_input(recheck, id, input, true, NULL, error);
    g_autofree char *first_line = g_strndup(reason, strcspn(reason, "\n"));
    return stamp_input(recheck, id, input, false, first_line, error);
}

/* The input takes on today's lines and names, so that new crashes are grouped with it. */
static bool renew_input(const Recheck *recheck, const char *id, const FindingInput *input,
                        const ReplaySetup *setup, const ReplayRun *run, GError **error)
{
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, finding_input_values(input));
    g_autoptr(FindingInput) renewed = replay_setup_input(setup, values, run);
    renewed->row = input->row;
    renewed->reproduced = input->reproduced;
    renewed->runs = input->runs;
    renewed->minimized = input->minimized;
    renewed->proof = input->proof;
    renewed->proof.text = g_strdup(input->proof.text);
    renewed->leaning = input->leaning;
    renewed->evidence = g_strdup(input->evidence);
    renewed->dismissed = input->dismissed;
    if (!renewed->evidence)
        analysis_judge(setup, renewed);
    /* Under their old names the values could not be held against today's constraints. */
    bool renamed = !g_strv_equal((const char *const *)renewed->parameters,
                                 (const char *const *)input->parameters);
    renewed->rules = renamed ? 0 : input->rules;
    g_free(renewed->excluded_by);
    renewed->excluded_by = g_strdup(input->excluded_by);
    if (!finding_update_input(recheck->store, id, renewed, error))
        return false;
    if (!renamed)
        return true;
    return classify_point(recheck->store, input->point, recheck->target, recheck->config,
                          recheck->task, error);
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

/* Where a changed host hides the crash at the recorded call, another call may still show it. */
static ReplayRun *crash_at_any_call(ReplaySetup *setup, const FindingInput *input)
{
    if (!setup->exact || setup->recording->calls->len == 1)
        return NULL;
    const HostCall *recorded = setup->call;
    setup->exact = false;
    g_autoptr(ReplayRun) crash = NULL;
    g_autoptr(Replay) replay = replay_setup_replay(setup, input, &crash, NULL);
    if (replay && replay->verdict == VERDICT_SAME_CRASH)
        return g_steal_pointer(&crash);
    setup->call = recorded;
    return NULL;
}

/* `crashes` is set if it still crashes in its way. */
static bool recheck_input(const Recheck *recheck, const char *id, const FindingInput *input,
                          bool *crashes, GError **error)
{
    g_autoptr(GError) obstacle = NULL;
    g_autoptr(ReplaySetup) setup = replay_setup_new(input, NULL, recheck->target, recheck->config,
                                                    NULL, recheck->task, &obstacle);
    if (task_cancelled(recheck->task, error))
        return false;
    if (!setup)
        return keep_input(recheck, id, input, obstacle->message, error);
    g_autoptr(ReplayRun) crash = NULL;
    g_autoptr(Replay) replay = replay_setup_replay(setup, input, &crash, error);
    if (!replay)
        return false;
    if (replay->verdict == VERDICT_UNTESTABLE)
        return keep_input(recheck, id, input, replay->reason, error);
    if (replay->verdict == VERDICT_SAME_CRASH) {
        *crashes = true;
        return renew_input(recheck, id, input, setup, crash, error);
    }

    const char *doubt = NULL;
    if (!input->gone) {
        Fingerprint now = fingerprint_take(input, recheck->target, recheck->config);
        doubt = fingerprint_doubt(input, setup->call->key, &now);
    }
    g_autoptr(ReplayRun) elsewhere = doubt ? crash_at_any_call(setup, input) : NULL;
    if (task_cancelled(recheck->task, error))
        return false;
    if (elsewhere) {
        *crashes = true;
        return renew_input(recheck, id, input, setup, elsewhere, error);
    }
    if (!stamp_input(recheck, id, input, doubt == NULL, doubt, error))
        return false;
    if (replay->verdict == VERDICT_OTHER_CRASH)
        return take_other_crash(recheck, id, input, setup, replay, error);
    return true;
}

static bool has_same_command(const Recheck *recheck, const FindingInput *input)
{
    return input->last_command == fingerprint_command(recheck->config, input->host);
}

static bool has_same_host(const Recheck *recheck, const FindingInput *input)
{
    if (!has_same_command(recheck, input))
        return false;
    if (input->gone)
        return true;
    return fingerprint_take(input, recheck->target, recheck->config).host ==
           input->fingerprint.host;
}

/* Its test may be among those that are yet to be recorded. */
static bool awaits_test(const Target *target, const FindingInput *input)
{
    return target_has_partial_suite(target) &&
           !survey_find_host(target_survey(target), input->host);
}

static bool announce_untested(const Recheck *recheck, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(recheck->store, id, error);
    if (finding && finding->untested)
        task_report(recheck->task, TASK_WARNING,
                    "finding %s keeps its state, untested: %s; if it is mended, say so with `vivo "
                    "mark %s fixed`",
                    id, finding->untested, id);
    return finding != NULL;
}

/* One input that crashes settles the finding's state. The others then run only for a further path,
 * to get a cause, or if their host has changed: they must get its new fingerprint while they still
 * crash, or no repair would count. */
static bool recheck_finding(const Recheck *recheck, const char *id, GError **error)
{
    g_autoptr(Finding) finding = finding_load(recheck->store, id, error);
    if (!finding)
        return false;
    id = finding->id; /* it may have been joined to another since it was listed */
    bool was_gone = finding_best_input(finding)->gone;
    bool settled = false;
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->build == recheck->build && has_same_command(recheck, input)) {
            if (!input->gone && !input->untested)
                settled = true;
            continue;
        }
        bool tells_more = g_ptr_array_find(paths, input, NULL) || !input->report->cause;
        if (awaits_test(recheck->target, input) ||
            (settled && !tells_more && has_same_host(recheck, input)))
            continue;
        bool ok;
        if (!input->reproduced || (was_gone && i >= MAX_FIXED_REPLAYS))
            ok = stamp_input(recheck, id, input, input->gone, NULL, error);
        else
            ok = recheck_input(recheck, id, input, &settled, error);
        if (!ok)
            return false;
    }
    return announce_untested(recheck, id, error) &&
           announce_change(recheck->store, id, finding->state, recheck->task, error) &&
           regroup_rechecked(recheck->store, finding, recheck->target, recheck->config,
                             recheck->task, error);
}

/* Those that have not run in this build, or with their host's present command. */
static GStrv findings_due(Store *store, const Config *config, const Target *target, GError **error)
{
    g_auto(GStrv) ids =
        findings_of_other_builds(store, workspace_stamp(target_workspace(target)), error);
    for (size_t i = 0; ids && i < config_host_count(config); i++) {
        const char *host = config_host(config, i)->name;
        g_auto(GStrv) more =
            findings_of_other_commands(store, host, fingerprint_command(config, host), error);
        if (!more)
            return NULL;
        for (char **id = more; *id; id++) {
            if (!g_strv_contains((const char *const *)ids, *id))
                strings_append(&ids, *id);
        }
    }
    return g_steal_pointer(&ids);
}

bool triage_awaits_tests(Store *store, const Config *config, const Target *target)
{
    g_auto(GStrv) ids = findings_due(store, config, target, NULL);
    for (char **id = ids; id && *id; id++) {
        g_autoptr(Finding) finding = finding_load(store, *id, NULL);
        const FindingInput *best = finding ? finding_best_input(finding) : NULL;
        if (best && !best->gone && awaits_test(target, best))
            return true;
    }
    return false;
}

bool triage_recheck_one(Store *store, const Config *config, Target *target, const char *id,
                        Task *task, GError **error)
{
    Recheck recheck = {store, config, target, task, workspace_stamp(target_workspace(target))};
    return recheck_finding(&recheck, id, error);
}

GStrv triage_recheck_for(Store *store, const Config *config, Target *target, double seconds,
                         Task *task, GError **error)
{
    g_auto(GStrv) ids = findings_due(store, config, target, error);
    if (!ids)
        return NULL;
    g_autoptr(GTimer) timer = g_timer_new();
    guint count = g_strv_length(ids);
    guint done = 0;
    for (; done < count && g_timer_elapsed(timer, NULL) < seconds; done++) {
        task_report(task, TASK_STEP, "replaying finding %s (%u of %u)", ids[done], done + 1, count);
        if (!triage_recheck_one(store, config, target, ids[done], task, error))
            return NULL;
    }
    return g_strdupv(ids + done);
}

bool triage_recheck(Store *store, const Config *config, Target *target, Task *task, GError **error)
{
    g_auto(GStrv) left = triage_recheck_for(store, config, target, G_MAXDOUBLE, task, error);
    return left != NULL;
}
