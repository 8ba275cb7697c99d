#include <unistd.h>

#include "core/actions/fuzz.h"
#include "core/base/error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/campaign/parent_watch.h"
#include "core/findings/record/finding.h"
#include "core/fleet/machine.h"
#include "core/history/base_check.h"
#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/fuzz_options.h"
#include "tui/cli/fuzz_summary.h"
#include "tui/cli/output.h"
#include "tui/cli/progress.h"

#define PLAIN_LINE_SECONDS 5
#define MERGE_EVERY_SECONDS 30

static struct {
    char *time;
    char *execs;
    char *jobs;
    char *seed;
    char **points;
    gboolean stop_on_finding;
    char *schedule;
    char *engine;
    char *faults;
    char *changed_since;
    char *fail_on;
    char *machines;
    char *merge_every;
    gboolean stop_with_parent;
} given;

static const GOptionEntry options[] = {
    {"time", 0, 0, G_OPTION_ARG_STRING, &given.time, "stop after this long: 30s, 10m, 2h", "TIME"},
    {"execs", 0, 0, G_OPTION_ARG_STRING, &given.execs, "stop after this many executions", "N"},
    {"jobs", 'j', 0, G_OPTION_ARG_STRING, &given.jobs, "fuzz on this many cores", "N"},
    {"point", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.points,
     "fuzz only this point; may be repeated", "FUNC"},
    {"seed", 0, 0, G_OPTION_ARG_STRING, &given.seed, "seed the random choices", "N"},
    {"stop-on-finding", 0, 0, G_OPTION_ARG_NONE, &given.stop_on_finding,
     "stop at the first new open finding", NULL},
    {"schedule", 0, 0, G_OPTION_ARG_STRING, &given.schedule,
     "choose seeds by reach (default), afl or uniform", "HOW"},
    {"engine", 0, 0, G_OPTION_ARG_STRING, &given.engine,
     "auto (default) rewinds where it is exact; fork never does", "WHICH"},
    {"faults", 0, 0, G_OPTION_ARG_STRING, &given.faults,
     "first set faults for all points in vivo.conf: allocations or none", "WHAT"},
    {"changed-since", 0, 0, G_OPTION_ARG_STRING, &given.changed_since,
     "steer towards the lines changed since then, and report which are covered", "REV"},
    {"fail-on", 0, 0, G_OPTION_ARG_STRING, &given.fail_on,
     "open findings (default), or only new ones, which that revision does not have", "WHICH"},
    {"on", 0, 0, G_OPTION_ARG_STRING, &given.machines, "fuzz on these machines too, over ssh",
     "HOST,..."},
    {"merge-every", 0, 0, G_OPTION_ARG_STRING, &given.merge_every,
     "how often to merge with them (default 30s)", "TIME"},
    {"stop-with-parent", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given.stop_with_parent, NULL,
     NULL},
    {0},
};

typedef struct {
    const Project *project;
    double began;
    double printed_at;
} ProgressLine;

static bool parse_options(CampaignOptions *parsed, GError **error)
{
    uint64_t jobs = 0;
    uint64_t seed = 0;
    int64_t time_us = 0;
    if (!fuzz_option_time("time", given.time, &time_us, error) ||
        !fuzz_option_number("execs", given.execs, 1, G_MAXINT64, &parsed->execs, error) ||
        !fuzz_option_number("jobs", given.jobs, 1, FUZZ_JOBS_MAX, &jobs, error) ||
        !fuzz_option_number("seed", given.seed, 0, UINT32_MAX, &seed, error) ||
        (given.schedule && !schedule_parse_mode(given.schedule, &parsed->schedule, error)))
        return false;
    if (given.engine && !g_str_equal(given.engine, "auto") && !g_str_equal(given.engine, "fork"))
        return error_set(error, VIVO_ERROR_USAGE, "--engine takes auto or fork, not \"%s\"",
                         given.engine);
    parsed->engine = g_strcmp0(given.engine, "fork") == 0 ? ENGINE_FORK : ENGINE_AUTO;
    parsed->seconds = (double)time_us / G_USEC_PER_SEC;
    parsed->jobs = (unsigned)jobs;
    parsed->has_seed = given.seed != NULL;
    parsed->seed = (uint32_t)seed;
    parsed->points = (const char *const *)given.points;
    parsed->stop_on_finding = given.stop_on_finding;
    return true;
}

