#include "views/flows/command.h"

#include "core/base/editor.h"
#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/base/spelling.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "views/dialogs/prompt.h"
#include "views/flows/seed_editing.h"
#include "views/flows/tagging.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    MOST_OUTPUT_LINES = 50000,
    MOST_COMPLETIONS = 200
};

typedef struct {
    GStrv argv;
    char *folder;
    ProcessStatus status;
} CommandJob;

static GStrv vivo_argv(const char *const *words)
{
    g_autofree char *program = install_bin_path("vivo");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)words);
    return g_strv_builder_end(builder);
}

/* The rows are counted again at the next draw, not for each of many lines. */
static void add_output(void *pager, void *text)
{
    if (pager_page(pager)->len < MOST_OUTPUT_LINES)
        page_add_text(pager_page(pager), ROLE_TEXT, 0, 0, *(char *)text ? text : " ");
    view_notify(pager, CHANGED_STATUS);
}

static void forward_output(TaskEvent event G_GNUC_UNUSED, const char *text, void *context)
{
    job_post(context, add_output, g_strdup(text), g_free);
}

/* Its output is for the pager and not for the log, so the process has a task of its own. */
static bool run_command(const JobContext *context, void *data, GError **error)
{
    CommandJob *run = data;
    const ProcessSpec spec = {
        .argv = (const char *const *)run->argv, .cwd = run->folder, .report_output = true};
    g_autoptr(Task) output = task_new(forward_output, (void *)context);
    g_autoptr(Process) process = process_start(&spec, output, error);
    if (!process)
        return false;
    GPollFD fds[] = {{process_end_fd(process), G_IO_IN, 0},
                     {task_cancel_fd(context->task), G_IO_IN, 0}};
    while (!process_ended(process, NULL) && !task_cancelled(context->task, NULL))
        g_poll(fds, G_N_ELEMENTS(fds), -1);
    process_stop(process, 2 * G_USEC_PER_SEC, &run->status);
    return !task_cancelled(context->task, error);
}

static void report_end(void *pager, void *data)
{
    const CommandJob *run = data;
    Workbench *workbench = view_workbench(pager);
    const Page *page = pager_page(pager);
    bool ok = process_status_ok(&run->status);
    const Line *only = page->len == 1 ? page->pdata[0] : NULL;
    session_refresh(workbench_session(workbench));
    /* A search that is being typed holds on to the pager. */
    if (workbench_view(workbench) == pager && !workbench_has_dialog(workbench) && page->len <= 1 &&
        (!only || line_width(only) < workbench_width(workbench) - 1)) {
        workbench_say(workbench, ok ? ROLE_GOOD : ROLE_BAD, "%s", only ? only->text->str : "done");
        workbench_close_view(workbench);
    } else if (!ok) {
        g_autofree char *how = process_status_describe(&run->status);
        workbench_say(workbench, ROLE_WARNING, "vivo %s %s", run->argv[1], how);
    }
}

static void free_run(void *run)
{
    g_strfreev(((CommandJob *)run)->argv);
    g_free(((CommandJob *)run)->folder);
    g_free(run);
}

static void run_in_terminal(Workbench *workbench, const char *const *argv)
{
    const Console *console = workbench_console(workbench);
    const ProcessSpec spec = {.argv = argv,
                              .cwd = project_root(workbench_session(workbench)->project)};
    g_autoptr(GError) error = NULL;
    ProcessStatus status;
    console->release(console->data);
    bool ran = process_run_interactive(&spec, &status, &error);
    console->reclaim(console->data);
    session_refresh(workbench_session(workbench));
    if (!ran) {
        workbench_fail(workbench, error);
    } else if (!process_status_ok(&status)) {
        g_autofree char *how = process_status_describe(&status);
        workbench_say(workbench, ROLE_BAD, "the program %s; run it in a shell to see why", how);
    }
}

/* In the background, with its output shown as it comes. */
static void start_command(Workbench *workbench, const char *const *words)
{
    static const JobOps job = {
        .needs_no_store = true, .run = run_command, .done = report_end, .free = free_run};
    g_auto(GStrv) argv = vivo_argv(words);
    if (g_str_equal(words[0], "debug")) {
        run_in_terminal(workbench, (const char *const *)argv);
        return;
    }
    g_autofree char *line = g_strjoinv(" ", (char **)words);
    g_autofree char *title = g_strconcat("vivo ", line, NULL);
    CommandJob *run = g_new0(CommandJob, 1);
    run->argv = g_steal_pointer(&argv);
    /* Paths mean what they would in the user's shell. But `init` would begin a new project there.
     */
    const Session *session = workbench_session(workbench);
    bool at_root = session->project && g_str_equal(words[0], "init");
    run->folder = g_strdup(at_root ? project_root(session->project) : session->folder);
    view_start_job(pager_open(workbench, title, page_new()), &job, run, title);
}

