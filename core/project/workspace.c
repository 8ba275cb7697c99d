#include "core/project/workspace.h"

#include <poll.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/project/build_progress.h"
#include "core/project/build_remedy.h"
#include "core/project/disk_space.h"
#include "core/project/names.h"
#include "core/project/shims.h"
#include "core/project/sync.h"
#include "core/project/tools.h"
#include "plugins/wire/build_remark.h"

#define WORK_FOLDER "work"
#define MANIFEST_FILE "manifest"
#define SHIMS_FOLDER "shims"
#define STATE_FILE "state"
#define STATE_GROUP "workspace 1"

enum {
    LOG_LINES = 15,
    LOG_COLUMNS = 240,
    RETRY_MS = 100
};

struct Workspace {
    Project *project;
    char *name;
    char *folder;
    char *tree;
    char *keep;
    char *records;
    char *log;
    char *manifest_path;
    char *state_path;
    char *lock_path; /* beside the folder, so that it survives a removal */
    FileLock *lock;
    bool build_failed;
};

typedef enum {
    FRESHNESS_CURRENT,
    FRESHNESS_DATA_CHANGED, /* but no code, as far as names tell */
    FRESHNESS_STALE,
} Freshness;

WorkspaceRecipe workspace_recipe(const Project *project, const Config *config)
{
    const ConfigProject *settings = config_project(config);
    return (WorkspaceRecipe){.source = project_root(project),
                             .build = settings->build.text,
                             .cflags = settings->cflags.text,
                             .sanitizers = settings->sanitizers};
}

static bool make_folders(const Workspace *workspace, GError **error)
{
    /* GIT_CEILING_DIRECTORIES cannot hold a colon. A .git file that is no link stops git too. */
    g_autofree char *barrier = g_build_filename(workspace->folder, ".git", NULL);
    return files_make_folder(workspace->tree, error) && files_make_folder(workspace->keep, error) &&
           files_make_folder(workspace->records, error) &&
           (!strchr(workspace->folder, ':') || files_write(barrier, "", 0, error));
}

Workspace *workspace_new(const Project *project, const char *name, GError **error)
{
    if (!*name || *name == '.' || strchr(name, '/')) {
        error_set(error, VIVO_ERROR_USAGE, "\"%s\" cannot name a workspace", name);
        return NULL;
    }
    g_autoptr(Workspace) workspace = g_new0(Workspace, 1);
    char *folder = g_build_filename(project_state_folder(project), WORK_FOLDER, name, NULL);
    workspace->name = g_strdup(name);
    workspace->project = project_ref((Project *)project);
    workspace->folder = folder;
    workspace->tree = g_build_filename(folder, "tree", NULL);
    workspace->keep = g_build_filename(folder, "keep", NULL);
    workspace->records = g_build_filename(folder, "records", NULL);
    workspace->log = g_build_filename(folder, "build.log", NULL);
    workspace->manifest_path = g_build_filename(folder, MANIFEST_FILE, NULL);
    workspace->state_path = g_build_filename(folder, STATE_FILE, NULL);
    workspace->lock_path = g_strconcat(folder, ".lock", NULL);
    return make_folders(workspace, error) ? g_steal_pointer(&workspace) : NULL;
}

void workspace_free(Workspace *workspace)
{
    if (!workspace)
        return;
    workspace_unlock(workspace);
    char *texts[] = {workspace->name,          workspace->folder,     workspace->tree,
                     workspace->keep,          workspace->records,    workspace->log,
                     workspace->manifest_path, workspace->state_path, workspace->lock_path};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    project_unref(workspace->project);
    g_free(workspace);
}

static GKeyFile *load_state(const Workspace *workspace)
{
    GKeyFile *state = g_key_file_new();
    g_key_file_load_from_file(state, workspace->state_path, G_KEY_FILE_NONE, NULL);
    return state;
}

static uint64_t state_number(const Workspace *workspace, const char *key)
{
    g_autoptr(GKeyFile) state = load_state(workspace);
    return g_key_file_get_uint64(state, STATE_GROUP, key, NULL);
}

