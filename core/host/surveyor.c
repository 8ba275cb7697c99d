#include "core/host/surveyor.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/hash.h"
#include "core/host/cache.h"
#include "core/host/launch.h"
#include "core/host/log.h"
#include "core/host/suite.h"
#include "core/project/logs.h"

/* The root, the failure, whether that is being overdue, the tests, and their owners. */
#define INDEX_TYPE "(ayayba" HOST_VARIANT_TYPE "au)"
#define INDEX_FORMAT "(^ay^ayba" HOST_VARIANT_TYPE "au)"

uint64_t survey_plan_hash(const SurveyPlan *plan)
{
    const Host *host = plan->host;
    g_autofree char *text =
        g_strdup_printf("%d\n%s\n%s\n%s\n%.0f", plan->is_suite, host->name, host->command,
                        host->stimulus ? host->stimulus : "", host->seconds * 1000);
    return hash_text(text) + host->guessed;
}

static char *run_path(const SurveyPlan *plan, const char *name)
{
    return g_strdup_printf("%s/survey-%016" G_GINT64_MODIFIER "x/%s",
                           workspace_records_folder(plan->workspace), survey_plan_hash(plan), name);
}

void survey_run_free(SurveyRun *run)
{
    if (!run)
        return;
    g_bytes_unref(run->log);
    g_free(run->root);
    g_ptr_array_unref(run->hosts);
    g_array_unref(run->owners);
    g_free(run->failure);
    g_free(run);
}

SurveyRun *survey_run_load(const SurveyPlan *plan)
{
    g_autofree char *index_path = run_path(plan, "index");
    g_autofree char *log_path = run_path(plan, "log");
    g_autoptr(GVariant) index = cache_read(index_path, INDEX_TYPE);
    g_autoptr(GMappedFile) log = index ? g_mapped_file_new(log_path, false, NULL) : NULL;
    if (!log)
        return NULL;
    SurveyRun *run = g_new0(SurveyRun, 1);
    run->log = g_mapped_file_get_bytes(log);
    run->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_free);
    run->owners = g_array_new(false, false, sizeof(uint32_t));
    gboolean overdue;
    g_autoptr(GVariantIter) tests = NULL;
    g_autoptr(GVariantIter) owners = NULL;
    g_variant_get(index, INDEX_FORMAT, &run->root, &run->failure, &overdue, &tests, &owners);
    run->overdue = overdue;
    if (!*run->failure)
        g_clear_pointer(&run->failure, g_free);
    const Host *host = plan->host;
    if (!plan->is_suite)
        g_ptr_array_add(run->hosts,
                        host_new(host->name, host->command, host->stimulus, host->seconds));
    for (GVariant *test; (test = g_variant_iter_next_value(tests)); g_variant_unref(test))
        g_ptr_array_add(run->hosts, host_from_variant(test));
    for (unsigned i = 0; i < run->hosts->len; i++)
        ((Host *)run->hosts->pdata[i])->guessed = host->guessed;
    for (uint32_t owner; g_variant_iter_next(owners, "u", &owner);)
        g_array_append_val(run->owners, owner);
    return run;
}

static void list_tests(const Suite *suite, GBytes *log, GVariantBuilder *tests,
                       GVariantBuilder *owners)
{
    g_autoptr(GArray) by_process = g_array_new(false, false, sizeof(uint32_t));
    const uint32_t nobody = UINT32_MAX;
    uint32_t count = 0;
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        const uint32_t *pid =
            record.kind == LOG_PROCESS ? log_take(&record.body, sizeof *pid) : NULL;
        const Host *host = pid ? suite_host(suite, (pid_t)*pid) : NULL;
        if (!host || record.process > g_bytes_get_size(log))
            continue;
        while (by_process->len <= record.process)
            g_array_append_val(by_process, nobody);
        g_array_index(by_process, uint32_t, record.process) = count++;
        g_variant_builder_add_value(tests, host_to_variant(host));
    }
    for (unsigned i = 0; i < by_process->len; i++)
        g_variant_builder_add(owners, "u", g_array_index(by_process, uint32_t, i));
}

