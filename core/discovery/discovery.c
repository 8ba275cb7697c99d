#include "core/discovery/discovery.h"

#include <string.h>

#include "core/base/error.h"
#include "core/discovery/build_cures.h"
#include "core/discovery/host_search.h"
#include "core/discovery/loose_objects.h"
#include "core/program/program.h"
#include "core/project/c_sources.h"
#include "core/project/confinement.h"
#include "core/project/guess/guess.h"
#include "core/project/logs.h"

enum {
    BUILDS_MAX = 12,          /* in all */
    BUILDS_AFTER_LIBRARY = 2, /* in search of hosts, once one build has made the library */
};

/* A build that worked, and what was found in it. */
typedef struct {
    const BuildGuess *guess;
    char *build;
    bool is_tolerant; /* it is the guess's build that goes on past errors */
    char *cflags;
    FoundSuite *suite;
    GPtrArray *hosts;    /* of FoundHost */
    bool has_more_hosts; /* to be searched for */
    bool has_code;
    bool has_programs;
    bool objects_are_whole; /* of sources that were compiled one by one: see loose_objects.h */
} BuildResult;

typedef struct {
    const Project *project;
    const Config *config;
    Task *task;
    Workspace *workspace;
    const char *objects; /* vivo-cc's cache: one build often compiles the same as the last */
    unsigned asked;      /* ConfigDiscover bits */
    HostSearchKind host_search;
    bool may_guess; /* see confinement.h */
    unsigned n_builds;
    char *cflags; /* with the cures of all builds so far, as the sources are the same */
    GError *first_failure;
    BuildStage failed_stage;    /* of the last build that failed */
    BuildResult *without_hosts; /* the best such so far */
    bool has_build_file;
    bool has_linked_a_program; /* in any build */
} Discovery;

static void build_result_free(BuildResult *result)
{
    if (!result)
        return;
    g_free(result->build);
    g_free(result->cflags);
    found_suite_free(result->suite);
    g_clear_pointer(&result->hosts, g_ptr_array_unref);
    g_free(result);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildResult, build_result_free)

static bool is_asked(const Discovery *discovery, ConfigDiscover what)
{
    return discovery->asked & what;
}

/* Changes the result's cflags or build by what the log complains of. False if nothing helps. */
static bool cure(Discovery *discovery, BuildResult *result, const char *log)
{
    char *cflags = build_cure_cflags(log, result->cflags, project_root(discovery->project));
    if (cflags) {
        g_free(discovery->cflags);
        discovery->cflags = g_strdup(cflags);
        g_free(result->cflags);
        result->cflags = cflags;
        return true;
    }
    char *build = build_cure_repository(log, result->build);
    if (!build)
        build = build_cure_macro_folder(log, result->build);
    if (build) {
        g_free(result->build);
        result->build = build;
    }
    return build != NULL;
}

/* The next build overwrites the log, so a copy is kept, and the message points to that. */
static void note_failure(Discovery *discovery, const char *command, const GError *failure)
{
    const char *log = workspace_log_path(discovery->workspace);
    g_autofree char *copy = logs_path(discovery->project, "build-%u", discovery->n_builds);
    files_copy(log, copy, NULL);
    task_report(discovery->task, TASK_NOTE, "`%s` failed; its log is %s", command, copy);
    if (discovery->first_failure)
        return;
    g_autoptr(GString) message = g_string_new(failure->message);
    g_string_replace(message, log, copy, 0);
    discovery->first_failure = g_error_new_literal(failure->domain, failure->code, message->str);
}