uint64_t workspace_stamp(const Workspace *workspace)
{
    return state_number(workspace, "stamp");
}

double workspace_longest_build_seconds(const Workspace *workspace)
{
    return (double)state_number(workspace, "longest_build_us") / G_USEC_PER_SEC;
}

/* All that makes earlier output worthless when it changes. */
static uint64_t hash_recipe(const Workspace *workspace, const WorkspaceRecipe *recipe)
{
    g_autofree char *text =
        g_strjoin("\n", workspace->tree, recipe->build, recipe->sanitizers, recipe->cflags, NULL);
    return hash_bytes(tools_hash(), text, strlen(text));
}

static bool save_state(const Workspace *workspace, const WorkspaceRecipe *recipe, uint64_t stamp,
                       uint64_t longest_us, GError **error)
{
    g_autoptr(GKeyFile) state = g_key_file_new();
    g_key_file_set_uint64(state, STATE_GROUP, "longest_build_us", longest_us);
    g_key_file_set_uint64(state, STATE_GROUP, "recipe", hash_recipe(workspace, recipe));
    g_key_file_set_uint64(state, STATE_GROUP, "stamp", stamp);
    g_key_file_set_string(state, STATE_GROUP, "sanitizers",
                          recipe->sanitizers ? recipe->sanitizers : "address");
    g_key_file_set_string(state, STATE_GROUP, "cflags", recipe->cflags ? recipe->cflags : "");
    g_key_file_set_boolean(state, STATE_GROUP, "plain", recipe->plain);
    g_autofree char *text = g_key_file_to_data(state, NULL, NULL);
    return files_write(workspace->state_path, text, -1, error);
}

/* The last sync, if what was built from it can be built upon. */
static Manifest *load_usable_manifest(const Workspace *workspace, const WorkspaceRecipe *recipe)
{
    bool usable = state_number(workspace, "recipe") == hash_recipe(workspace, recipe);
    return usable ? manifest_load(workspace->manifest_path) : NULL;
}

size_t workspace_distance(const Workspace *workspace, const char *folder,
                          const WorkspaceRecipe *recipe, Manifest *sources)
{
    g_autofree char *state = g_build_filename(folder, STATE_FILE, NULL);
    g_autofree char *manifest = g_build_filename(folder, MANIFEST_FILE, NULL);
    Workspace copy = {.tree = workspace->tree, .state_path = state, .manifest_path = manifest};
    g_autoptr(Manifest) before =
        workspace_stamp(&copy) ? load_usable_manifest(&copy, recipe) : NULL;
    if (!before ||
        sync_needs_clean_tree(&(TreeSync){.before = before, .after = sources}, recipe->build))
        return SIZE_MAX;
    g_autoptr(GPtrArray) differences = manifest_differences(before, sources);
    return differences->len;
}

static GStrv prepend_variable(GStrv env, const char *name, const char *first, const char *fallback)
{
    const char *rest = g_environ_getenv(env, name);
    g_autofree char *value = g_strjoin(":", first, rest && *rest ? rest : fallback, NULL);
    return g_environ_setenv(env, name, value, true);
}

