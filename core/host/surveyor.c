#include "core/host/surveyor.h"

#include <signal.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/load.h"
#include "core/host/launch.h"
#include "core/host/log.h"
#include "core/host/suite.h"
#include "core/project/logs.h"

/* The beginning of a suite: from its first test on, and what it may take to get there. */
#define BEGINNING_US ((int64_t)2 * G_USEC_PER_SEC)
#define FIRST_TEST_US ((int64_t)4 * G_USEC_PER_SEC)

#define LOOK_EVERY_US 100000

/* Each save makes a campaign start its points anew, so saves get rarer, and each must add enough.
 */
#define SAVE_GAP_US G_USEC_PER_SEC
#define SAVE_GAP_PART 0.5 /* of the time so far */
#define SAVE_GROWTH 1.1   /* in the functions that tests have reached */

typedef struct {
    const SurveyPlan *plan;
    bool is_first;
    Task *task;
    Launch *launch;
    Suite *suite; /* NULL for a [host] */
    int64_t began;
    int64_t first_test_at; /* or 0 */
    unsigned n_tests;
    pid_t wanted;        /* the process of the plan's wanted test, or 0 */
    GHashTable *reached; /* the ids of functions, also of earlier runs */
    unsigned n_reached_saved;
    int64_t save_at;
} Surveyor;

static void surveyor_clear(Surveyor *surveyor)
{
    launch_free(surveyor->launch);
    suite_free(surveyor->suite);
    g_hash_table_unref(surveyor->reached);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surveyor, surveyor_clear)

static void note_reached(Surveyor *surveyor, GBytes *log)
{
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        const uint64_t *id = record.kind == LOG_REACHED ? log_take(&record.body, sizeof *id) : NULL;
        if (id)
            g_hash_table_add(surveyor->reached, GSIZE_TO_POINTER(*id));
    }
}

static void list_tests(const Suite *suite, SurveyRun *run)
{
    const uint32_t nobody = UINT32_MAX;
    LogCursor cursor = log_cursor(run->log);
    for (LogRecord record; log_next(&cursor, &record);) {
        const uint32_t *pid =
            record.kind == LOG_PROCESS ? log_take(&record.body, sizeof *pid) : NULL;
        const Host *host = pid ? suite_host(suite, (pid_t)*pid) : NULL;
        if (!host || record.process > g_bytes_get_size(run->log))
            continue;
        while (run->owners->len <= record.process)
            g_array_append_val(run->owners, nobody);
        g_array_index(run->owners, uint32_t, record.process) = run->hosts->len;
        g_ptr_array_add(run->hosts, (Host *)host);
    }
}

/* `event` is LAUNCH_QUIET if the suite has not ended. */
static bool save_run(const Surveyor *surveyor, LaunchEvent event, GError **error)
{
    const Launch *launch = surveyor->launch;
    g_autoptr(SurveyRun) run = g_new(SurveyRun, 1);
    *run = (SurveyRun){
        .log = request_folder_log(launch_request_folder(launch)),
        .root = g_strdup(launch_root(launch)),
        .hosts = g_ptr_array_new(),
        .owners = g_array_new(false, false, sizeof(uint32_t)),
        .overdue = event == LAUNCH_OVERDUE && surveyor->plan->host->seconds == 0,
        .is_partial = event == LAUNCH_QUIET,
    };
    if (run->overdue || (event == LAUNCH_ENDED && !process_status_ok(launch_status(launch))))
        run->failure = launch_describe_end(launch, event);
    if (surveyor->suite)
        list_tests(surveyor->suite, run);
    return survey_run_save(run, surveyor->plan, surveyor->is_first, error);
}

