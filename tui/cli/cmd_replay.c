#include "core/findings/replay.h"
#include "tui/cli/casework.h"
#include "tui/cli/output.h"

/* As `git bisect run` reads them. */
enum {
    STATUS_CRASHES = 1,
    STATUS_UNTESTABLE = 125
};

static void print_replay(Invocation *call, const Replay *replay)
{
    if (replay->verdict == VERDICT_SAME_CRASH)
        call->status = STATUS_CRASHES;
    else if (replay->verdict == VERDICT_UNTESTABLE)
        call->status = STATUS_UNTESTABLE;
    const char *report = replay->report ? replay->report->text : NULL;
    if (call->json) {
        output_json(json_pack("{s:s, s:o, s:i, s:o}", "verdict", verdict_name(replay->verdict),
                              "reason", output_json_text(replay->reason), "runs", (int)replay->runs,
                              "report", output_json_text(report)));
        return;
    }
    if (report)
        output_line("%s", report);
    output_line("%s: %s", verdict_name(replay->verdict), replay->reason);
}

static bool run_replay(Invocation *call, GError **error)
{
    g_autoptr(Casework) work = casework_open(call, error);
    if (!work)
        return false;
    g_autoptr(GError) failure = NULL;
    if (!casework_build(work, call, &failure)) {
        if (task_cancelled(call->task, error))
            return false;
        print_replay(call, &(Replay){.verdict = VERDICT_UNTESTABLE, .reason = failure->message});
        return true;
    }
    g_autoptr(Replay) replay =
        replay_finding(work->finding, work->target, work->config, call->task, error);
    if (replay)
        print_replay(call, replay);
    return replay != NULL;
}

const Command command_replay = {
    .name = "replay",
    .usage = "ID",
    .summary = "run a finding again",
    .details =
        "The exit status is 1 if it crashes in the same way, 125 if it cannot be tested, and "
        "otherwise 0, so that `git bisect run` can call it.",
    .min_args = 1,
    .max_args = 1,
    .json = true,
    .run = run_replay,
};
