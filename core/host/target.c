#include "core/host/target.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/driver_build/host_program.h"
#include "core/host/surveyor.h"
#include "core/project/guess/guess.h"
#include "core/project/manifest.h"
#include "plugins/wire/request.h"

/* For the checkout, while a campaign keeps the main workspace from being rebuilt. */
#define WORKSPACE_SPARE "spare"
#define TARGET_NOTE "work/in-use"

#define GUESSED_HOST_US ((int64_t)10 * G_USEC_PER_SEC)

struct Target {
    Workspace *workspace;
    Program *program;
    Symbolizer *symbolizer;
    Survey *survey;
    GPtrArray *drivers;
    Config *proposed_drivers; /* or NULL */
    int64_t host_limit_us;
    int64_t tests_limit_us;
    uint64_t stamp;
    uint64_t config_digest;

    Host *suite; /* with the test command, or NULL */
    uint64_t suite_version;
    bool has_partial_suite;
};

/* The runs to survey: the suite first, since it may build programs that the hosts use. */
typedef struct {
    GPtrArray *hosts;
    GArray *plans;
} SurveyPlans;

static void survey_plans_clear(SurveyPlans *planned)
{
    g_ptr_array_unref(planned->hosts);
    g_array_unref(planned->plans);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SurveyPlans, survey_plans_clear)

static void survey_plans_add(SurveyPlans *planned, SurveyPlan plan, Host *host)
{
    plan.host = host;
    g_ptr_array_add(planned->hosts, host);
    g_array_append_val(planned->plans, plan);
}

static SurveyPlans survey_plans_for(const Workspace *workspace, const Config *config,
                                    const TargetRecipe *recipe)
{
    const ConfigProject *project = config_project(config);
    SurveyPlans planned = {g_ptr_array_new_with_free_func((GDestroyNotify)host_free),
                           g_array_new(false, false, sizeof(SurveyPlan))};
    const char *tests = recipe->tests ? recipe->tests : project->tests.text;
    if (tests && *tests) {
        Host *suite = host_new("tests", tests, NULL, 0);
        suite->guessed = project->tests_guessed && g_strcmp0(tests, project->tests.text) == 0;
        SurveyPlan plan = {.workspace = workspace,
                           .source = recipe->source,
                           .is_suite = true,
                           .limit_us = project->tests_time_us,
                           .extent = recipe->extent,
                           .wanted_test = recipe->wanted_test,
                           .may_cut_build = suite->guessed};
        survey_plans_add(&planned, plan, suite);
    }
    SurveyPlan plan = {
        .workspace = workspace, .source = recipe->source, .limit_us = project->record_time_us};
    for (unsigned i = 0; recipe->hosts && i < recipe->hosts->len; i++) {
        const Host *host = recipe->hosts->pdata[i];
        survey_plans_add(&planned, plan,
                         host_new(host->name, host->command, host->stimulus, host->seconds));
    }
    for (size_t i = 0; !recipe->hosts && i < config_host_count(config); i++) {
        const ConfigHost *host = config_host(config, i);
        survey_plans_add(&planned, plan,
                         host_new(host->name, host->run.text, host->stimulus.text,
                                  (double)host->time_us / G_USEC_PER_SEC));
    }
    for (unsigned i = tests && *tests; i < planned.hosts->len; i++) {
        Host *host = planned.hosts->pdata[i];
        const ConfigHost *written = config_find_host(config, host->name);
        host->guessed = written && written->guessed;
    }
    return planned;
}

static uint64_t survey_plans_hash(const SurveyPlans *planned, uint64_t seed)
{
    for (unsigned i = 0; i < planned->plans->len; i++) {
        uint64_t hash = survey_plan_hash(&g_array_index(planned->plans, SurveyPlan, i));
        seed = hash_bytes(seed, &hash, sizeof hash);
    }
    return seed;
}

static uint64_t config_digest(const Target *target, const Config *config)
{
    g_auto(SurveyPlans) planned = survey_plans_for(NULL, config, &(TargetRecipe){0});
    const ConfigProject *project = config_project(config);
    uint64_t hash = hash_text(project->build.text) + hash_text(project->sanitizers) +
                    hash_text(project->cflags.text ? project->cflags.text : "");
    return drivers_hash(config, target->proposed_drivers,
                        survey_plans_hash(&planned, host_programs_hash(config, hash)));
}