/* Sets `built`, and may add to the result's cflags and build. A build that fails is no error. */
static bool run_build(Discovery *discovery, BuildResult *result, bool *built, GError **error)
{
    for (;;) {
        WorkspaceRecipe recipe = workspace_recipe(discovery->project, discovery->config);
        recipe.build = result->build;
        recipe.cflags = result->cflags;
        recipe.objects = discovery->objects;
        g_autoptr(GError) failure = NULL;
        discovery->n_builds++;
        *built = workspace_update(discovery->workspace, &recipe, discovery->task, &failure);
        if (*built)
            return true;
        if (!workspace_build_failed(discovery->workspace) ||
            !is_asked(discovery, CONFIG_DISCOVER_BUILD)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        g_autofree char *log = files_read(workspace_log_path(discovery->workspace), NULL, NULL);
        if (!log || !cure(discovery, result, log)) {
            note_failure(discovery, result->build, failure);
            discovery->failed_stage = build_failed_stage(log ? log : "");
            return true;
        }
    }
}

static bool has_edited_tests(const Discovery *discovery)
{
    return config_project(discovery->config)->discover & CONFIG_DISCOVER_TESTS &&
           !is_asked(discovery, CONFIG_DISCOVER_TESTS);
}

static bool find_suite(const Discovery *discovery, BuildResult *result, SuitePatience patience,
                       GError **error)
{
    const ConfigProject *settings = config_project(discovery->config);
    const char *const given[] = {settings->tests.text, NULL};
    const char *const *commands = given;
    bool guessed = settings->tests_guessed && !has_edited_tests(discovery);
    if (is_asked(discovery, CONFIG_DISCOVER_TESTS)) {
        commands = (const char *const *)result->guess->tests;
        guessed = true;
    }
    if (guessed && !discovery->may_guess)
        commands = given + 1;
    found_suite_free(result->suite);
    result->suite = suite_search(discovery->workspace, commands, guessed, patience,
                                 settings->tests_time_us, discovery->task, error);
    return result->suite != NULL;
}

/* A brief search will not do if it leaves nothing to fuzz. */
static GPtrArray *search_hosts(const Discovery *discovery, BuildResult *result, GError **error)
{
    GPtrArray *hosts =
        host_search(discovery->workspace, discovery->config, result->suite, discovery->host_search,
                    &result->has_more_hosts, discovery->task, error);
    if (!hosts || hosts->len > 0 || result->suite->log || !result->has_more_hosts)
        return hosts;
    g_ptr_array_unref(hosts);
    return host_search(discovery->workspace, discovery->config, result->suite, HOST_SEARCH_WHOLE,
                       &result->has_more_hosts, discovery->task, error);
}

/* More of a suite than its beginning is waited for only if there is no other host. */
static bool find_hosts(const Discovery *discovery, BuildResult *result, GError **error)
{
    bool searches = is_asked(discovery, CONFIG_DISCOVER_HOSTS) && discovery->may_guess;
    for (SuitePatience patience = SUITE_PATIENCE_BRIEF;; patience++) {
        if (!find_suite(discovery, result, patience, error))
            return false;
        g_clear_pointer(&result->hosts, g_ptr_array_unref);
        if (searches)
            result->hosts = search_hosts(discovery, result, error);
        else
            result->hosts = g_ptr_array_new();
        if (!result->hosts)
            return false;
        bool has_other_hosts = result->hosts->len > 0 || config_host_count(discovery->config) > 0;
        if (result->suite->log || has_other_hosts || !result->suite->is_partial)
            return true;
    }
}

static bool has_executable(const Program *program)
{
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if (module->kind == MODULE_EXECUTABLE && module->n_units > 0)
            return true;
    }
    return false;
}

static bool find_whether_it_made_code(const Discovery *discovery, bool *has_code, GError **error)
{
    g_autoptr(Program) program =
        program_load(workspace_tree(discovery->workspace), discovery->task, error);
    *has_code = program && program_n_functions(program) > 0;
    return program != NULL;
}

static bool note_products(const Discovery *discovery, BuildResult *result, GError **error)
{
    g_autoptr(Program) program =
        program_load(workspace_tree(discovery->workspace), discovery->task, error);
    if (!program)
        return false;
    result->has_code = program_n_functions(program) > 0;
    result->has_programs = has_executable(program);
    if (!result->guess->system && result->has_code && !result->has_programs)
        result->objects_are_whole =
            loose_objects_are_whole(discovery->workspace, program, discovery->task);
    return true;
}

static bool has_hosts(const Discovery *discovery, const BuildResult *result)
{
    bool has_users_hosts = config_host_count(discovery->config) > 0 && result->has_programs;
    return result->suite->log || result->hosts->len > 0 || has_users_hosts;
}