static bool parse_fail_on(FuzzPlan *plan, GError **error)
{
    if (!given.fail_on || g_str_equal(given.fail_on, "open"))
        return true;
    if (!g_str_equal(given.fail_on, "new"))
        return error_set(error, VIVO_ERROR_USAGE, "--fail-on takes open or new, not \"%s\"",
                         given.fail_on);
    if (!given.changed_since)
        return error_set(error, VIVO_ERROR_USAGE,
                         "--fail-on new needs a revision to compare with; add --changed-since REV");
    plan->checks_base = true;
    return true;
}

static void show_progress(const CampaignProgress *progress, Store *store, void *data)
{
    ProgressLine *line = data;
    double now = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
    /* The clock is that of --time, which does not count the build. */
    if (line->began == 0) {
        line->began = now;
        line->printed_at = now;
    }
    if (!progress_is_live() && now - line->printed_at < PLAIN_LINE_SECONDS)
        return;
    line->printed_at = now;
    g_autoptr(Status) status = status_read(line->project, progress->config, store, NULL);
    unsigned open = 0;
    if (!status || !findings_count_open(store, NULL, &open, NULL))
        return;
    unsigned seeds = 0;
    for (unsigned i = 0; i < status->points->len; i++)
        seeds += ((const PointStatus *)status->points->pdata[i])->seeds;
    g_autofree char *elapsed =
        quantity_format_duration((int64_t)(now - line->began) * G_USEC_PER_SEC);
    g_autofree char *execs =
        quantity_format_count((double)(progress->execs + status_count_execs_elsewhere(status)));
    g_autofree char *rate = quantity_format_rate(status->rate);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s  %s execs  %s  %u seeds  %u/%u blocks (host %u)  %u open finding%s",
                    elapsed, execs, rate, seeds, progress->blocks_covered, progress->blocks_total,
                    progress->blocks_host, open, text_plural(open));
    if (status->paused)
        g_string_append(text, status->only_here ? "  paused here" : "  paused");
    if (status->activity)
        g_string_append_printf(text, "  %s", status->activity);
    progress_status("%s", text->str);
}

static bool refuse_idle_campaign(const CampaignSummary *summary, Task *task, GError **error)
{
    if (task_cancelled(task, error))
        return false;
    g_autofree char *time = quantity_format_duration((int64_t)(summary->seconds * G_USEC_PER_SEC));
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "nothing was fuzzed: the campaign ended after %s, before any point had run an "
                     "input; give it more time",
                     time);
}

static bool report_result(Invocation *call, const FuzzResult *result, GError **error)
{
    if (call->json)
        fuzz_summary_print_json(result);
    else
        fuzz_summary_print(result);
    unsigned failing = result->open_findings;
    if (result->base_checks)
        failing = base_checks_count_new(result->base_checks);
    if (failing || result->summary.unexamined_crashes)
        call->status = 1;
    else if (result->summary.execs == 0)
        return refuse_idle_campaign(&result->summary, call->task, error);
    return true;
}

static bool run_fuzz(Invocation *call, GError **error)
{
    g_autoptr(ParentWatch) parent =
        given.stop_with_parent ? parent_watch_new(STDIN_FILENO, call->task) : NULL;
    ProgressLine line = {.project = call->project};
    FuzzPlan plan = {
        .changed_since = given.changed_since,
        .merge_every_us = (int64_t)MERGE_EVERY_SECONDS * G_USEC_PER_SEC,
        .progress = show_progress,
        .data = &line,
    };
    if (!parse_options(&plan.campaign, error) || !parse_fail_on(&plan, error) ||
        !fuzz_option_time("merge-every", given.merge_every, &plan.merge_every_us, error))
        return false;
    g_auto(GStrv) machines = machines_parse(given.machines ? given.machines : "", error);
    if (!machines)
        return false;
    if (given.faults && !tag_set_faults(call->project, given.faults, error))
        return false;
    plan.machines = (const char *const *)machines;
    g_autoptr(FuzzResult) result = action_fuzz(call->project, &plan, call->task, error);
    return result && report_result(call, result, error);
}

const Command command_fuzz = {
    .name = "fuzz",
    .usage = "[OPTION]...",
    .summary = "run or resume the campaign",
    .details =
        "Unless all points are yours, vivo chooses its own by trial. Edits to vivo.conf take\n"
        "effect while it runs. The exit status is 1 if it ends with open findings or\n"
        "unexamined crashes, and 3 if it has run no input. With --fail-on new, a finding\n"
        "does not count if the revision of --changed-since has it too.",
    .options = options,
    .json = true,
    .run = run_fuzz,
};
