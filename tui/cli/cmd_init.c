#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/discovery/discovery.h"
#include "core/host/target.h"
#include "core/project/confinement.h"
#include "core/project/guess/guess.h"
#include "core/project/init.h"
#include "core/tagging/afllive.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static char *build;
static char **hosts;
static char *tests;
static char *afllive;
static gboolean unconfined;

static const GOptionEntry options[] = {
    {"build", 0, 0, G_OPTION_ARG_FILENAME, &build, "the shell command that builds the project",
     "CMD"},
    {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &hosts,
     "a run of a program that uses the library; may be repeated", "CMD"},
    {"tests", 0, 0, G_OPTION_ARG_FILENAME, &tests,
     "the shell command that runs the test suite; '' for none", "CMD"},
    {"from-afllive", 0, 0, G_OPTION_ARG_FILENAME, &afllive,
     "build the project, and import the points of AFLLive's JSON configuration", "FILE"},
    {"unconfined", 0, 0, G_OPTION_ARG_NONE, &unconfined,
     "let vivo try the project's programs even if the kernel cannot confine them", NULL},
    {0},
};

static void print_summary(const Config *config, bool existed)
{
    const ConfigProject *project = config_project(config);
    output_line("%s " CONFIG_FILE_NAME, existed ? "updated" : "wrote");
    output_line("  build  %s", project->build.text);
    if (project->tests.text)
        output_line("  tests  %s", project->tests.text);
    for (size_t i = 0; i < config_host_count(config); i++)
        output_line("  host   %s", config_host(config, i)->run.text);
    for (size_t i = 0; afllive && i < config_point_count(config); i++)
        output_line("  point  %s", config_point(config, i)->name);
    if (project->discover & CONFIG_DISCOVER_HOSTS)
        output_line("the first build looks for more hosts among the project's programs");
    if (project->tests.text || config_host_count(config) > 0 ||
        project->discover & CONFIG_DISCOVER_HOSTS)
        output_line("next: `vivo` opens the workbench, and `vivo fuzz` runs headless");
    else
        output_line(
            "next: name a program that uses the library, as in `vivo init --host './tool input'`");
}

static bool complete_by_guess(InitCommands *commands, const BuildGuess *guess, Task *task,
                              GError **error)
{
    commands->discover = init_open_questions(build, tests && *tests, hosts);
    if (tests)
        commands->discover &= ~CONFIG_DISCOVER_TESTS;
    /* Compiling the sources one by one makes no program that the user could have named. */
    if (!guess->build ||
        (!build && !guess->system && !(commands->discover & CONFIG_DISCOVER_HOSTS)))
        return error_set(error, VIVO_ERROR_USAGE,
                         "cannot tell how to build this folder: it has no Makefile, configure, "
                         "CMakeLists.txt or meson.build; give the command with --build");
    if (guess->system)
        task_report(task, TASK_NOTE, "this project seems to be built with %s", guess->system);
    else if (!commands->build)
        task_report(task, TASK_NOTE, "this project has no build file; vivo compiles its sources");
    commands->build = guess->build;
    if (commands->discover & CONFIG_DISCOVER_TESTS)
        commands->tests = guess->tests[0];
    return true;
}

static bool user_consents(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return false;
    fputs("vivo would try the project's programs on its files, but " CONFINEMENT_LACKING
          ".\nRun them anyway? [y/N] ",
          stderr);
    char answer[16];
    return fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y';
}

static void settle_confinement(InitCommands *commands)
{
    if (unconfined)
        commands->discover |= CONFIG_DISCOVER_HOSTS;
    if (unconfined || !(commands->discover & CONFIG_DISCOVER_HOSTS) || confinement_is_available())
        return;
    unconfined = user_consents();
    /* The summary shows the test command before anything runs, so that one becomes the user's. */
    if (!unconfined)
        commands->discover &= ~CONFIG_DISCOVER_TESTS;
}

static bool keep_consent(GError **error)
{
    g_autoptr(Project) project = project_open(".", error);
    return project && confinement_waive(project, error);
}

/* Returns the configuration with the points in it. */
static Config *import_points(const AflLive *file, Task *task, GError **error)
{
    g_autoptr(Project) project = project_open(".", error);
    g_autoptr(Config) config = project ? discovery_load_config(project, task, error) : NULL;
    if (!config)
        return NULL;
    /* Only signatures are needed, so it is no error if there is no host yet. */
    TargetRecipe recipe = {WORKSPACE_MAIN, project_root(project), .lenient = true};
    g_autoptr(Target) target = target_open_recipe(project, config, &recipe, task, error);
    g_autoptr(ConfigEdit) edit =
        target ? config_edit_new(project_config_path(project), error) : NULL;
    if (!edit)
        return NULL;
    if (!afllive_import(file, target_program(target), edit, task)) {
        error_set(error, VIVO_ERROR_USAGE,
                  "none of the targets in %s could be imported; is it meant for this project?",
                  afllive);
        return NULL;
    }
    return config_edit_commit(edit, error) ? project_load_config(project, error) : NULL;
}

static Config *write_commands(const InitCommands *commands, GError **error)
{
    g_autoptr(ConfigEdit) edit = init_begin(".", commands, error);
    return edit && config_edit_commit(edit, error) ? config_edit_preview(edit, error) : NULL;
}

static bool run_init(Invocation *call, GError **error)
{
    InitCommands commands = {build, tests, (const char **)hosts, 0};
    bool existed = g_file_test(CONFIG_FILE_NAME, G_FILE_TEST_EXISTS);
    if (existed && !build && !hosts && !tests && !afllive && !unconfined)
        return error_set(error, VIVO_ERROR_USAGE,
                         CONFIG_FILE_NAME
                         " is already there; edit it, or amend it with --build, --host or --tests");
    g_autoptr(BuildGuess) guess = existed ? NULL : guess_new(".", build);
    if (guess && !complete_by_guess(&commands, guess, call->task, error))
        return false;
    settle_confinement(&commands);
    g_autoptr(AflLive) file = afllive ? afllive_load(afllive, call->task, error) : NULL;
    if (afllive && !file)
        return false;
    g_autoptr(Config) written = write_commands(&commands, error);
    if (!written || (unconfined && !keep_consent(error)))
        return false;
    g_autoptr(Config) config = file ? import_points(file, call->task, error) : config_ref(written);
    if (!config)
        return false;
    print_summary(config, existed);
    return true;
}

const Command command_init = {
    .name = "init",
    .usage = "[--build CMD] [--host CMD]... [--tests CMD] [--from-afllive FILE] [--unconfined]",
    .summary = "write vivo.conf in the current folder",
    .details =
        "The build command is guessed for make, autotools, CMake and Meson, and so is the test\n"
        "command unless a host is given. Nothing runs yet: the first build tries the guesses, and\n"
        "looks for hosts if none is named. In an existing vivo.conf, only what is given changes.",
    .options = options,
    .projectless = true,
    .run = run_init,
};