GStrv workspace_environment(const Workspace *workspace)
{
    /* Set when vivo is run by make, by a git hook or by `git bisect run`. */
    static const char *const outer[] = {"MAKEFLAGS",      "MFLAGS",        "MAKELEVEL",
                                        "GIT_DIR",        "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                        "GIT_COMMON_DIR", "GIT_PREFIX",    "OLDPWD"};
    g_autoptr(GKeyFile) state = load_state(workspace);
    g_autofree char *sanitizers = g_key_file_get_string(state, STATE_GROUP, "sanitizers", NULL);
    g_autofree char *cflags = g_key_file_get_string(state, STATE_GROUP, "cflags", NULL);
    const char *const settings[][2] = {
        {"CC", "vivo-cc"},
        {"CXX", "vivo-c++"},
        {"PWD", workspace->tree},
        {"VIVO_ROOT", workspace->tree},
        {"VIVO_KEEP", workspace->keep},
        {"VIVO_SANITIZERS", sanitizers ? sanitizers : "address"},
        {"VIVO_CFLAGS", cflags ? cflags : ""},
        {"CCACHE_DISABLE", "1"},
        {"VIVO_PLAIN", g_key_file_get_boolean(state, STATE_GROUP, "plain", NULL) ? "1" : ""},
    };
    GStrv env = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(outer); i++)
        env = g_environ_unsetenv(env, outer[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        env = g_environ_setenv(env, settings[i][0], settings[i][1], true);
    g_autofree char *temp = realpath(g_get_tmp_dir(), NULL);
    if (!temp || files_relative(project_root(workspace->project), temp))
        env = g_environ_unsetenv(env, "TMPDIR");
    g_autofree char *shims = install_lib_path("shims");
    env = prepend_variable(env, "PATH", shims, "/usr/local/bin:/usr/bin:/bin");
    g_autofree char *more_shims = g_build_filename(workspace->folder, SHIMS_FOLDER, NULL);
    if (!strchr(more_shims, ':'))
        env = prepend_variable(env, "PATH", more_shims, NULL);
    return prepend_variable(env, "GIT_CEILING_DIRECTORIES", workspace->folder, NULL);
}

static bool refuse_build(Workspace *workspace, const WorkspaceRecipe *recipe,
                         const ProcessStatus *status, GError **error)
{
    g_autofree char *ending = process_status_describe(status);
    g_autofree char *tail = files_tail(workspace->log, LOG_LINES);
    g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        g_string_append_printf(quoted, "  | %.*s%s\n", LOG_COLUMNS, *line,
                               strlen(*line) > LOG_COLUMNS ? "..." : "");
    g_autofree char *shortage = disk_space_explain_failure(workspace->folder, workspace->log);
    workspace->build_failed = shortage == NULL;
    g_autofree char *remedy = build_remedy(project_root(workspace->project), recipe->build, status);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "the build failed: `%s` %s\n%sthe whole log is %s\n%s", recipe->build, ending,
                     quoted->str, workspace->log, shortage ? shortage : remedy);
}

static void report_remarks(const Workspace *workspace, Task *task)
{
    g_autofree char *log = files_read(workspace->log, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *at = log; at && (at = strstr(at, BUILD_REMARK));) {
        at += strlen(BUILD_REMARK);
        char *remark = g_strndup(at, strcspn(at, "\r\n"));
        if (g_hash_table_add(seen, remark))
            task_report(task, TASK_NOTE, "the build %s", remark);
    }
}

static bool run_build(Workspace *workspace, const WorkspaceRecipe *recipe, const TreeSync *sync,
                      GError **error)
{
    Task *task = sync->task;
    g_autofree char *shims = g_build_filename(workspace->folder, SHIMS_FOLDER, NULL);
    if (!shims_link_installed_compilers(shims, error))
        return false;
    g_auto(GStrv) env = g_environ_setenv(workspace_environment(workspace), "VIVO_OBJECTS",
                                         recipe->objects ? recipe->objects : "", true);
    ProcessSpec spec = {.shell = recipe->build,
                        .cwd = workspace->tree,
                        .env = (const char **)env,
                        .output_path = workspace->log,
                        .report_output = true,
                        .timeout_us = recipe->timeout_us,
                        /* Builds run programs that they have just compiled with ASan. */
                        .no_aslr = true,
                        .no_core_dumps = true};
    g_autoptr(BuildProgress) progress =
        build_progress_new(workspace->keep, sync->before ? NULL : sync->after, task);
    ProcessStatus status;
    if (!process_run(&spec, task, &status, NULL, error))
        return false;
    report_remarks(workspace, task);
    return process_status_ok(&status) || refuse_build(workspace, recipe, &status, error);
}

/* A shared folder hands its group and its access list down to new files. An ordinary user's overlay
 * cannot change files that name any group but the user's own, so the tree takes over neither. */
static bool make_empty_tree(const Workspace *workspace, GError **error)
{
    const char *tree = workspace->tree;
    struct stat status;
    if (!files_remove(tree, error) || !files_remove(workspace->keep, error) ||
        !files_make_folder(tree, error))
        return false;
    /* Where the file system refuses these, hosts run in copies of the tree. */
    removexattr(tree, "system.posix_acl_default");
    removexattr(tree, "system.posix_acl_access");
    if (stat(tree, &status) == 0 && chown(tree, (uid_t)-1, getegid()) == 0)
        chmod(tree, status.st_mode & ACCESSPERMS);
    return true;
}

/* The state and the manifest are away while the tree is in neither state, so that a kill at any
 * moment leads to a clean build and never to a false "current". */
static bool sync_and_build(Workspace *workspace, const WorkspaceRecipe *recipe,
                           const TreeSync *sync, GError **error)
{
    int64_t began = g_get_monotonic_time();
    uint64_t longest_us = state_number(workspace, "longest_build_us");
    workspace->build_failed = false;
    if (!files_remove(workspace->state_path, error) || !files_remove(workspace->records, error))
        return false;
    if (!sync->before && !make_empty_tree(workspace, error))
        return false;
    if (!make_folders(workspace, error) || !sync_apply(sync, error) ||
        !manifest_save(sync->after, workspace->manifest_path, error) ||
        !save_state(workspace, recipe, 0, longest_us, error) ||
        !run_build(workspace, recipe, sync, error))
        return false;
    sync_note_build(sync);
    uint64_t took_us = (uint64_t)(g_get_monotonic_time() - began);
    longest_us = MAX(longest_us, took_us);
    return manifest_save(sync->after, workspace->manifest_path, error) &&
           save_state(workspace, recipe, g_get_real_time(), longest_us, error);
}

/* The caller holds the exclusive lock. */
static bool workspace_build(Workspace *workspace, const WorkspaceRecipe *recipe, Task *task,
                            GError **error)
{
    g_autoptr(Manifest) before = load_usable_manifest(workspace, recipe);
    g_autoptr(Manifest) after =
        manifest_scan(recipe->source, recipe->pristine, before, task, error);
    if (!after)
        return false;
    TreeSync sync = {workspace->tree, recipe->source, recipe->pristine, before, after, task};
    if (before && !sync_needs_clean_tree(&sync, recipe->build)) {
        task_report(task, TASK_STEP, "building what changed");
        g_autoptr(GError) cause = NULL;
        if (sync_and_build(workspace, recipe, &sync, &cause))
            return true;
        if (!workspace->build_failed) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    task_report(task, TASK_STEP,
                workspace->build_failed ? "building again, from nothing" : "building");
    sync.before = NULL;
    return sync_and_build(workspace, recipe, &sync, error);
}

bool workspace_build_failed(const Workspace *workspace)
{
    return workspace->build_failed;
}

static Freshness compare_sources(const TreeSync *sync, const char *build)
{
    g_autoptr(GPtrArray) differences = manifest_differences(sync->before, sync->after);
    for (guint i = 0; i < differences->len; i++) {
        if (name_is_code(((const ManifestEntry *)differences->pdata[i])->relative))
            return FRESHNESS_STALE;
    }
    if (differences->len == 0)
        return FRESHNESS_CURRENT;
    return sync_needs_clean_tree(sync, build) ? FRESHNESS_STALE : FRESHNESS_DATA_CHANGED;
}

static Freshness check_freshness(const Workspace *workspace, const WorkspaceRecipe *recipe,
                                 bool restore)
{
    g_autoptr(Manifest) before =
        workspace_stamp(workspace) ? load_usable_manifest(workspace, recipe) : NULL;
    g_autoptr(Manifest) after =
        before ? manifest_scan(recipe->source, recipe->pristine, before, NULL, NULL) : NULL;
    if (!after)
        return FRESHNESS_STALE;
    TreeSync sync = {workspace->tree, recipe->source, recipe->pristine, before, after, NULL};
    Freshness freshness = compare_sources(&sync, recipe->build);
    if (freshness != FRESHNESS_CURRENT || !restore)
        return freshness;
    /* A tree that is empty was removed to make room, and the build's output with it. */
    g_auto(GStrv) names = files_list(workspace->tree, NULL);
    bool emptied = !names || (!*names && manifest_count(after) > 0);
    return !emptied && sync_restore(&sync, NULL) ? FRESHNESS_CURRENT : FRESHNESS_STALE;
}

bool workspace_is_current(const Workspace *workspace, const WorkspaceRecipe *recipe)
{
    return check_freshness(workspace, recipe, false) == FRESHNESS_CURRENT;
}

static void report_waiting(const Workspace *workspace, Task *task)
{
    task_report(task, TASK_STEP, "waiting for another vivo, which uses the workspace \"%s\"",
                workspace->name);
}

/* It asks again and again instead of queueing for the exclusive lock: whoever gets that first may
 * build the same, and then keep a shared lock for hours. */
bool workspace_update(Workspace *workspace, const WorkspaceRecipe *recipe, Task *task,
                      GError **error)
{
    workspace->build_failed = false;
    for (unsigned round = 0; workspace_lock(workspace, FILE_LOCK_SHARED, task, error); round++) {
        Freshness freshness = check_freshness(workspace, recipe, true);
        if (freshness == FRESHNESS_CURRENT)
            return true;
        if (workspace_try_lock(workspace, FILE_LOCK_EXCLUSIVE)) {
            if (workspace_build(workspace, recipe, task, error))
                return workspace_lock(workspace, FILE_LOCK_SHARED, task, error);
            break;
        }
        if (round > 2 && freshness == FRESHNESS_DATA_CHANGED && !recipe->pristine) {
            task_report(
                task, TASK_NOTE,
                "files other than code have changed; using the build that another vivo has open");
            return workspace_lock(workspace, FILE_LOCK_SHARED, task, error);
        }
        if (round == 3)
            report_waiting(workspace, task);
        poll(&(struct pollfd){task_cancel_fd(task), POLLIN, 0}, 1,
             g_random_int_range(RETRY_MS / 2, RETRY_MS));
    }
    workspace_unlock(workspace);
    return false;
}

bool workspace_lock(Workspace *workspace, FileLockMode mode, Task *task, GError **error)
{
    if (task_cancelled(task, error))
        return false;
    if (workspace_try_lock(workspace, mode))
        return true;
    report_waiting(workspace, task);
    workspace->lock = file_lock_new(workspace->lock_path, mode, task, error);
    return workspace->lock != NULL;
}

bool workspace_try_lock(Workspace *workspace, FileLockMode mode)
{
    workspace_unlock(workspace);
    workspace->lock = file_lock_try(workspace->lock_path, mode, NULL);
    return workspace->lock != NULL;
}

void workspace_unlock(Workspace *workspace)
{
    g_clear_pointer(&workspace->lock, file_lock_free);
}

const Project *workspace_project(const Workspace *workspace)
{
    return workspace->project;
}

const char *workspace_name(const Workspace *workspace)
{
    return workspace->name;
}

const char *workspace_folder(const Workspace *workspace)
{
    return workspace->folder;
}

const char *workspace_tree(const Workspace *workspace)
{
    return workspace->tree;
}

const char *workspace_keep_folder(const Workspace *workspace)
{
    return workspace->keep;
}

const char *workspace_records_folder(const Workspace *workspace)
{
    return workspace->records;
}

const char *workspace_log_path(const Workspace *workspace)
{
    return workspace->log;
}

GStrv workspace_list(const Project *project)
{
    g_autofree char *work = project_state_path(project, WORK_FOLDER);
    g_auto(GStrv) names = files_list(work, NULL);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(work, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(folders, *name);
    }
    return g_strv_builder_end(folders);
}

bool workspace_remove(const Project *project, const char *name, GError **error)
{
    g_autoptr(Workspace) workspace = workspace_new(project, name, error);
    return workspace && workspace_try_lock(workspace, FILE_LOCK_EXCLUSIVE) &&
           files_remove(workspace->state_path, error) && files_remove(workspace->folder, error);
}