static char *name_run(const SurveyPlan *plan, const Config *config)
{
    const ConfigHost *host = config_find_host(config, plan->host->name);
    if (plan->is_suite)
        return g_strdup_printf(CONFIG_FILE_NAME ":%u: the test suite",
                               config_project(config)->tests.line);
    return g_strdup_printf(CONFIG_FILE_NAME ":%u: host \"%s\"", host ? host->run.line : 0,
                           plan->host->name);
}

static const char *find_uninstrumented(const Program *program, const char *command)
{
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if (module->kind == MODULE_EXECUTABLE && module->instrumented != INSTRUMENTED_FULLY &&
            strstr(command, module->path))
            return module->path;
    }
    return NULL;
}

static bool judge_run(const Target *target, const Config *config, const SurveyPlan *plan,
                      const SurveyRun *run, uint32_t reached, Task *task, GError **error)
{
    g_autofree char *name = name_run(plan, config);
    const char *foreign = find_uninstrumented(target->program, plan->host->command);
    if (run->overdue && !reached)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s reached no instrumented code in time; if it waits for input, give it "
                         "some or a `stimulus`, and if it is slow, raise `%s`. It %s",
                         name, plan->is_suite ? "tests_time" : "record_time", run->failure);
    if (run->failure && !run->overdue && (!plan->is_suite || !reached))
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s failed; mend its command, which runs in %s, or end it with `|| true` "
                         "if it is meant to fail. It %s",
                         name, target_tree(target), run->failure);
    if (!reached)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s ran no instrumented code%s%s%s; it must run a program that `build` "
                         "compiles with $CC, not an installed or prebuilt one",
                         name, foreign ? ", and " : "", foreign ? foreign : "",
                         foreign ? " has none" : "");
    if (run->fresh && run->overdue)
        task_report(task, TASK_WARNING, "%s did not end and was stopped; %s", name,
                    plan->is_suite ? "raise `tests_time` to record all tests"
                                   : "give a server a `time`, or raise `record_time`");
    else if (run->fresh && run->failure)
        task_report(task, TASK_WARNING, "%s is used although it %s", name, run->failure);
    else if (run->fresh && foreign)
        task_report(task, TASK_WARNING,
                    "%s runs %s, of which some or all was not compiled with $CC and is not fuzzed",
                    name, foreign);
    return true;
}

/* What vivo has guessed never stands in the way of a host that works. */
static bool accept_run(const Target *target, const Config *config, const SurveyPlan *plan,
                       const SurveyRun *run, uint32_t reached, Task *task, GError **error)
{
    /* Its later tests may be the ones that count. */
    if (run->is_partial)
        return true;
    if (!plan->host->guessed)
        return judge_run(target, config, plan, run, reached, task, error);
    /* Its program may be one that the suite has yet to build. It is run again after that. */
    if (target->has_partial_suite && run->failure && !reached)
        return true;
    /* A guessed suite may be there only to build programs. */
    bool only_builds = plan->is_suite && !run->failure && !reached;
    g_autoptr(GError) problem = NULL;
    if (!only_builds && !judge_run(target, config, plan, run, reached, task, &problem) &&
        run->fresh)
        task_report(task, TASK_WARNING, "%s", problem->message);
    return true;
}

static void explain_empty_build(const Target *target, const Config *config, GError **error)
{
    unsigned line = config_project(config)->build.line;
    const char *log = workspace_log_path(target->workspace);
    if (program_n_modules(target->program) > 0) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  CONFIG_FILE_NAME ":%u: the build compiled no C code with vivo's compiler; it "
                                   "must use $CC or `cc`, not an absolute path (see %s)",
                  line, log);
        return;
    }
    g_autofree char *options = guess_program_options(target_tree(target));
    error_set(error, VIVO_ERROR_ENVIRONMENT,
              CONFIG_FILE_NAME ":%u: the build made no program and no library (see %s); have it "
                               "build the tests or the examples%s%s",
              line, log, *options ? ", with" : "", options);
}

