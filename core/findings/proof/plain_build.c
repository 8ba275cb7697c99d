#include "core/findings/proof/plain_build.h"

#include <poll.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/strings.h"
#include "core/driver_build/host_program.h"
#include "core/findings/proof/host_command.h"
#include "core/host/launch.h"
#include "core/project/confinement.h"
#include "core/project/manifest.h"

#define WORKSPACE_PLAIN "plain"
#define TESTS_NEEDED "tests-needed" /* in the workspace: the suite has built some program */
#define TESTS_RAN "tests-ran"       /* among its records: the suite has run to its end */
#define REPORT_NAME "report"
#define LOOK_EVERY_MS 100
#define LOOKS_BEFORE_STOP 10
#define STOP_GRACE_US 1000000
#define RUN_LIMIT_US ((int64_t)30 * G_USEC_PER_SEC)
#define LEAKS_MAX 64
#define LEAK_HEADING "Direct leak of "

struct PlainBuild {
    const Target *target;
    const Config *config;
    Task *task;
    Workspace *workspace;
};

PlainBuild *plain_build_open(const Target *target, const Config *config, Task *task, GError **error)
{
    const Project *project = workspace_project(target_workspace(target));
    g_autoptr(PlainBuild) build = g_new(PlainBuild, 1);
    *build = (PlainBuild){target, config, task, workspace_new(project, WORKSPACE_PLAIN, error)};
    WorkspaceRecipe recipe = workspace_recipe(project, config);
    recipe.plain = true;
    if (!build->workspace || !workspace_update(build->workspace, &recipe, task, error))
        return NULL;
    return g_steal_pointer(&build);
}

void plain_build_free(PlainBuild *build)
{
    if (!build)
        return;
    workspace_free(build->workspace);
    g_free(build);
}

static char *plain_path(const PlainBuild *build, const Module *module)
{
    return g_build_filename(workspace_tree(build->workspace), module->path, NULL);
}

/* One of the host's programs that is missing, or older than `since` in microseconds; or NULL. A
 * linker makes its output executable last. */
static const Module *find_lacking_program(const PlainBuild *build, const Host *host, uint64_t since)
{
    const Program *program = target_program(build->target);
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if (module->kind != MODULE_EXECUTABLE || g_path_is_absolute(module->path) ||
            !host_command_names(build->target, host, module->path))
            continue;
        g_autofree char *path = plain_path(build, module);
        struct stat status;
        if (stat(path, &status) != 0 || !(status.st_mode & S_IXUSR) ||
            (uint64_t)manifest_nanoseconds(status.st_mtim) / 1000 < since)
            return module;
    }
    return NULL;
}

/* Starts a command in the plain tree itself. */
static Process *start_step(const PlainBuild *build, const char *command, bool confined,
                           GError **error)
{
    g_auto(GStrv) environment = workspace_environment(build->workspace);
    ProcessSpec spec = {.shell = command,
                        .cwd = workspace_tree(build->workspace),
                        .env = (const char *const *)environment,
                        .extra_env = (const char *[]){"ASAN_OPTIONS=detect_leaks=0", NULL},
                        .output_path = workspace_log_path(build->workspace),
                        .append_output = true,
                        .no_aslr = true,
                        .no_core_dumps = true,
                        .confined = confined,
                        .writable = workspace_folder(build->workspace)};
    return process_start(&spec, build->task, error);
}

/* With `may_stop`, the suite is stopped once the host's programs have been there for a while. */
static bool run_tests(const PlainBuild *build, const Host *host, uint64_t since, bool may_stop,
                      GError **error)
{
    const ConfigProject *settings = config_project(build->config);
    task_report(build->task, TASK_STEP, "building the tests");
    g_autoptr(Process) suite = start_step(
        build, settings->tests.text, settings->tests_guessed && confinement_is_available(), error);
    if (!suite)
        return false;
    int64_t deadline = g_get_monotonic_time() + settings->tests_time_us;
    unsigned looks = 0;
    while (!process_ended(suite, NULL) && g_get_monotonic_time() < deadline) {
        if (may_stop && !find_lacking_program(build, host, since))
            looks++;
        if (task_cancelled(build->task, NULL) || looks > LOOKS_BEFORE_STOP) {
            process_stop(suite, STOP_GRACE_US, NULL);
            return !task_cancelled(build->task, error);
        }
        poll(&(struct pollfd){process_end_fd(suite), POLLIN, 0}, 1, LOOK_EVERY_MS);
    }
    g_autofree char *ran =
        g_build_filename(workspace_records_folder(build->workspace), TESTS_RAN, NULL);
    return files_write(ran, "", 0, error);
}