/* Sets `*result` if the command builds. */
static bool try_build(Discovery *discovery, const BuildGuess *guess, const char *command,
                      BuildResult **result, GError **error)
{
    g_autoptr(BuildResult) tried = g_new0(BuildResult, 1);
    tried->guess = guess;
    tried->build = g_strdup(command);
    tried->is_tolerant = command == guess->tolerant;
    tried->cflags = g_strdup(discovery->cflags);
    bool built;
    if (discovery->n_builds > 0)
        task_report(discovery->task, TASK_NOTE, "trying another build: %s", command);
    if (!run_build(discovery, tried, &built, error))
        return false;
    /* Such a command also succeeds if it makes nothing. */
    if (built && tried->is_tolerant && !find_whether_it_made_code(discovery, &built, error))
        return false;
    if (built && !(find_hosts(discovery, tried, error) && note_products(discovery, tried, error)))
        return false;
    discovery->has_linked_a_program |= tried->has_programs;
    *result = built ? g_steal_pointer(&tried) : NULL;
    return true;
}

static bool share_build_file(const BuildGuess *a, const BuildGuess *b)
{
    return g_strcmp0(a->system, b->system) == 0 && g_str_equal(a->folder, b->folder);
}

/* One example that needs a missing library fails a whole build. Only the first guess for each build
 * file is tried so, as that one makes the most. */
static bool try_past_errors(Discovery *discovery, const GPtrArray *failed, BuildResult **found,
                            GError **error)
{
    for (unsigned i = 0; i < failed->len && !*found; i++) {
        const BuildGuess *guess = failed->pdata[i];
        if (!guess->tolerant || (i > 0 && share_build_file(guess, failed->pdata[i - 1])))
            continue;
        g_autoptr(BuildResult) result = NULL;
        if (!try_build(discovery, guess, guess->tolerant, &result, error))
            return false;
        const BuildResult *best = discovery->without_hosts;
        if (result && has_hosts(discovery, result)) {
            *found = g_steal_pointer(&result);
        } else if (result && result->has_code && !(best && best->has_code) &&
                   (result->has_programs || result->objects_are_whole ||
                    !discovery->has_build_file)) {
            build_result_free(discovery->without_hosts);
            discovery->without_hosts = g_steal_pointer(&result);
        }
    }
    return true;
}

/* How many further builds are worth trying once one has made the library. */
static unsigned count_builds_for_hosts(const Discovery *discovery)
{
    g_autoptr(GPtrArray) sources = c_sources_scan(project_root(discovery->project));
    for (unsigned i = 0; i < sources->len; i++) {
        CSourceRole role = ((const CSource *)sources->pdata[i])->role;
        if (role == C_SOURCE_PROGRAM || role == C_SOURCE_HARNESS)
            return BUILDS_AFTER_LIBRARY;
    }
    return 0;
}

/* Sets `*found` to the first build that has hosts, if any has. Those that fail while they compile
 * go to `failed`. */
static bool try_guesses(Discovery *discovery, const GPtrArray *guesses, GPtrArray *failed,
                        BuildResult **found, GError **error)
{
    unsigned limit = BUILDS_MAX;
    const BuildGuess *hopeless = NULL;
    for (unsigned i = 0; i < guesses->len && discovery->n_builds < limit && !*found; i++) {
        BuildGuess *guess = guesses->pdata[i];
        /* Compiling the sources one by one lacks the project's flags, so it comes last. */
        if (!guess->system) {
            if (!try_past_errors(discovery, failed, found, error))
                return false;
            g_ptr_array_set_size(failed, 0);
            if (*found)
                return true;
        }
        const BuildResult *best = discovery->without_hosts;
        bool has_library = best && best->has_code;
        /* With the library built, those would only find the same again. */
        if (has_library && (!guess->system || share_build_file(guess, best->guess)))
            continue;
        if (hopeless && share_build_file(guess, hopeless))
            continue;
        g_autoptr(BuildResult) result = NULL;
        if (!try_build(discovery, guess, guess->build, &result, error))
            return false;
        if (!result && discovery->failed_stage == BUILD_STAGE_GENERATING) {
            /* A later guess may generate in another way than one that got further. */
            if (i == 0 || !share_build_file(guess, guesses->pdata[i - 1]))
                hopeless = guess;
        } else if (!result) {
            if (discovery->failed_stage == BUILD_STAGE_COMPILING)
                g_ptr_array_add(failed, guess);
        } else if (has_hosts(discovery, result)) {
            *found = g_steal_pointer(&result);
        } else if (!best || (result->has_code && !has_library)) {
            if (result->has_code)
                limit = discovery->n_builds + count_builds_for_hosts(discovery);
            build_result_free(discovery->without_hosts);
            discovery->without_hosts = g_steal_pointer(&result);
        }
    }
    return true;
}

