#include "core/findings/replay/replay.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/findings/record/group.h"
#include "core/findings/replay/cause.h"
#include "core/findings/replay/failing_allocation.h"

#include <math.h>

#define MAX_RUNS 50
#define MAX_OTHER_CALLS 8
#define WRONG_CLEAN 0.01

unsigned replay_runs_needed(const FindingInput *input)
{
    if (input->reproduced >= input->runs)
        return 1;
    /* Few runs flatter the rate, so count one more miss than was seen. */
    double rate = MAX(input->reproduced, 1) / (input->runs + 1.0);
    return (unsigned)MIN(ceil(log(WRONG_CLEAN) / log(1 - rate)), MAX_RUNS);
}

static char *describe_crash(const Report *report)
{
    const Frame *place = report_place(report);
    if (!place)
        return g_strdup(report->kind);
    return g_strdup_printf("%s in %s (%s:%u)", report->kind, place->qualified_name, place->file,
                           place->line);
}

static Verdict verdict_on(const ReplaySetup *setup, const FindingInput *input, const ReplayRun *run)
{
    if (!run->report)
        return VERDICT_CLEAN;
    /* What never reproduced left no report to compare with. */
    if (input->report->class == CRASH_UNKNOWN)
        return VERDICT_SAME_CRASH;
    bool same = group_same_crash(input->report, run->report, replay_setup_program(setup)) &&
                !cause_has_moved(input->report, run->report, setup->point->target);
    return same ? VERDICT_SAME_CRASH : VERDICT_OTHER_CRASH;
}

/* The most telling execution so far: verdicts are declared in that order. */
typedef struct {
    Verdict verdict;
    ReplayRun *run;
    const HostCall *call;
    unsigned runs;
    GError *failure; /* the first, if a call was not reached */
} ReplayProgress;

/* Takes `run`. */
static void take_run(ReplayProgress *progress, const ReplaySetup *setup, const FindingInput *input,
                     ReplayRun *run)
{
    progress->runs++;
    Verdict verdict = verdict_on(setup, input, run);
    if (verdict >= progress->verdict) {
        replay_run_free(run);
        return;
    }
    replay_run_free(progress->run);
    progress->verdict = verdict;
    progress->run = run;
    progress->call = setup->call;
}

static void try_call(ReplayProgress *progress, ReplaySetup *setup, const FindingInput *input)
{
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, finding_input_values(input));
    for (unsigned i = 0; i < replay_runs_needed(input) && progress->verdict != VERDICT_SAME_CRASH;
         i++) {
        ReplayRun *run =
            replay_setup_run(setup, values, progress->failure ? NULL : &progress->failure);
        if (!run)
            return;
        take_run(progress, setup, input, run);
    }
    ReplayRun *moved = NULL;
    if (progress->verdict != VERDICT_SAME_CRASH)
        moved = failing_allocation_search(setup, values, input->report);
    if (moved)
        take_run(progress, setup, input, moved);
}

static char *explain(const ReplayProgress *progress, const FindingInput *input)
{
    if (!progress->run)
        return g_strdup(progress->failure->message);
    const char *where = "";
    if (!g_str_equal(progress->call->key, input->call))
        where = "; the recorded call is gone, so others were tried";
    if (progress->run->report) {
        g_autofree char *crash = describe_crash(progress->run->report);
        return g_strconcat(crash, where, NULL);
    }
    return g_strdup_printf("no crash in %u run%s%s", progress->runs, text_plural(progress->runs),
                           where);
}

static Replay *conclude(const ReplayProgress *progress, const FindingInput *input)
{
    Replay *replay = g_new0(Replay, 1);
    replay->verdict = progress->verdict;
    replay->obstacle = progress->run ? OBSTACLE_NONE : OBSTACLE_NOT_REACHED;
    replay->reason = explain(progress, input);
    replay->runs = progress->runs;
    if (progress->run && progress->run->result->blocks)
        replay->blocks = g_array_ref(progress->run->result->blocks);
    const Report *report = progress->run ? progress->run->report : NULL;
    if (report)
        replay->report = report_parse(report->text, strlen(report->text));
    return replay;
}

Replay *replay_setup_replay(ReplaySetup *setup, const FindingInput *input, ReplayRun **crash,
                            GError **error)
{
    ReplayProgress progress = {.verdict = VERDICT_UNTESTABLE, .call = setup->call};
    g_autoptr(GPtrArray) calls = recording_calls_like(setup->recording, input->call, input->host);
    for (guint i = 0; i < MIN(calls->len, MAX_OTHER_CALLS); i++) {
        setup->call = calls->pdata[i];
        try_call(&progress, setup, input);
        if (progress.verdict == VERDICT_SAME_CRASH || setup->exact)
            break;
    }
    setup->call = progress.call;
    Replay *replay = task_cancelled(setup->task, error) ? NULL : conclude(&progress, input);
    if (replay && replay->report && crash)
        *crash = g_steal_pointer(&progress.run);
    replay_run_free(progress.run);
    g_clear_error(&progress.failure);
    return replay;
}

Replay *replay_finding(const Finding *finding, Target *target, const Config *config, Task *task,
                       GError **error)
{
    const FindingInput *input = finding_best_input(finding);
    g_autoptr(GError) failure = NULL;
    Obstacle obstacle;
    g_autoptr(ReplaySetup) setup =
        replay_setup_new(input, NULL, target, config, &obstacle, task, &failure);
    if (setup)
        return replay_setup_replay(setup, input, NULL, error);
    if (task_cancelled(task, error))
        return NULL;
    Replay *replay = g_new0(Replay, 1);
    replay->verdict = VERDICT_UNTESTABLE;
    replay->obstacle = obstacle;
    replay->reason = g_strndup(failure->message, strcspn(failure->message, "\n"));
    return replay;
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    g_free(replay->reason);
    report_free(replay->report);
    g_clear_pointer(&replay->blocks, g_array_unref);
    g_free(replay);
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_SAME_CRASH] = "same-crash",
        [VERDICT_OTHER_CRASH] = "other-crash",
        [VERDICT_CLEAN] = "clean",
        [VERDICT_UNTESTABLE] = "untestable",
    };
    return names[verdict];
}