/* For a host with a `source`. */
static bool compile_program(const PlainBuild *build, const Host *host, const char *script,
                            GError **error)
{
    g_autofree char *done =
        g_strdup_printf("%s/compiled-%" G_GINT64_MODIFIER "x",
                        workspace_records_folder(build->workspace), hash_text(script));
    if (g_file_test(done, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *path = g_strconcat(done, ".sh", NULL);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *command = g_strconcat("sh -e ", quoted, NULL);
    task_report(build->task, TASK_STEP, "compiling host \"%s\"", host->name);
    g_autoptr(Process) compiler =
        files_write(path, script, -1, error) ? start_step(build, command, false, error) : NULL;
    ProcessStatus status;
    if (!compiler || !process_wait(compiler, &status, error))
        return false;
    if (!process_status_ok(&status))
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "its source does not build; see %s",
                         workspace_log_path(build->workspace));
    return files_write(done, "", 0, error);
}

bool plain_build_prepare_host(PlainBuild *build, const Host *host, GError **error)
{
    const char *records = workspace_records_folder(build->workspace);
    g_autoptr(FileLock) lock = file_lock_new(records, FILE_LOCK_EXCLUSIVE, build->task, error);
    if (!lock)
        return false;
    g_autofree char *script =
        host_program_script(target_workspace(build->target), target_program(build->target),
                            config_find_host(build->config, host->name));
    if (script)
        return compile_program(build, host, script, error);
    g_autofree char *needed =
        g_build_filename(workspace_folder(build->workspace), TESTS_NEEDED, NULL);
    g_autofree char *ran = g_build_filename(records, TESTS_RAN, NULL);
    /* A later build does not bring the suite's programs up to date. */
    uint64_t since =
        g_file_test(needed, G_FILE_TEST_EXISTS) ? workspace_stamp(build->workspace) : 0;
    bool suite_may_help =
        config_project(build->config)->tests.text && !g_file_test(ran, G_FILE_TEST_EXISTS);
    if (!suite_may_help || !find_lacking_program(build, host, since))
        return true;
    if (!files_write(needed, "", 0, error) || !run_tests(build, host, since, true, error))
        return false;
    /* make removes the file that it was at when it is stopped. */
    if (g_file_test(ran, G_FILE_TEST_EXISTS) || !find_lacking_program(build, host, since))
        return true;
    return run_tests(build, host, since, false, error);
}

static void add_plain_modules(const PlainBuild *build, GArray *changes, GStringChunk *paths)
{
    const Program *program = target_program(build->target);
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if ((module->kind != MODULE_EXECUTABLE && module->kind != MODULE_SHARED) ||
            module->instrumented == INSTRUMENTED_NONE || g_path_is_absolute(module->path))
            continue;
        g_autofree char *twin = plain_path(build, module);
        TreeChange change = {TREE_MAKE_LINK, module->path, g_string_chunk_insert(paths, twin), 0};
        g_array_append_val(changes, change);
    }
}

/* The reports go to files, since the command may redirect the standard error. */
static GStrv extra_environment(const PlainBuild *build, const Host *host, const char *folder,
                               const char *asan_options)
{
    g_autofree char *common =
        g_strdup_printf("symbolize=0:color=never:log_path=\"%s/" REPORT_NAME "\"", folder);
    GPtrArray *extra = g_ptr_array_new();
    g_ptr_array_add(extra, g_strconcat("INPUT=", folder, "/input", NULL));
    g_ptr_array_add(extra, g_strdup("VIVO_PLAIN=1"));
    g_ptr_array_add(extra, g_strconcat("ASAN_OPTIONS=", asan_options, ":", common, NULL));
    g_ptr_array_add(extra, g_strconcat("LSAN_OPTIONS=", common, NULL));
    g_ptr_array_add(extra, g_strconcat("UBSAN_OPTIONS=print_stacktrace=1:report_error_type=1:"
                                       "handle_abort=1:",
                                       common, NULL));
    if (host->command)
        g_ptr_array_add(extra, g_strconcat("TMPDIR=", target_tree(build->target),
                                           "/" LAUNCH_TEMP_FOLDER, NULL));
    return strings_end(extra);
}

