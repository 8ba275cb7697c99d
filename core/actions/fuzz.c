#include "core/actions/fuzz.h"

#include "core/campaign/activity.h"
#include "core/campaign/control.h"
#include "core/findings/record/finding.h"
#include "core/findings/record/verdict_file.h"
#include "core/fleet/machine.h"
#include "core/history/base_check.h"
#include "core/history/changed_coverage.h"
#include "core/history/changed_lines.h"

typedef struct {
    const Project *project;
    const FuzzPlan *plan;
    Task *task;
    Store *store;
    char *base;          /* the commit that `changed_since` names, or NULL */
    GStrv points;        /* as vivo.conf names them; NULL for all */
    GPtrArray *machines; /* NULL until they have been started */
} FuzzRun;

static bool resolve_points(FuzzRun *run, GError **error)
{
    const char *const *given = run->plan->campaign.points;
    if (!given)
        return true;
    g_autoptr(Config) config = project_load_config(run->project, error);
    if (!config)
        return false;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (; *given; given++)
        g_strv_builder_add(names, config_resolve_point(config, *given));
    run->points = g_strv_builder_end(names);
    return true;
}

/* Before the build, and once only, since a branch may move. */
static bool resolve_base(FuzzRun *run, GError **error)
{
    if (!run->plan->changed_since)
        return true;
    g_autoptr(Repo) repo = repo_open(run->project, error);
    run->base = repo ? repo_resolve(repo, run->plan->changed_since, error) : NULL;
    return run->base != NULL;
}

static GArray *find_changed(const Target *target, void *data, GError **error)
{
    const FuzzRun *run = data;
    const Program *program = target_program(target);
    g_autoptr(GArray) lines =
        changed_lines_find(run->project, program, run->base, run->task, error);
    if (!lines)
        return NULL;
    GArray *blocks = changed_lines_blocks(program, lines);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = program_block(program, g_array_index(blocks, uint32_t, i));
        g_hash_table_add(functions, GUINT_TO_POINTER(block->function));
    }
    task_report(run->task, TASK_NOTE, "functions changed since %s: %u", run->plan->changed_since,
                g_hash_table_size(functions));
    return blocks;
}

/* For `vivo fuzz` on the other machines. They have no limit, as they end with this campaign. */
static GStrv remote_arguments(const FuzzRun *run)
{
    const CampaignOptions *options = &run->plan->campaign;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "--schedule", schedule_mode_name(options->schedule), NULL);
    if (options->engine == ENGINE_FORK)
        g_strv_builder_add_many(words, "--engine", "fork", NULL);
    if (run->plan->changed_since)
        g_strv_builder_add_many(words, "--changed-since", run->plan->changed_since, NULL);
    if (options->jobs) {
        g_autofree char *jobs = g_strdup_printf("%u", options->jobs);
        g_strv_builder_add_many(words, "--jobs", jobs, NULL);
    }
    for (char **point = run->points; point && *point; point++)
        g_strv_builder_add_many(words, "--point", *point, NULL);
    return g_strv_builder_end(words);
}

static void start_machines(FuzzRun *run)
{
    run->machines = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
    g_auto(GStrv) arguments = remote_arguments(run);
    for (const char *const *login = run->plan->machines; login && *login; login++)
        g_ptr_array_add(run->machines,
                        machine_start(run->project, *login, (const char *const *)arguments,
                                      run->plan->merge_every_us, run->task));
}

static void stop_machines(FuzzRun *run)
{
    if (!run->machines)
        return;
    if (run->machines->len)
        task_report(run->task, TASK_STEP, "merging a last time");
    for (unsigned i = 0; i < run->machines->len; i++)
        machine_stop(run->machines->pdata[i]);
    g_clear_pointer(&run->machines, g_ptr_array_unref);
}

/* The machines start once the campaign here runs, since by then vivo.conf has points and is known
 * to work. */
static void note_progress(const CampaignProgress *progress, void *data)
{
    FuzzRun *run = data;
    if (!run->machines)
        start_machines(run);
    if (run->plan->progress)
        run->plan->progress(progress, run->store, run->plan->data);
}

static bool check_base(const FuzzRun *run, FuzzResult *result, GError **error)
{
    g_clear_pointer(&result->base_checks, g_ptr_array_unref);
    if (!run->plan->checks_base)
        return true;
    g_auto(GStrv) ids = findings_list_open(run->store, (const char *const *)run->points, error);
    g_autoptr(History) history =
        ids ? history_open(run->project, result->summary.config, error) : NULL;
    if (!history)
        return false;
    result->base_checks =
        base_checks_run(history, run->store, (const char *const *)ids, run->base, run->task, error);
    return result->base_checks != NULL;
}