static Program *load_program(const Target *target, Task *task, GError **error)
{
    g_autofree const char **executables = g_new0(const char *, target->drivers->len + 1);
    for (unsigned i = 0, count = 0; i < target->drivers->len; i++) {
        const Driver *driver = target->drivers->pdata[i];
        if (driver->executable)
            executables[count++] = driver->executable;
    }
    return program_load_with(target_tree(target), executables, task, error);
}

/* A run that is known, without being made, to call just one function. It takes `host`. */
static SurveyRun *assume_run(Host *host, const char *root, uint64_t function)
{
    struct {
        LogHeader header;
        uint64_t function;
    } log = {{LOG_REACHED, 1, sizeof function}, function};
    SurveyRun *run = g_new(SurveyRun, 1);
    *run = (SurveyRun){.log = g_bytes_new(&log, sizeof log),
                       .root = g_strdup(root),
                       .hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_free),
                       .owners = g_array_new(false, false, sizeof(uint32_t))};
    g_ptr_array_add(run->hosts, host);
    return run;
}

/* A driver is the host of its own point alone: what it makes up says nothing of real use. */
static void add_drivers(const Target *target)
{
    for (unsigned i = 0; i < target->drivers->len; i++) {
        const Driver *driver = target->drivers->pdata[i];
        const Function *entry = program_find(target->program, driver->name, NULL);
        if (!entry || !driver->executable)
            continue;
        g_autofree char *name = g_strconcat("driver ", driver->name, NULL);
        g_autofree char *command = g_shell_quote(driver->executable);
        Host *host = host_new(name, command, NULL, 0);
        host->guessed = driver->is_guessed;
        survey_add_run(target->survey, assume_run(host, target_tree(target), entry->id),
                       target->symbolizer);
    }
}

static void note_suite(Target *target, const SurveyPlan *plan, const SurveyRun *run)
{
    target->suite = host_new(plan->host->name, plan->host->command, NULL, 0);
    target->suite->guessed = plan->host->guessed;
    target->suite_version = run->version;
    target->has_partial_suite = run->is_partial;
    target->stamp = hash_bytes(target->stamp, &run->version, sizeof run->version);
}

/* With `running` false nothing is run, and the result is false without an error where something
 * would have to be. */
static bool fill_target(Target *target, const Config *config, const TargetRecipe *recipe,
                        bool running, Task *task, GError **error)
{
    Workspace *workspace = target->workspace;
    target->host_limit_us = config_project(config)->record_time_us;
    target->tests_limit_us = config_project(config)->tests_time_us;
    target->proposed_drivers = drivers_load_proposed(workspace);
    target->config_digest = config_digest(target, config);
    g_auto(SurveyPlans) planned = survey_plans_for(workspace, config, recipe);
    target->stamp = survey_plans_hash(&planned, workspace_stamp(workspace));
    target->stamp = drivers_hash(target->proposed_drivers, NULL, target->stamp);
    target->stamp = drivers_hash(config, target->proposed_drivers, target->stamp);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)survey_run_free);
    bool has_compiled = false;
    for (unsigned i = 0; i < planned.plans->len; i++) {
        const SurveyPlan *plan = &g_array_index(planned.plans, SurveyPlan, i);
        /* They come after the suite, which may build the library that they are linked with. */
        if (running && !plan->is_suite && !has_compiled) {
            if (!host_programs_build(workspace, config, recipe->lenient, task, error))
                return false;
            has_compiled = true;
        }
        SurveyRun *run = running ? survey_run_new(plan, task, error) : survey_run_load(plan);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
        if (plan->is_suite)
            note_suite(target, plan, run);
    }
    target->drivers =
        drivers_open(workspace, config, target->proposed_drivers, running, task, error);
    target->program = target->drivers ? load_program(target, task, error) : NULL;
    if (!target->program)
        return false;
    target->symbolizer = symbolizer_new(target->program);
    target->survey = survey_new(target->program);
    bool judging = running && !recipe->lenient;
    if (judging && program_n_functions(target->program) == 0) {
        explain_empty_build(target, config, error);
        return false;
    }
    for (unsigned i = 0; i < runs->len; i++) {
        SurveyRun *run = g_steal_pointer(&runs->pdata[i]);
        uint32_t reached = survey_add_run(target->survey, run, target->symbolizer);
        if (judging && !accept_run(target, config, &g_array_index(planned.plans, SurveyPlan, i),
                                   run, reached, task, error))
            return false;
    }
    add_drivers(target);
    return true;
}

