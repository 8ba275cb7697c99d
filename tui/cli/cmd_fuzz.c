#include <unistd.h>

#include "core/base/error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/campaign/campaign.h"
#include "core/campaign/control.h"
#include "core/campaign/parent_watch.h"
#include "core/findings/record/finding.h"
#include "core/fleet/machine.h"
#include "core/history/diff.h"
#include "tui/cli/output.h"
#include "tui/cli/points.h"
#include "tui/cli/progress.h"

#define JOBS_MAX 256
#define PLAIN_LINE_SECONDS 5
#define MERGE_EVERY "30s"

static struct {
    char *time;
    char *execs;
    char *jobs;
    char *seed;
    char **points;
    gboolean stop_on_finding;
    char *schedule;
    char *engine;
    char *changed_since;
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
    {"changed-since", 0, 0, G_OPTION_ARG_STRING, &given.changed_since,
     "favour the points that reach functions changed since then", "REV"},
    {"on", 0, 0, G_OPTION_ARG_STRING, &given.machines, "fuzz on these machines too, over ssh",
     "HOST,..."},
    {"merge-every", 0, 0, G_OPTION_ARG_STRING, &given.merge_every,
     "how often to merge with them (default 30s)", "TIME"},
    {"stop-with-parent", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given.stop_with_parent, NULL,
     NULL},
    {0},
};

typedef struct {
    const Invocation *call;
    Store *store;
    double began;
    double printed_at;
    GStrv logins;
    int64_t merge_every_us;
    GPtrArray *machines;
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

static bool parse_time(const char *flag, const char *text, int64_t *microseconds, GError **error)
{
    if (text && !quantity_parse_duration(text, microseconds, error)) {
        g_prefix_error(error, "--%s: ", flag);
        return false;
    }
    return !text || *microseconds > 0 ||
           error_set(error, VIVO_ERROR_USAGE, "--%s must be more than 0", flag);
}

static bool parse_machines(Watcher *watcher, GError **error)
{
    watcher->logins = g_strsplit(given.machines ? given.machines : "", ",", -1);
    for (char **login = watcher->logins; *login; login++) {
        if (!machine_check(*login, error))
            return false;
        if (g_strv_contains((const char *const *)login + 1, *login))
            return error_set(error, VIVO_ERROR_USAGE, "--on names %s twice", *login);
    }
    return parse_time("merge-every", given.merge_every ? given.merge_every : MERGE_EVERY,
                      &watcher->merge_every_us, error);
}

static GArray *find_changed(const Target *target, void *data, GError **error)
{
    const Invocation *call = ((const Watcher *)data)->call;
    GArray *changed = diff_changed_functions(call->project, target_program(target),
                                             given.changed_since, call->task, error);
    if (changed)
        task_report(call->task, TASK_NOTE, "functions changed since %s: %u", given.changed_since,
                    changed->len);
    return changed;
}

/* Once the campaign here runs, since by then vivo.conf has points and is known to work. */
static void start_machines(Watcher *watcher)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *const passed[][2] = {{"--schedule", given.schedule},
                                     {"--engine", given.engine},
                                     {"--changed-since", given.changed_since},
                                     {"--jobs", given.jobs}};
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        if (passed[i][1])
            g_strv_builder_add_many(builder, passed[i][0], passed[i][1], NULL);
    }
    for (char **point = given.points; point && *point; point++)
        g_strv_builder_add_many(builder, "--point", *point, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    for (char **login = watcher->logins; *login; login++)
        g_ptr_array_add(watcher->machines,
                        machine_start(watcher->call->project, *login,
                                      (const char *const *)arguments, watcher->merge_every_us,
                                      watcher->call->task));
}

static void stop_machines(const Watcher *watcher)
{
    if (watcher->machines->len)
        task_report(watcher->call->task, TASK_STEP, "merging a last time");
    for (unsigned i = 0; i < watcher->machines->len; i++)
        machine_stop(watcher->machines->pdata[i]);
    g_ptr_array_unref(watcher->machines);
}

static bool parse_options(CampaignOptions *parsed, GError **error)
{
    uint64_t jobs = 0;
    uint64_t seed = 0;
    int64_t time_us = 0;
    if (!parse_time("time", given.time, &time_us, error) ||
        !parse_number("execs", given.execs, 1, G_MAXINT64, &parsed->execs, error) ||
        !parse_number("jobs", given.jobs, 1, JOBS_MAX, &jobs, error) ||
        !parse_number("seed", given.seed, 0, UINT32_MAX, &seed, error) ||
        (given.schedule && !schedule_parse_mode(given.schedule, &parsed->schedule, error)))
        return false;
    if (given.engine && !g_str_equal(given.engine, "auto") && !g_str_equal(given.engine, "fork"))
        return error_set(error, VIVO_ERROR_USAGE, "--engine takes auto or fork, not \"%s\"",
                         given.engine);
    parsed->engine = g_strcmp0(given.engine, "fork") == 0 ? ENGINE_FORK : ENGINE_AUTO;
    parsed->seconds = (double)time_us / G_USEC_PER_SEC;
    parsed->favoured = given.changed_since ? find_changed : NULL;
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
    /* The clock is that of --time, which does not count the build. */
    if (watcher->began == 0) {
        watcher->began = watcher->printed_at = now;
        start_machines(watcher);
    }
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
    g_autofree char *elapsed =
        quantity_format_duration((int64_t)(now - watcher->began) * G_USEC_PER_SEC);
    g_autofree char *execs = quantity_format_count((double)sum.execs);
    g_autofree char *rate = quantity_format_rate(status->rate);
    progress_status("%s  %s execs  %s  %u seeds  %u blocks (host %u)  %u open finding%s%s", elapsed,
                    execs, rate, sum.seeds, sum.blocks_covered, sum.blocks_host, open,
                    text_plural(open), status->paused ? "  paused" : "");
}