static bool keep_run(const SurveyPlan *plan, const Launch *launch, const Suite *suite,
                     const char *failure, bool overdue, GError **error)
{
    g_autofree char *index_path = run_path(plan, "index");
    g_autofree char *log_path = run_path(plan, "log");
    g_autoptr(GBytes) log = request_folder_log(launch_request_folder(launch));
    if (!files_write(log_path, g_bytes_get_data(log, NULL), (gssize)g_bytes_get_size(log), error))
        return false;
    GVariantBuilder tests;
    GVariantBuilder owners;
    g_variant_builder_init(&tests, G_VARIANT_TYPE("a" HOST_VARIANT_TYPE));
    g_variant_builder_init(&owners, G_VARIANT_TYPE("au"));
    if (suite)
        list_tests(suite, log, &tests, &owners);
    return cache_write(index_path,
                       g_variant_new(INDEX_FORMAT, launch_root(launch), failure ? failure : "",
                                     overdue, &tests, &owners),
                       error);
}

/* For the Log view. */
static void keep_output(const SurveyPlan *plan, const Launch *launch)
{
    if (!g_str_equal(workspace_name(plan->workspace), WORKSPACE_MAIN))
        return;
    g_autofree char *path =
        logs_path(workspace_project(plan->workspace), "host-%s", plan->host->name);
    g_autofree char *output = request_folder_output(launch_request_folder(launch));
    files_write(path, output, -1, NULL);
}

/* A guessed suite ends with LAUNCH_QUIET when its time is up. That counts from its first test, as
 * it may have much to compile. */
static bool follow(Launch *launch, Suite *suite, bool guessed, LaunchEvent *event, GError **error)
{
    int64_t end = 0;
    for (int connection;;) {
        int64_t wait_us = end ? MAX(end - g_get_monotonic_time(), 0) : -1;
        if (!launch_wait(launch, wait_us, event, &connection, error))
            break;
        if (*event != LAUNCH_CONNECTED)
            return true;
        if (suite && guessed && !end)
            end = g_get_monotonic_time() + GUESSED_SUITE_US;
        bool ok = !suite || suite_add_process(suite, launch_peer(connection), error);
        close(connection);
        if (!ok)
            break;
    }
    return false;
}

static bool make_run(const SurveyPlan *plan, Task *task, GError **error)
{
    g_autofree char *folder = run_path(plan, "");
    g_autofree char *temp =
        g_build_filename(workspace_tree(plan->workspace), LAUNCH_TEMP_FOLDER, NULL);
    if (!files_remove(folder, error) || !files_make_folder(folder, error) ||
        !files_make_folder(temp, error))
        return false;
    g_autoptr(Suite) suite = NULL;
    if (plan->is_suite) {
        task_report(task, TASK_STEP, "running the tests");
        if (!(suite = suite_new(workspace_tree(plan->workspace), plan->source, folder, error)))
            return false;
    } else {
        task_report(task, TASK_STEP, "recording host \"%s\"", plan->host->name);
    }
    RequestPlan request = {.mode = REQUEST_SURVEY, .announce = plan->is_suite};
    g_autoptr(Launch) launch =
        launch_new(plan->workspace, plan->host, &request, plan->limit_us, task, error);
    LaunchEvent event;
    if (!launch || !follow(launch, suite, plan->host->guessed, &event, error))
        return false;
    if (event == LAUNCH_QUIET)
        task_report(task, TASK_NOTE,
                    "stopped the tests after %d s; to record them all, remove `tests_guessed` "
                    "from " CONFIG_FILE_NAME,
                    (int)(GUESSED_SUITE_US / G_USEC_PER_SEC));
    launch_stop(launch);
    keep_output(plan, launch);
    bool overdue = event == LAUNCH_OVERDUE && plan->host->seconds == 0;
    bool failed = overdue || (event == LAUNCH_ENDED && !process_status_ok(launch_status(launch)));
    g_autofree char *failure = failed ? launch_describe_end(launch, event) : NULL;
    return (!suite || suite_finish(suite, error)) &&
           keep_run(plan, launch, suite, failure, overdue, error);
}

SurveyRun *survey_run_new(const SurveyPlan *plan, Task *task, GError **error)
{
    g_autoptr(FileLock) lock =
        file_lock_new(workspace_records_folder(plan->workspace), FILE_LOCK_EXCLUSIVE, task, error);
    if (!lock)
        return NULL;
    g_autoptr(SurveyRun) kept = survey_run_load(plan);
    /* A suite with failing tests, or a host that has to be stopped, is still of use. */
    if (kept &&
        (!kept->failure || ((plan->is_suite || kept->overdue) && g_bytes_get_size(kept->log))))
        return g_steal_pointer(&kept);
    if (!make_run(plan, task, error))
        return NULL;
    SurveyRun *run = survey_run_load(plan);
    if (!run)
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "%s: cannot read back what the host did; check the disk",
                  workspace_records_folder(plan->workspace));
    else
        run->fresh = true;
    return run;
}