/* Takes the workspace, which is built and locked. */
static Target *target_new(Workspace *workspace)
{
    Target *target = g_atomic_rc_box_new0(Target);
    target->workspace = workspace;
    return target;
}

static Target *build_target(const Project *project, const Config *config,
                            const TargetRecipe *recipe, Task *task, GError **error)
{
    WorkspaceRecipe build = workspace_recipe(project, config);
    build.pristine = !g_str_equal(recipe->source, build.source);
    build.source = recipe->source;
    if (recipe->build)
        build.build = recipe->build;
    g_autoptr(Workspace) workspace = workspace_new(project, recipe->workspace, error);
    if (!workspace || !workspace_update(workspace, &build, task, error))
        return NULL;
    return target_new(g_steal_pointer(&workspace));
}

Target *target_open_recipe(const Project *project, const Config *config, const TargetRecipe *recipe,
                           Task *task, GError **error)
{
    g_autoptr(Target) target = build_target(project, config, recipe, task, error);
    if (!target)
        return NULL;
    g_autoptr(GError) problem = NULL;
    if (fill_target(target, config, recipe, true, task, &problem))
        return g_steal_pointer(&target);
    if (!target->has_partial_suite || problem->code == VIVO_ERROR_CANCELLED) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    /* A host may need what the suite builds later on. */
    TargetRecipe whole = *recipe;
    whole.extent = SUITE_ALL;
    whole.wanted_test = NULL;
    target_unref(target);
    target = build_target(project, config, &whole, task, error);
    if (!target || !fill_target(target, config, &whole, true, task, error))
        return NULL;
    return g_steal_pointer(&target);
}

/* The main one, unless it is out of date and in use. One that is being built is waited for. */
static const char *choose_workspace(const Project *project, const Config *config)
{
    WorkspaceRecipe recipe = workspace_recipe(project, config);
    g_autoptr(Workspace) main_one = workspace_new(project, WORKSPACE_MAIN, NULL);
    if (!main_one || workspace_try_lock(main_one, FILE_LOCK_EXCLUSIVE) ||
        !workspace_try_lock(main_one, FILE_LOCK_SHARED) || workspace_is_current(main_one, &recipe))
        return WORKSPACE_MAIN;
    return WORKSPACE_SPARE;
}

Target *target_open_to_extent(const Project *project, const Config *config, SuiteExtent extent,
                              Task *task, GError **error)
{
    TargetRecipe recipe = {.workspace = choose_workspace(project, config),
                           .source = project_root(project),
                           .extent = extent};
    return target_open_recipe(project, config, &recipe, task, error);
}

Target *target_open(const Project *project, const Config *config, Task *task, GError **error)
{
    return target_open_to_extent(project, config, SUITE_AS_KEPT, task, error);
}

static int64_t build_time(const Project *project, const char *name)
{
    g_autofree char *relative = g_strdup_printf("work/%s/build.log", name);
    g_autofree char *log = project_state_path(project, relative);
    struct stat status;
    return stat(log, &status) == 0 ? manifest_nanoseconds(status.st_mtim) : 0;
}

Target *target_open_built(const Project *project, const Config *config, GError **error)
{
    /* Seeds are traced in the program of the latest campaign, which says which one that is. */
    g_autofree char *note = project_state_path(project, TARGET_NOTE);
    g_autofree char *noted = files_read(note, NULL, NULL);
    bool spare = noted && g_str_equal(noted, WORKSPACE_SPARE) &&
                 build_time(project, WORKSPACE_SPARE) > build_time(project, WORKSPACE_MAIN);
    TargetRecipe recipe = {.workspace = spare ? WORKSPACE_SPARE : WORKSPACE_MAIN,
                           .source = project_root(project)};
    g_autoptr(Workspace) workspace = workspace_new(project, recipe.workspace, error);
    if (!workspace || !workspace_try_lock(workspace, FILE_LOCK_SHARED) ||
        !workspace_stamp(workspace))
        return NULL;
    g_autoptr(Target) target = target_new(g_steal_pointer(&workspace));
    if (!fill_target(target, config, &recipe, false, NULL, error))
        return NULL;
    return g_steal_pointer(&target);
}