static bool measure_changes(const FuzzRun *run, FuzzResult *result, GError **error)
{
    const Config *config = result->summary.config;
    g_autoptr(Target) target = run->base ? target_open_built(run->project, config, NULL) : NULL;
    if (!target)
        return true;
    /* It is quick, and is wanted after Ctrl-C too. */
    result->changed_files =
        changed_coverage_measure(target, config, run->store, run->base, NULL, error);
    return result->changed_files != NULL;
}

static void summary_clear(CampaignSummary *summary)
{
    g_clear_pointer(&summary->config, config_unref);
    coverage_summary_clear(&summary->coverage);
}

/* Takes what a campaign has used off the limits. False if nothing is left. */
static bool reduce_limits(CampaignOptions *options, const CampaignSummary *used)
{
    if ((options->seconds > 0 && used->seconds >= options->seconds) ||
        (options->execs && used->execs >= options->execs))
        return false;
    if (options->seconds > 0)
        options->seconds -= used->seconds;
    if (options->execs)
        options->execs -= used->execs;
    return true;
}

/* A campaign that has stopped on a finding which the base has too is resumed. */
static bool run_until_done(FuzzRun *run, CampaignOptions options, FuzzResult *result,
                           GError **error)
{
    CampaignSummary *summary = &result->summary;
    for (bool goes_on = true; goes_on;) {
        summary_clear(summary);
        CampaignSummary before = *summary;
        if (!campaign_run(run->project, &options, run->task, summary, error))
            return false;
        goes_on = run->plan->checks_base && summary->stopped_on_finding &&
                  reduce_limits(&options, summary);
        if (!goes_on)
            stop_machines(run);
        if (!check_base(run, result, error))
            return false;
        goes_on = goes_on && base_checks_count_new(result->base_checks) == 0 &&
                  !task_cancelled(run->task, NULL);
        summary->seconds += before.seconds;
        summary->execs += before.execs;
        summary->scheduling_seconds += before.scheduling_seconds;
    }
    return true;
}

static bool count_findings(Store *store, const char *const *points, FuzzResult *result,
                           GError **error)
{
    g_auto(GStrv) open = findings_list_open(store, points, error);
    g_autoptr(GPtrArray) all = open ? findings_list(store, NULL, error) : NULL;
    if (!all)
        return false;
    result->open_findings = g_strv_length(open);
    for (guint i = 0; i < all->len; i++) {
        const Finding *finding = all->pdata[i];
        if (finding->category >= CATEGORY_LIMIT &&
            g_strv_contains((const char *const *)open, finding->id))
            result->open_apart++;
        if (finding_is_dismissed(finding) && (!points || g_strv_contains(points, finding->point)))
            result->dismissed_findings++;
    }
    return true;
}

static bool run_campaign(FuzzRun *run, FuzzResult *result, GError **error)
{
    result->claim = control_claim(run->project, error);
    if (!result->claim)
        return false;
    machine_statuses_clear(run->project);
    g_autoptr(ActivityWriter) activity = activity_writer_new(run->project, run->task);
    run->store = store_open(project_state_folder(run->project), error);
    if (!run->store || !verdict_file_follow(run->store, run->project, error))
        return false;
    CampaignOptions options = run->plan->campaign;
    options.points = (const char *const *)run->points;
    options.favoured = run->base ? find_changed : NULL;
    options.progress = note_progress;
    options.data = run;
    bool ok = run_until_done(run, options, result, error);
    stop_machines(run);
    if (!ok || !measure_changes(run, result, error))
        return false;
    result->status = status_read_final(run->project, result->summary.config, run->store, error);
    if (!result->status)
        return false;
    return count_findings(run->store, options.points, result, error);
}

FuzzResult *action_fuzz(const Project *project, const FuzzPlan *plan, Task *task, GError **error)
{
    g_autoptr(FuzzResult) result = g_new0(FuzzResult, 1);
    FuzzRun run = {.project = project, .plan = plan, .task = task};
    result->base = plan->changed_since;
    bool ok = resolve_points(&run, error) && resolve_base(&run, error) &&
              run_campaign(&run, result, error);
    store_free(run.store);
    g_strfreev(run.points);
    g_free(run.base);
    return ok ? g_steal_pointer(&result) : NULL;
}

void fuzz_result_free(FuzzResult *result)
{
    if (!result)
        return;
    summary_clear(&result->summary);
    g_clear_pointer(&result->changed_files, g_ptr_array_unref);
    g_clear_pointer(&result->base_checks, g_ptr_array_unref);
    g_clear_pointer(&result->status, status_free);
    g_clear_pointer(&result->claim, file_lock_free);
    g_free(result);
}