static BuildResult *choose_build(Discovery *discovery, const GPtrArray *guesses, GError **error)
{
    BuildResult *found = NULL;
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    discovery->has_build_file = ((const BuildGuess *)guesses->pdata[0])->system != NULL;
    if (!try_guesses(discovery, guesses, failed, &found, error) ||
        !try_past_errors(discovery, failed, &found, error))
        return NULL;
    if (found)
        return found;
    const BuildResult *best = discovery->without_hosts;
    /* Sources compiled one by one may lack those that the real build generates, and would then only
     * hide why that fails. They are taken to be whole if they are most of the library and link, or
     * if some program has linked. */
    bool is_whole = best && best->has_code &&
                    (best->guess->system || best->objects_are_whole ||
                     discovery->has_linked_a_program || !discovery->has_build_file);
    if (best && (!discovery->first_failure || is_whole))
        return g_steal_pointer(&discovery->without_hosts);
    g_propagate_error(error, g_steal_pointer(&discovery->first_failure));
    return NULL;
}

static void report_result(const Discovery *discovery, const BuildResult *result)
{
    Task *task = discovery->task;
    if (result->is_tolerant)
        task_report(task, TASK_WARNING,
                    "a part of the project does not build and is left out; to fuzz it too, mend "
                    "what %s complains of",
                    workspace_log_path(discovery->workspace));
    if (!g_str_equal(result->build, config_project(discovery->config)->build.text))
        task_report(task, TASK_NOTE, "found the build: %s", result->build);
    if (is_asked(discovery, CONFIG_DISCOVER_TESTS) &&
        (result->suite->log || result->suite->is_partial))
        task_report(task, TASK_NOTE, "found the test suite: %s", result->suite->command);
    for (unsigned i = 0; i < result->hosts->len; i++)
        task_report(task, TASK_NOTE, "found a host: %s",
                    ((const FoundHost *)result->hosts->pdata[i])->command);
    if (is_asked(discovery, CONFIG_DISCOVER_HOSTS) && !has_hosts(discovery, result) &&
        result->has_code && discovery->may_guess)
        task_report(task, TASK_NOTE,
                    "found no program that runs the library, so a campaign will synthesise "
                    "drivers; `vivo init --host` names one");
}

static bool write_result(const Discovery *discovery, const BuildResult *result, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(discovery->project), error);
    if (!edit)
        return false;
    if (is_asked(discovery, CONFIG_DISCOVER_BUILD)) {
        config_edit_set(edit, "project", NULL, "build", result->build);
        config_edit_set(edit, "project", NULL, "cflags", result->cflags);
    }
    if (is_asked(discovery, CONFIG_DISCOVER_TESTS) && discovery->may_guess) {
        config_edit_set(edit, "project", NULL, "tests", result->suite->command);
        config_edit_set(edit, "project", NULL, "tests_guessed",
                        result->suite->command ? "yes" : NULL);
    }
    if (has_edited_tests(discovery))
        config_edit_set(edit, "project", NULL, "tests_guessed", NULL);
    for (unsigned i = 0; i < result->hosts->len; i++)
        found_host_write(result->hosts->pdata[i], edit);
    g_autofree char *open =
        config_format_discover(result->has_more_hosts ? CONFIG_DISCOVER_MORE_HOSTS : 0);
    config_edit_set(edit, "project", NULL, "discover", open);
    return config_edit_commit(edit, error);
}

/* The guesses from the one that vivo.conf has on. A command that the user has changed since `vivo
 * init` is no longer open. */