void target_note_in_use(const Target *target, const Project *project)
{
    g_autofree char *note = project_state_path(project, TARGET_NOTE);
    files_write(note, workspace_name(target->workspace), -1, NULL);
}

Target *target_ref(Target *target)
{
    return g_atomic_rc_box_acquire(target);
}

static void target_clear(void *data)
{
    Target *target = data;
    survey_free(target->survey);
    g_clear_pointer(&target->symbolizer, symbolizer_free);
    g_clear_pointer(&target->program, program_free);
    g_clear_pointer(&target->drivers, g_ptr_array_unref);
    g_clear_pointer(&target->proposed_drivers, config_unref);
    host_free(target->suite);
    workspace_free(target->workspace);
}

void target_unref(Target *target)
{
    if (target)
        g_atomic_rc_box_release_full(target, target_clear);
}

const Program *target_program(const Target *target)
{
    return target->program;
}

const Survey *target_survey(const Target *target)
{
    return target->survey;
}

Symbolizer *target_symbolizer(const Target *target)
{
    return target->symbolizer;
}

const Driver *target_driver(const Target *target, const char *point)
{
    for (unsigned i = 0; i < target->drivers->len; i++) {
        const Driver *driver = target->drivers->pdata[i];
        if (g_str_equal(driver->name, point))
            return driver;
    }
    return NULL;
}

const Config *target_proposed_drivers(const Target *target)
{
    return target->proposed_drivers;
}

bool target_lacks_proposed_drivers(const Target *target)
{
    size_t known = target->proposed_drivers ? config_point_count(target->proposed_drivers) : 0;
    g_autoptr(Config) proposed = drivers_load_proposed(target->workspace);
    return proposed && config_point_count(proposed) > known;
}

bool target_has_partial_suite(const Target *target)
{
    return target->has_partial_suite;
}

static SurveyPlan plan_whole_suite(const Target *target)
{
    return (SurveyPlan){.workspace = target->workspace,
                        .source = project_root(workspace_project(target->workspace)),
                        .host = target->suite,
                        .is_suite = true,
                        .limit_us = target->tests_limit_us,
                        .extent = SUITE_ALL};
}

SurveyRun *target_record_suite(const Target *target, Task *task, GError **error)
{
    SurveyPlan plan = plan_whole_suite(target);
    return survey_run_new(&plan, task, error);
}

bool target_has_newer_suite(const Target *target)
{
    SurveyPlan plan = plan_whole_suite(target);
    return target->has_partial_suite && survey_run_version(&plan) != target->suite_version;
}

bool target_shares_suite(const Target *target, const Target *other)
{
    SurveyPlan plan = plan_whole_suite(target);
    SurveyPlan other_plan = plan_whole_suite(other);
    return target->suite && other->suite &&
           workspace_stamp(target->workspace) == workspace_stamp(other->workspace) &&
           survey_plan_hash(&plan) == survey_plan_hash(&other_plan);
}

const Workspace *target_workspace(const Target *target)
{
    return target->workspace;
}

const char *target_tree(const Target *target)
{
    return workspace_tree(target->workspace);
}

int64_t target_host_limit(const Target *target, const Host *host)
{
    if (host->guessed)
        return MIN(GUESSED_HOST_US, target->host_limit_us);
    return host->command ? target->host_limit_us : target->tests_limit_us;
}

uint64_t target_stamp(const Target *target)
{
    return target->stamp;
}

uint64_t target_host_stamp(const Target *target, const Host *host)
{
    uint64_t stamps[] = {
        workspace_stamp(target->workspace),
        survey_plan_hash(&(SurveyPlan){.host = host->command ? host : target->suite}),
        hash_text(host->name),
    };
    return hash_bytes(0, stamps, sizeof stamps);
}

bool target_follows(const Target *target, const Config *config)
{
    return target->config_digest == config_digest(target, config);
}