static GStrv first_words(Workbench *workbench)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *const *commands = workbench_console(workbench)->commands;
    g_strv_builder_addv(builder, (const char **)commands);
    for (const Action *action = workbench_parts(workbench)->actions; action->name; action++) {
        if (action->scope & view_ops(workbench_view(workbench))->scope &&
            !g_strv_contains(commands, action->name))
            g_strv_builder_add(builder, action->name);
    }
    return g_strv_builder_end(builder);
}

static void offer(GPtrArray *words, const char *word, const char *beginning)
{
    if (words->len < MOST_COMPLETIONS && g_str_has_prefix(word, beginning))
        g_ptr_array_add(words, g_strdup(word));
}

static GStrv complete_command(void *workbench, const char *text, size_t cursor, size_t *start)
{
    const Session *session = workbench_session(workbench);
    for (*start = cursor; *start > 0 && text[*start - 1] != ' ';)
        --*start;
    g_autofree char *beginning = g_strndup(text + *start, cursor - *start);
    g_auto(GStrv) names = *start == 0 ? first_words(workbench) : NULL;
    GPtrArray *words = g_ptr_array_new();
    for (size_t i = 0; names && names[i]; i++)
        offer(words, names[i], beginning);
    for (unsigned i = 0; !names && i < session->findings->len; i++)
        offer(words, ((const Finding *)session->findings->pdata[i])->id, beginning);
    uint32_t functions = !names && session->program ? program_n_functions(session->program) : 0;
    for (uint32_t i = 0; i < functions && words->len < MOST_COMPLETIONS; i++) {
        const char *name = program_function(session->program, i)->display_name;
        if (g_str_has_prefix(name, beginning + (*beginning == '\'')))
            g_ptr_array_add(words, syntax_shell_word(name));
    }
    return strings_end(words);
}

static void go_to_line(View *view, unsigned line)
{
    if (!view_update(view))
        return;
    if (view_ops(view)->go_to_line)
        view_ops(view)->go_to_line(view, line);
    else
        view_select(view, line - 1);
}

/* A name that is both an action and a command is the action, unless arguments follow. */
static bool run_words(Workbench *workbench, const char *const *words, GError **error)
{
    View *view = workbench_view(workbench);
    const char *name = g_str_equal(words[0], "q") ? "quit" : words[0];
    const Action *actions = workbench_parts(workbench)->actions;
    const Action *action = words[1] ? NULL : action_named(actions, view_ops(view)->scope, name);
    bool is_command = g_strv_contains(workbench_console(workbench)->commands, name);
    guint64 row;
    if (action) {
        action_run(action, view);
    } else if (is_command) {
        start_command(workbench, words);
    } else if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &row, NULL)) {
        go_to_line(view, row);
    } else {
        g_auto(GStrv) names = first_words(workbench);
        g_autofree char *hint = spelling_hint(name, (const char *const *)names);
        return error_set(error, VIVO_ERROR_USAGE, "there is no command \"%s\"%s", name, hint);
    }
    return true;
}

static void run_line(void *workbench, const char *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;
    if (!line[strspn(line, " ")])
        return;
    bool parsed = g_shell_parse_argv(line, NULL, &words, &error);
    bool prefixed = parsed && words[1] && g_str_equal(words[0], "vivo");
    if (!parsed || !run_words(workbench, (const char *const *)words + prefixed, &error))
        workbench_fail(workbench, error);
}

void command_prompt(View *view)
{
    static const PromptOps prompt = {
        .label = ":", .accepted = run_line, .complete = complete_command};
    prompt_show(view_workbench(view), &prompt, "", view_workbench(view));
}

static void edit_file(Workbench *workbench, const char *path, unsigned line)
{
    const Console *console = workbench_console(workbench);
    Session *session = workbench_session(workbench);
    g_autoptr(GError) error = NULL;
    console->release(console->data);
    editor_run(project_root(session->project), path, line, &error);
    console->reclaim(console->data);
    session_refresh(session);
    if (error)
        workbench_fail(workbench, error);
}

void command_edit_selection(View *view)
{
    if (view_ops(view) == &seeds_view && view_update(view)) {
        seed_editing_edit(view);
        return;
    }
    Workbench *workbench = view_workbench(view);
    Selection selection = workbench_selection(workbench);
    g_autofree char *path =
        selection.file
            ? g_canonicalize_filename(selection.file, project_root(view_session(view)->project))
            : NULL;
    if (!path)
        workbench_say(workbench, ROLE_WARNING, "no source is selected; E edits " CONFIG_FILE_NAME);
    else if (!g_file_test(path, G_FILE_TEST_EXISTS))
        workbench_say(workbench, ROLE_WARNING, "%s is not in the checkout: the build makes it",
                      selection.file);
    else
        edit_file(workbench, path, selection.line);
}

void command_edit_config(View *view)
{
    const Session *session = view_session(view);
    const char *name = session->program ? tagging_selected_point(view) : NULL;
    const ConfigPoint *point = name ? config_find_point(session->config, name) : NULL;
    edit_file(view_workbench(view), project_config_path(session->project), point ? point->line : 1);
}
