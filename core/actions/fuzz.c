#include "core/actions/fuzz.h"

#include "core/campaign/control.h"
#include "core/fleet/machine.h"
#include "core/history/diff.h"
#include "core/store/finding_rows.h"

typedef struct {
    const Project *project;
    const FuzzPlan *plan;
    Task *task;
    Store *store;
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

static GArray *find_changed(const Target *target, void *data, GError **error)
{
    const FuzzRun *run = data;
    const char *revision = run->plan->changed_since;
    GArray *changed =
        diff_changed_functions(run->project, target_program(target), revision, run->task, error);
    if (changed)
        task_report(run->task, TASK_NOTE, "functions changed since %s: %u", revision, changed->len);
    return changed;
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
static void note_progress(const Config *config, void *data)
{
    FuzzRun *run = data;
    if (!run->machines)
        start_machines(run);
    if (run->plan->progress)
        run->plan->progress(config, run->store, run->plan->data);
}

static bool run_campaign(FuzzRun *run, FuzzResult *result, GError **error)
{
    result->claim = control_claim(run->project, error);
    if (!result->claim)
        return false;
    run->store = store_open(project_state_folder(run->project), error);
    if (!run->store)
        return false;
    CampaignOptions options = run->plan->campaign;
    options.points = (const char *const *)run->points;
    options.favoured = run->plan->changed_since ? find_changed : NULL;
    options.progress = note_progress;
    options.data = run;
    bool ok = campaign_run(run->project, &options, run->task, &result->summary, error);
    stop_machines(run);
    if (!ok)
        return false;
    result->status = status_read_final(result->summary.config, run->store, error);
    if (!result->status)
        return false;
    return findings_count_open(run->store, options.points, &result->open_findings, error);
}

FuzzResult *action_fuzz(const Project *project, const FuzzPlan *plan, Task *task, GError **error)
{
    g_autoptr(FuzzResult) result = g_new0(FuzzResult, 1);
    FuzzRun run = {.project = project, .plan = plan, .task = task};
    bool ok = resolve_points(&run, error) && run_campaign(&run, result, error);
    store_free(run.store);
    g_strfreev(run.points);
    return ok ? g_steal_pointer(&result) : NULL;
}

void fuzz_result_free(FuzzResult *result)
{
    if (!result)
        return;
    g_clear_pointer(&result->summary.config, config_unref);
    coverage_summary_clear(&result->summary.coverage);
    g_clear_pointer(&result->status, status_free);
    g_clear_pointer(&result->claim, file_lock_free);
    g_free(result);
}
