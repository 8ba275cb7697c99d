#include "core/base/error.h"
#include "core/base/text.h"
#include "core/campaign/campaign.h"
#include "core/findings/finding.h"
#include "tui/cli/output.h"
#include "tui/cli/points.h"
#include "tui/cli/progress.h"

#define JOBS_MAX 256
#define PLAIN_LINE_SECONDS 5

static struct {
    char *time;
    char *execs;
    char *jobs;
    char *seed;
    char **points;
    gboolean stop_on_finding;
    char *schedule;
    char *engine;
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
    {0},
};

typedef struct {
    const Invocation *call;
    Store *store;
    double printed_at;
} Watcher;

static bool parse_number(const char *flag, const char *text, uint64_t least, uint64_t most,
                         uint64_t *number, GError **error)
{
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL))
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "--%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                     ", not \"%s\"",
                     flag, least, most, text);
}

static bool parse_time(double *seconds, GError **error)
{
    int64_t microseconds = 0;
    if (given.time && !text_parse_duration(given.time, &microseconds, error)) {
        g_prefix_error(error, "--time: ");
        return false;
    }
    *seconds = (double)microseconds / G_USEC_PER_SEC;
    return !given.time || microseconds > 0 ||
           error_set(error, VIVO_ERROR_USAGE,
                     "--time must be more than 0; leave it out for no limit");
}

static bool parse_options(CampaignOptions *parsed, GError **error)
{
    uint64_t jobs = 0;
    uint64_t seed = 0;
    if (!parse_time(&parsed->seconds, error) ||
        !parse_number("execs", given.execs, 1, G_MAXINT64, &parsed->execs, error) ||
        !parse_number("jobs", given.jobs, 1, JOBS_MAX, &jobs, error) ||
        !parse_number("seed", given.seed, 0, UINT32_MAX, &seed, error) ||
        (given.schedule && !schedule_parse_mode(given.schedule, &parsed->schedule, error)))
        return false;
    if (given.engine && !g_str_equal(given.engine, "auto") && !g_str_equal(given.engine, "fork"))
        return error_set(error, VIVO_ERROR_USAGE, "--engine takes auto or fork, not \"%s\"",
                         given.engine);
    parsed->engine = g_strcmp0(given.engine, "fork") == 0 ? ENGINE_FORK : ENGINE_AUTO;
    parsed->jobs = (unsigned)jobs;
    parsed->has_seed = given.seed != NULL;
    parsed->seed = (uint32_t)seed;
    parsed->points = (const char *const *)given.points;
    parsed->stop_on_finding = given.stop_on_finding;
    return true;
}

static void show_progress(const Config *config, void *data)
{
    Watcher *watcher = data;
    double now = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
    if (watcher->printed_at == 0)
        watcher->printed_at = now;
    if (!progress_is_live() && now - watcher->printed_at < PLAIN_LINE_SECONDS)
        return;
    watcher->printed_at = now;
    g_autoptr(Status) status = status_read(watcher->call->project, config, watcher->store, NULL);
    unsigned open = 0;
    if (!status || !findings_count_open(watcher->store, NULL, &open, NULL))
        return;
    PointStatus sum = {0};
    for (unsigned i = 0; i < status->points->len; i++) {
        const PointStatus *point = status->points->pdata[i];
        sum.execs += point->execs;
        sum.seeds += point->seeds;
        sum.blocks_host += point->blocks_host;
        sum.blocks_covered += point->blocks_covered;
    }
    g_autofree char *elapsed = text_format_duration((int64_t)status->elapsed * G_USEC_PER_SEC);
    g_autofree char *execs = text_format_count((double)sum.execs);
    g_autofree char *rate = text_format_rate(status->rate);
    progress_status("%s  %s execs  %s  %u seeds  %u blocks (host %u)  %u open finding%s%s", elapsed,
                    execs, rate, sum.seeds, sum.blocks_covered, sum.blocks_host, open,
                    open == 1 ? "" : "s", status->paused ? "  paused" : "");
}

static void print_summary(const Invocation *call, const Status *status,
                          const CampaignSummary *summary)
{
    if (call->json) {
        json_t *result = points_to_json(status);
        json_object_update_new(result, json_pack("{sf sI sf si}", "seconds", summary->seconds,
                                                 "execs", (json_int_t)summary->execs,
                                                 "scheduling_seconds", summary->scheduling_seconds,
                                                 "open_findings", (int)summary->open_findings));
        output_json(result);
        return;
    }
    points_print_table(status);
    if (summary->open_findings)
        output_line("%u open finding%s: see `vivo findings`", summary->open_findings,
                    summary->open_findings == 1 ? "" : "s");
    else
        output_line("no open findings");
}

static bool run_fuzz(Invocation *call, GError **error)
{
    Watcher watcher = {.call = call};
    CampaignOptions parsed = {.progress = show_progress, .data = &watcher};
    if (!parse_options(&parsed, error))
        return false;
    g_autoptr(Store) store = watcher.store = store_open(project_state_folder(call->project), error);
    CampaignSummary summary;
    if (!store || !campaign_run(call->project, &parsed, call->task, &summary, error))
        return false;
    call->status = summary.open_findings > 0;
    g_autoptr(Status) status = status_read(call->project, summary.config, store, error);
    config_unref(summary.config);
    if (status)
        print_summary(call, status, &summary);
    else
        call->status = 0;
    return status != NULL;
}

const Command command_fuzz = {
    .name = "fuzz",
    .usage = "[OPTION]...",
    .summary = "run or resume the campaign",
    .details =
        "With no point in vivo.conf, the best ones are tagged first. Edits to vivo.conf take\n"
        "effect while it runs. The exit status is 1 if it ends with open findings.",
    .options = options,
    .json = true,
    .run = run_fuzz,
};