static void print_json(const Status *status, const CampaignSummary *summary, unsigned open)
{
    json_t *result = points_to_json(status);
    json_object_update_new(result,
                           json_pack("{sf sI sf si si si si sI}", "seconds", summary->seconds,
                                     "execs", (json_int_t)summary->execs, "scheduling_seconds",
                                     summary->scheduling_seconds, "open_findings", (int)open,
                                     "unfuzzed_points", (int)summary->unfuzzed_points,
                                     "unexamined_crashes", (int)summary->unexamined_crashes,
                                     "unexamined_hangs", (int)summary->unexamined_hangs,
                                     "unchecked_seeds", (json_int_t)summary->unchecked_seeds));
    output_json(result);
}

static void print_summary(const Status *status, const CampaignSummary *summary, unsigned open)
{
    points_print_table(status);
    if (summary->unfuzzed_points)
        output_line("%u point%s got no time in this campaign", summary->unfuzzed_points,
                    text_plural(summary->unfuzzed_points));
    if (summary->unchecked_seeds)
        output_line("no time was left to run %" G_GUINT64_FORMAT
                    " seed%s under the sanitizer's own allocator",
                    summary->unchecked_seeds, text_plural(summary->unchecked_seeds));
    if (summary->unexamined_hangs)
        output_line("%u possible hang%s still unexamined: the next `vivo fuzz` goes on with that",
                    summary->unexamined_hangs, summary->unexamined_hangs == 1 ? " is" : "s are");
    if (summary->unexamined_crashes)
        output_line("%u crash%s still unexamined: the next `vivo fuzz` begins with that",
                    summary->unexamined_crashes,
                    summary->unexamined_crashes == 1 ? " is" : "es are");
    if (open)
        output_line("%u open finding%s: see `vivo findings`", open, text_plural(open));
    else if (summary->execs && !summary->unexamined_crashes)
        output_line("no open findings");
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

static bool resolve_points(const Project *project, GError **error)
{
    g_autoptr(Config) config = given.points ? project_load_config(project, error) : NULL;
    for (char **name = given.points; config && *name; name++) {
        char *resolved = g_strdup(config_resolve_point(config, *name));
        g_free(*name);
        *name = resolved;
    }
    return config || !given.points;
}

static bool fuzz(Invocation *call, Watcher *watcher, const CampaignOptions *parsed, GError **error)
{
    CampaignSummary summary;
    watcher->machines = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
    bool ok = campaign_run(call->project, parsed, call->task, &summary, error);
    stop_machines(watcher);
    g_autoptr(Config) config = summary.config;
    g_autoptr(Status) status = ok ? status_read_final(config, watcher->store, error) : NULL;
    unsigned open = 0;
    if (!status || !findings_count_open(watcher->store, parsed->points, &open, error))
        return false;
    if (call->json)
        print_json(status, &summary, open);
    else
        print_summary(status, &summary, open);
    if (open || summary.unexamined_crashes)
        call->status = 1;
    else if (summary.execs == 0)
        return refuse_idle_campaign(&summary, call->task, error);
    return true;
}

static bool run_fuzz(Invocation *call, GError **error)
{
    g_autoptr(ParentWatch) parent =
        given.stop_with_parent ? parent_watch_new(STDIN_FILENO, call->task) : NULL;
    Watcher watcher = {.call = call};
    CampaignOptions parsed = {.progress = show_progress, .data = &watcher};
    bool valid = parse_options(&parsed, error) && parse_machines(&watcher, error) &&
                 resolve_points(call->project, error);
    g_autoptr(FileLock) claim = valid ? control_claim(call->project, error) : NULL;
    watcher.store = claim ? store_open(project_state_folder(call->project), error) : NULL;
    bool ok = watcher.store && fuzz(call, &watcher, &parsed, error);
    store_free(watcher.store);
    g_strfreev(watcher.logins);
    return ok;
}

const Command command_fuzz = {
    .name = "fuzz",
    .usage = "[OPTION]...",
    .summary = "run or resume the campaign",
    .details =
        "With no point in vivo.conf, the best ones are tagged first. Edits to vivo.conf take\n"
        "effect while it runs. The exit status is 1 if it ends with open findings or\n"
        "unexamined crashes, and 3 if it has run no input.",
    .options = options,
    .json = true,
    .run = run_fuzz,
};
