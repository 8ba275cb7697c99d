#include "views/flows/first_run.h"

#include "core/base/error.h"
#include "core/project/confinement.h"
#include "core/project/guess/guess.h"
#include "core/project/init.h"
#include "views/dialogs/form.h"

typedef struct {
    Workbench *workbench;
    char *folder;
    TextInput *build, *host, *tests;
    BuildGuess *guess;
    GError *error;
    FirstRunDone done;
    void *data;
} FirstRun;

static char *trimmed(const TextInput *input)
{
    return g_strstrip(g_strdup(input_text(input)));
}

static bool write_config(void *data)
{
    FirstRun *run = data;
    g_autofree char *build = trimmed(run->build), *host = trimmed(run->host);
    g_autofree char *tests = trimmed(run->tests);
    const char *const hosts[] = {*host ? host : NULL, NULL};
    g_clear_error(&run->error);
    if (!*build)
        return error_set(&run->error, VIVO_ERROR_USAGE, "vivo needs a build command");
    const char *guessed_tests = run->guess->tests[0] ? run->guess->tests[0] : "";
    unsigned open = init_open_questions(g_strcmp0(build, run->guess->build) != 0,
                                        !g_str_equal(tests, guessed_tests), *host);
    /* The user has seen that command, and accepted it. */
    if (!confinement_is_available())
        open &= ~CONFIG_DISCOVER_TESTS;
    return init_write(run->folder, &(InitCommands){build, tests, hosts, open}, &run->error) &&
           run->done(run->data, run->folder, &run->error);
}

static void add_notes(void *data, Page *page, int width)
{
    const FirstRun *run = data;
    if (run->error) {
        page_add_text(page, ROLE_BAD, 0, width, run->error->message);
        return;
    }
    page_add_text(page, ROLE_FAINT, 0, width,
                  "These are shell commands, run in a copy of this folder. A host is a program "
                  "that uses the library, such as ./tool samples/a.png; the test suite can serve "
                  "in its place. Enter writes " CONFIG_FILE_NAME " and builds.");
}

static void forget_error(void *data)
{
    g_clear_error(&((FirstRun *)data)->error);
}

static void quit(void *data)
{
    workbench_finish(((FirstRun *)data)->workbench);
}

static void free_first_run(void *data)
{
    forget_error(data);
    g_free(((FirstRun *)data)->folder);
    guess_free(((FirstRun *)data)->guess);
    g_free(data);
}

static TextInput *add_command(Form *form, const char *label, const char *text)
{
    return form_add_input(form, label, input_new(text ? text : "", NULL, NULL, NULL), NULL);
}

void first_run_ask(Workbench *workbench, const char *folder, FirstRunDone done, void *data)
{
    static const FormOps ops = {.keys = "Enter build, Tab next, Esc quit",
                                .note_rows = 4,
                                .edited = forget_error,
                                .add_notes = add_notes,
                                .accept = write_config,
                                .cancelled = quit,
                                .free = free_first_run};
    BuildGuess *guess = guess_new(folder, NULL);
    g_autofree char *name = g_path_get_basename(folder);
    FirstRun *run = g_new0(FirstRun, 1);
    *run = (FirstRun){.workbench = workbench,
                      .folder = g_strdup(folder),
                      .guess = guess,
                      .done = done,
                      .data = data};
    Form *form = form_new(workbench, &ops, "Set up vivo here", run);
    Page *introduction = form_introduction(form);
    Line *line = page_add(introduction, ROLE_TEXT, "%s has no " CONFIG_FILE_NAME " yet.", name);
    if (guess->system)
        line_add(line, ROLE_TEXT, " It seems to be built with %s.", guess->system);
    page_line(introduction);
    run->build = add_command(form, "build", guess->build);
    run->host = add_command(form, "host", NULL);
    run->tests = add_command(form, "tests", guess->tests[0]);
    form_focus(form, guess->build ? run->host : run->build);
    form_show(form);
}