/* The process removes `folder` when it is freed. */
static Process *start_host(const PlainBuild *build, const Delivery *delivery, const char *folder,
                           const char *asan_options, GError **error)
{
    const Host *host = delivery->host;
    g_autofree char *input = g_build_filename(folder, "input", NULL);
    size_t size;
    const char *bytes = g_bytes_get_data(delivery->file, &size);
    if (!files_write(input, bytes, (gssize)size, error))
        return NULL;
    g_autoptr(GStringChunk) paths = g_string_chunk_new(1024);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(TreeChange));
    for (guint i = 0; i < host->changes->len; i++)
        g_array_append_vals(changes, host->changes->pdata[i], 1);
    add_plain_modules(build, changes, paths);
    g_auto(GStrv) environment = workspace_environment(target_workspace(build->target));
    g_auto(GStrv) extra = extra_environment(build, host, folder, asan_options);
    g_autofree char *output = g_build_filename(folder, "output", NULL);
    ProcessSpec spec = {
        .shell = delivery->command,
        .cwd = target_tree(build->target),
        .env = (const char *const *)(host->environment ? host->environment : environment),
        .extra_env = (const char *const *)extra,
        .stdin_path = host->input,
        .output_path = output,
        .timeout_us = MIN(target_host_limit(build->target, host), RUN_LIMIT_US),
        .no_aslr = true,
        .no_core_dumps = true,
        .temp_folder = folder,
        .private_tree = target_tree(build->target),
        .changes = (const TreeChange *)changes->data,
        .change_count = changes->len,
        /* The file was made to mislead the program, and no sandbox takes its writes back. */
        .confined = confinement_is_available(),
    };
    return process_start(&spec, build->task, error);
}

static void add_report(const PlainBuild *build, const char *text, Symbolizer *symbolizer,
                       GPtrArray *reports)
{
    const Program *program = target_program(build->target);
    Report *first = report_symbolize(text, program, symbolizer);
    g_ptr_array_add(reports, first);
    const char *leak = strstr(text, LEAK_HEADING);
    if (first->class != CRASH_LEAK || !leak)
        return;
    /* The host's own leaks may come before the one that is looked for. */
    g_autofree char *heading = g_strndup(text, (size_t)(leak - text));
    while ((leak = strstr(leak + 1, LEAK_HEADING)) && reports->len < LEAKS_MAX) {
        g_autofree char *alone = g_strconcat(heading, leak, NULL);
        g_ptr_array_add(reports, report_symbolize(alone, program, symbolizer));
    }
}

/* A failed assertion is only in the program's own output. */
static char *read_assertion(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "output", NULL);
    g_autoptr(GMappedFile) output = g_mapped_file_new(path, false, NULL);
    size_t size = output ? g_mapped_file_get_length(output) : 0;
    const char *text = size ? g_mapped_file_get_contents(output) : "";
    const char *start = memmem(text, size, "Assertion `", strlen("Assertion `"));
    if (!start)
        return g_strdup("");
    return g_strndup(start, MIN(size - (size_t)(start - text), REPORT_MAX_LINE));
}

static void read_reports(const PlainBuild *build, const char *folder, const char *root,
                         GPtrArray *reports)
{
    const char *plain_tree = workspace_tree(build->workspace);
    g_autoptr(Symbolizer) symbolizer =
        symbolizer_new_for_tree(target_program(build->target), plain_tree);
    g_autofree char *assertion = read_assertion(folder);
    g_autofree char *linked = g_strconcat("(", root, "/", NULL);
    g_autofree char *twin = g_strconcat("(", plain_tree, "/", NULL);
    g_auto(GStrv) names = files_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *raw =
            g_str_has_prefix(*name, REPORT_NAME ".") ? files_read(path, NULL, NULL) : NULL;
        if (!raw)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%.*s\n%s", (int)strcspn(assertion, "\n"), assertion, raw);
        g_string_replace(text, linked, twin, 0);
        add_report(build, text->str, symbolizer, reports);
    }
}

PlainRun *plain_build_run(const PlainBuild *build, const Delivery *delivery,
                          const char *asan_options, GError **error)
{
    g_autofree char *folder = files_make_temp_folder(error);
    if (!folder)
        return NULL;
    g_autoptr(Process) process = start_host(build, delivery, folder, asan_options, error);
    if (!process) {
        files_remove(folder, NULL);
        return NULL;
    }
    g_autoptr(PlainRun) run = g_new0(PlainRun, 1);
    run->reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    if (!process_wait(process, &run->status, error))
        return NULL;
    read_reports(build, folder, process_tree_root(process), run->reports);
    return g_steal_pointer(&run);
}

void plain_run_free(PlainRun *run)
{
    if (!run)
        return;
    g_ptr_array_unref(run->reports);
    g_free(run);
}