static GPtrArray *list_guesses(Discovery *discovery)
{
    const char *root = project_root(discovery->project);
    const ConfigProject *settings = config_project(discovery->config);
    const char *build = settings->build.text;
    GPtrArray *guesses = guess_all(root);
    g_autofree char *first_tests =
        guesses->len > 0 ? g_strdup(((BuildGuess *)guesses->pdata[0])->tests[0]) : NULL;
    while (guesses->len > 0 && !g_str_equal(((BuildGuess *)guesses->pdata[0])->build, build))
        g_ptr_array_remove_index(guesses, 0);
    if (guesses->len == 0) {
        g_ptr_array_add(guesses, guess_new(root, build));
        discovery->asked &= ~CONFIG_DISCOVER_BUILD;
    }
    if (g_strcmp0(settings->tests.text, first_tests) != 0 &&
        g_strcmp0(settings->tests.text, ((BuildGuess *)guesses->pdata[0])->tests[0]) != 0 &&
        (settings->tests.text || settings->tests_guessed))
        discovery->asked &= ~CONFIG_DISCOVER_TESTS;
    if (!is_asked(discovery, CONFIG_DISCOVER_BUILD))
        g_ptr_array_set_size(guesses, 1);
    return guesses;
}

static bool discover(const Project *project, const Config *config, bool is_brief, Task *task,
                     GError **error)
{
    g_autoptr(Workspace) workspace = workspace_new(project, WORKSPACE_MAIN, error);
    if (!workspace)
        return false;
    g_autofree char *objects = g_build_filename(workspace_folder(workspace), "objects", NULL);
    if (!files_make_folder(objects, error))
        return false;
    Discovery discovery = {.project = project,
                           .config = config,
                           .task = task,
                           .workspace = workspace,
                           .objects = objects,
                           .cflags = g_strdup(config_project(config)->cflags.text),
                           .asked = config_project(config)->discover,
                           .host_search = is_brief ? HOST_SEARCH_BRIEF : HOST_SEARCH_WHOLE,
                           .may_guess = confinement_permits_guesses(project)};
    if (is_asked(&discovery, CONFIG_DISCOVER_MORE_HOSTS)) {
        discovery.asked |= CONFIG_DISCOVER_HOSTS;
        discovery.host_search = HOST_SEARCH_AGAIN;
    }
    if (!discovery.may_guess && is_asked(&discovery, CONFIG_DISCOVER_HOSTS))
        task_report(task, TASK_WARNING,
                    "no program is tried as a host, as " CONFINEMENT_LACKING
                    "; " CONFINEMENT_REMEDY);
    g_autoptr(GPtrArray) guesses = list_guesses(&discovery);
    g_autoptr(BuildResult) result = choose_build(&discovery, guesses, error);
    /* Later tries may have replaced it, and its objects are still in the cache. */
    bool built;
    if (result && !has_hosts(&discovery, result) && !run_build(&discovery, result, &built, error))
        g_clear_pointer(&result, build_result_free);
    files_remove(objects, NULL);
    g_free(discovery.cflags);
    g_clear_error(&discovery.first_failure);
    build_result_free(discovery.without_hosts);
    if (!result)
        return false;
    report_result(&discovery, result);
    return write_result(&discovery, result, error);
}

static bool is_open(const Config *config, bool is_brief)
{
    unsigned open = config_project(config)->discover;
    if (is_brief)
        open &= ~CONFIG_DISCOVER_MORE_HOSTS;
    return open != 0;
}

static Config *load_config(const Project *project, bool is_brief, Task *task, GError **error)
{
    g_autoptr(Config) first = project_load_config(project, error);
    if (!first || !is_open(first, is_brief))
        return g_steal_pointer(&first);
    /* Another vivo may be at it, and then leaves nothing to do. */
    g_autofree char *lock_path = project_state_path(project, "discovery.lock");
    g_autoptr(FileLock) lock = file_lock_new(lock_path, FILE_LOCK_EXCLUSIVE, task, error);
    g_autoptr(Config) config = lock ? project_load_config(project, error) : NULL;
    if (!config || (is_open(config, is_brief) && !discover(project, config, is_brief, task, error)))
        return NULL;
    return project_load_config(project, error);
}

Config *discovery_load_config(const Project *project, Task *task, GError **error)
{
    return load_config(project, true, task, error);
}

Config *discovery_finish(const Project *project, Task *task, GError **error)
{
    /* The first search may end with the harnesses, and leave the other programs to a second. */
    g_autoptr(Config) first = load_config(project, false, task, error);
    return first ? load_config(project, false, task, error) : NULL;
}