static bool save_if_due(Surveyor *surveyor, GError **error)
{
    int64_t now = g_get_monotonic_time();
    if (surveyor->is_first || now < surveyor->save_at)
        return true;
    int64_t gap_us = MAX(SAVE_GAP_US, (int64_t)((double)(now - surveyor->began) * SAVE_GAP_PART));
    surveyor->save_at = now + gap_us;
    g_autoptr(GBytes) log = request_folder_log(launch_request_folder(surveyor->launch));
    note_reached(surveyor, log);
    if (g_hash_table_size(surveyor->reached) <= surveyor->n_reached_saved * SAVE_GROWTH)
        return true;
    surveyor->n_reached_saved = g_hash_table_size(surveyor->reached);
    return suite_complete_hosts(surveyor->suite, error) && save_run(surveyor, LAUNCH_QUIET, error);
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

static bool has_enough(const Surveyor *surveyor)
{
    const SurveyPlan *plan = surveyor->plan;
    int64_t now = g_get_monotonic_time();
    if (plan->wanted_test)
        return surveyor->wanted && kill(surveyor->wanted, 0) != 0;
    if (plan->extent != SUITE_BEGINNING)
        return false;
    if (surveyor->first_test_at)
        return now - surveyor->first_test_at > time_limit_under_load(BEGINNING_US);
    return plan->may_cut_build && now - surveyor->began > time_limit_under_load(FIRST_TEST_US);
}

static bool take_test(Surveyor *surveyor, pid_t pid, GError **error)
{
    if (!suite_add_process(surveyor->suite, pid, error))
        return false;
    if (!surveyor->first_test_at)
        surveyor->first_test_at = g_get_monotonic_time();
    const Host *test = suite_host(surveyor->suite, pid);
    if (test)
        task_set_progress(surveyor->task, "%u so far, now %s", ++surveyor->n_tests, test->name);
    if (test && g_strcmp0(test->name, surveyor->plan->wanted_test) == 0)
        surveyor->wanted = pid;
    return true;
}

/* A suite ends with LAUNCH_QUIET once the plan has enough of it. */
static bool follow(Surveyor *surveyor, LaunchEvent *event, GError **error)
{
    int64_t wait_us = surveyor->suite ? LOOK_EVERY_US : -1;
    for (int connection; launch_wait(surveyor->launch, wait_us, event, &connection, error);) {
        if (*event == LAUNCH_CONNECTED) {
            bool ok = !surveyor->suite || take_test(surveyor, launch_peer(connection), error);
            close(connection);
            if (!ok)
                return false;
        } else if (*event != LAUNCH_QUIET) {
            return true;
        }
        if (surveyor->suite && has_enough(surveyor)) {
            *event = LAUNCH_QUIET;
            return true;
        }
        if (!save_if_due(surveyor, error))
            return false;
    }
    return false;
}

/* `part` is what is kept of the suite, or NULL. */
static bool make_run(const SurveyPlan *plan, const SurveyRun *part, Task *task, GError **error)
{
    g_autofree char *folder = survey_plan_folder(plan);
    if (!part && (!files_remove(folder, error) || !files_make_folder(folder, error)))
        return false;
    g_auto(Surveyor) surveyor = {.plan = plan,
                                 .is_first = part == NULL,
                                 .task = task,
                                 .began = g_get_monotonic_time(),
                                 .reached = g_hash_table_new(NULL, NULL)};
    for (const SurveyRun *run = part; run; run = run->earlier)
        note_reached(&surveyor, run->log);
    surveyor.n_reached_saved = g_hash_table_size(surveyor.reached);
    if (plan->is_suite) {
        task_report(task, TASK_STEP, "running the tests");
        task_set_progress(task, "none has started yet");
        const char *tree = workspace_tree(plan->workspace);
        g_autofree char *temp = g_build_filename(tree, LAUNCH_TEMP_FOLDER, NULL);
        if (!files_make_folder(temp, error) ||
            !(surveyor.suite = suite_new(tree, plan->source, folder, error)))
            return false;
    } else {
        task_report(task, TASK_STEP, "recording host \"%s\"", plan->host->name);
    }
    RequestPlan request = {.mode = REQUEST_SURVEY, .announce = plan->is_suite};
    surveyor.launch =
        launch_new(plan->workspace, plan->host, &request, plan->limit_us, task, error);
    LaunchEvent event;
    if (!surveyor.launch || !follow(&surveyor, &event, error))
        return false;
    launch_stop(surveyor.launch);
    keep_output(plan, surveyor.launch);
    return (!surveyor.suite || suite_finish(surveyor.suite, error)) &&
           save_run(&surveyor, event, error);
}

static bool serves(const SurveyRun *kept, const SurveyPlan *plan)
{
    if (!kept)
        return false;
    /* A suite with failing tests, or a host that has to be stopped, is still of use. */
    if (kept->failure)
        return (plan->is_suite || kept->overdue) && (g_bytes_get_size(kept->log) || kept->earlier);
    if (!kept->is_partial)
        return true;
    if (plan->wanted_test)
        return survey_run_has_host(kept, plan->wanted_test);
    if (plan->extent == SUITE_BEGINNING && !plan->may_cut_build)
        return kept->hosts->len > 0;
    return plan->extent != SUITE_ALL;
}

SurveyRun *survey_run_new(const SurveyPlan *plan, Task *task, GError **error)
{
    /* Without the lock, which whoever records the rest of a suite holds for long. */
    g_autoptr(SurveyRun) kept = survey_run_load(plan);
    if (serves(kept, plan))
        return g_steal_pointer(&kept);
    g_autofree char *folder = survey_plan_folder(plan);
    g_autofree char *lock_path = g_strconcat(folder, ".lock", NULL);
    g_autoptr(FileLock) lock = file_lock_new(lock_path, FILE_LOCK_EXCLUSIVE, task, error);
    if (!lock)
        return NULL;
    survey_run_free(kept);
    kept = survey_run_load(plan);
    if (serves(kept, plan))
        return g_steal_pointer(&kept);
    if (!make_run(plan, kept && kept->is_partial ? kept : NULL, task, error))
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
