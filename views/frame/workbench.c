#include "views/frame/workbench.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/frame/chrome.h"

#include <string.h>

/* Good news fades by itself, so that the hints come back. */
#define MESSAGE_TIME_US (8 * G_USEC_PER_SEC)

#define IDLE_AFTER_US (3 * G_USEC_PER_SEC)

enum {
    DEEPEST_STACK = 64
};

struct Workbench {
    const WorkbenchParts *parts;
    Console console;
    Jobs *jobs;
    Session *session;
    Journal *journal;
    Startup *startup;
    Chrome *chrome;
    View *tabs[TAB_COUNT];
    GPtrArray *stack; /* of View, the one that is shown last */
    Dialog *dialog;
    /* Closed from within their own code, and freed when that has returned. */
    GPtrArray *closed_views, *closed_dialogs;
    Selection selection;
    char *selection_file;
    char *selection_name; /* of its function, to find that again in a new build */
    Line *message;
    int64_t message_until_us;
    int64_t input_at_us;
    GHashTable *histories;
    unsigned spinner;
    int width;
    bool finished;
};

const WorkbenchParts *workbench_parts(const Workbench *workbench)
{
    return workbench->parts;
}

Session *workbench_session(const Workbench *workbench)
{
    return workbench->session;
}

Jobs *workbench_jobs(const Workbench *workbench)
{
    return workbench->jobs;
}

Journal *workbench_journal(const Workbench *workbench)
{
    return workbench->journal;
}

Startup *workbench_startup(const Workbench *workbench)
{
    return workbench->startup;
}

const Console *workbench_console(const Workbench *workbench)
{
    return &workbench->console;
}

int workbench_width(const Workbench *workbench)
{
    return workbench->width;
}

View *workbench_view(const Workbench *workbench)
{
    return workbench->stack->pdata[workbench->stack->len - 1];
}

bool workbench_finished(const Workbench *workbench)
{
    return workbench->finished;
}

static void redraw(const Workbench *workbench)
{
    workbench->console.redraw(workbench->console.data);
}

void workbench_finish(Workbench *workbench)
{
    workbench->finished = true;
    redraw(workbench);
}

static View *find_tab(const Workbench *workbench, const ViewOps *ops)
{
    for (size_t i = 0; i < TAB_COUNT; i++) {
        if (view_ops(workbench->tabs[i]) == ops)
            return workbench->tabs[i];
    }
    return NULL;
}

View *workbench_find_view(Workbench *workbench, const ViewOps *ops)
{
    View *view = find_tab(workbench, ops);
    view_update(view);
    return view;
}

const ViewOps *workbench_tab(const Workbench *workbench)
{
    unsigned i = workbench->stack->len - 1;
    while (!find_tab(workbench, view_ops(workbench->stack->pdata[i])))
        i--;
    return view_ops(workbench->stack->pdata[i]);
}

static void set_selection(Workbench *workbench, Selection selection)
{
    char *file = g_strdup(selection.file);
    g_free(workbench->selection_file);
    selection.file = workbench->selection_file = file;
    workbench->selection = selection;
    if (selection.function) {
        g_free(workbench->selection_name);
        workbench->selection_name = g_strdup(selection.function->display_name);
    }
}

static const Function *first_function(const Session *session)
{
    if (!session->program || program_n_functions(session->program) == 0)
        return NULL;
    const Function *function = NULL;
    if (config_point_count(session->config) > 0)
        function = session_function(session, config_point(session->config, 0)->name, NULL);
    if (!function)
        function = session_function(session, "main", NULL);
    if (function)
        return function;
    return program_function(session->program, 0);
}

/* Asks the view, and keeps the answer for views that select nothing. */
static void note_selection(Workbench *workbench)
{
    Selection selection = workbench->selection;
    if (view_update(workbench_view(workbench)))
        view_selection(workbench_view(workbench), &selection);
    set_selection(workbench, selection);
}

Selection workbench_selection(Workbench *workbench)
{
    note_selection(workbench);
    Selection selection = workbench->selection;
    if (selection.function && !selection.file)
        selection.file = selection.function->file;
    if (selection.function && !selection.line)
        selection.line = selection.function->line;
    return selection;
}

/* A list that has nothing to follow stays at its top; a picture needs some function. */
static void follow_selection(Workbench *workbench)
{
    View *view = workbench_view(workbench);
    Selection selection = workbench->selection;
    if (!selection.function && !selection.file && !view_ops(view)->columns)
        selection.function = first_function(workbench->session);
    if (view_update(view) && view_ops(view)->follow)
        view_ops(view)->follow(view, &selection);
}

static void remove_view(Workbench *workbench, unsigned index)
{
    View *view = g_ptr_array_remove_index(workbench->stack, index);
    if (find_tab(workbench, view_ops(view)))
        return;
    jobs_drop(workbench->jobs, NULL, view);
    g_ptr_array_add(workbench->closed_views, view);
}

void workbench_switch(Workbench *workbench, const ViewOps *ops)
{
    note_selection(workbench);
    while (workbench->stack->len > 0)
        remove_view(workbench, workbench->stack->len - 1);
    g_ptr_array_add(workbench->stack, find_tab(workbench, ops));
    follow_selection(workbench);
}

View *workbench_open(Workbench *workbench, const ViewOps *ops, const Selection *selection)
{
    if (selection)
        set_selection(workbench, *selection);
    else
        note_selection(workbench);
    View *view = find_tab(workbench, ops);
    if (!view)
        view = view_new(ops, workbench);
    if (view != workbench_view(workbench))
        g_ptr_array_add(workbench->stack, view);
    if (workbench->stack->len > DEEPEST_STACK)
        remove_view(workbench, 1);
    follow_selection(workbench);
    return view;
}

bool workbench_at_top(const Workbench *workbench)
{
    return workbench->stack->len == 1;
}

void workbench_close_view(Workbench *workbench)
{
    note_selection(workbench);
    remove_view(workbench, workbench->stack->len - 1);
    view_update(workbench_view(workbench));
}

void workbench_set_dialog(Workbench *workbench, Dialog *dialog)
{
    if (workbench->dialog)
        g_ptr_array_add(workbench->closed_dialogs, workbench->dialog);
    workbench->dialog = dialog;
    redraw(workbench);
}

void workbench_close_dialog(Workbench *workbench, const Dialog *dialog)
{
    if (workbench->dialog == dialog)
        workbench_set_dialog(workbench, NULL);
}

bool workbench_has_dialog(const Workbench *workbench)
{
    return workbench->dialog != NULL;
}

bool workbench_is_idle(const Workbench *workbench)
{
    JobProgress progress;
    return !workbench->dialog && !jobs_progress(workbench->jobs, &progress) &&
           g_get_monotonic_time() - workbench->input_at_us > IDLE_AFTER_US;
}

void workbench_adopt(Workbench *workbench, Target *target)
{
    const CoverageFilter *filter = &workbench->session->coverage_filter;
    g_autofree char *point = filter->seed || filter->path ? NULL : g_strdup(filter->point);
    note_selection(workbench);
    session_adopt(workbench->session, target);
    if (point)
        session_set_coverage_filter(workbench->session, (CoverageFilter){.point = point});
}

void workbench_say(Workbench *workbench, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    line_free(workbench->message);
    workbench->message = line_add_text(line_new(), style, text);
    if (style == ROLE_BAD || workbench->console.keeps_messages)
        workbench->message_until_us = G_MAXINT64;
    else
        workbench->message_until_us = g_get_monotonic_time() + MESSAGE_TIME_US;
    redraw(workbench);
}

void workbench_announce(Workbench *workbench, Style style, const char *text)
{
    journal_add(workbench->journal, style, text);
    workbench_say(workbench, style, "%s", text);
}

void workbench_fail(Workbench *workbench, const GError *error)
{
    journal_add(workbench->journal, ROLE_BAD, error->message);
    bool fits = !strchr(error->message, '\n') &&
                (int)text_width(error->message) + (int)sizeof "error: " < workbench->width;
    if (fits || workbench->dialog)
        workbench_say(workbench, ROLE_BAD, "error: %s", error->message);
    else
        workbench->parts->show_notice(workbench, "Error", error->message);
}

GPtrArray *workbench_history(Workbench *workbench, const char *name)
{
    GPtrArray *history = g_hash_table_lookup(workbench->histories, name);
    if (!history) {
        history = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(workbench->histories, g_strdup(name), history);
    }
    return history;
}

static void on_report(void *data, TaskEvent event, const char *text)
{
    static const Style styles[] = {[TASK_STEP] = ROLE_HEADING,
                                   [TASK_OUTPUT] = ROLE_TEXT,
                                   [TASK_NOTE] = ROLE_GOOD,
                                   [TASK_WARNING] = ROLE_WARNING};
    Workbench *workbench = data;
    journal_add(workbench->journal, styles[event], text);
    if (event == TASK_WARNING)
        workbench_say(workbench, ROLE_WARNING, "warning: %s", text);
}

static void on_failure(void *data, const char *label, const GError *error)
{
    if (g_error_matches(error, VIVO_ERROR, VIVO_ERROR_CANCELLED))
        workbench_say(data, ROLE_WARNING, "cancelled: %s", label ? label : "a job");
    else
        workbench_fail(data, error);
}

static void on_job_end(void *data)
{
    redraw(data);
}

/* The line is kept only while it still lies in the function. */
static void select_in_new_program(Workbench *workbench)
{
    const Function *function =
        session_function(workbench->session, workbench->selection_name, NULL);
    Selection selection = {.function = function, .line = workbench->selection.line};
    if (function && (selection.line < function->line || selection.line > function->last_line))
        selection.line = 0;
    set_selection(workbench, selection);
}

static void on_change(void *data, Changes changes)
{
    Workbench *workbench = data;
    if (changes & CHANGED_PROGRAM) {
        select_in_new_program(workbench);
        if (workbench->dialog && workbench->dialog->borrows_program)
            workbench_set_dialog(workbench, NULL);
    }
    for (size_t i = 0; i < TAB_COUNT; i++)
        view_notify(workbench->tabs[i], changes);
    for (unsigned i = 0; i < workbench->stack->len; i++) {
        if (!find_tab(workbench, view_ops(workbench->stack->pdata[i])))
            view_notify(workbench->stack->pdata[i], changes);
    }
    if (changes & CHANGED_PROGRAM)
        follow_selection(workbench);
    view_update(workbench_view(workbench));
    workbench->parts->startup.notify(workbench->startup, changes);
    redraw(workbench);
}

static void free_dialog(void *dialog)
{
    ((Dialog *)dialog)->ops->free(dialog);
}

Workbench *workbench_new(const WorkbenchParts *parts, const Console *console)
{
    static const JobListener listener = {on_report, on_failure, on_job_end};
    Workbench *workbench = g_new0(Workbench, 1);
    workbench->parts = parts;
    workbench->console = *console;
    workbench->width = 80;
    workbench->jobs = jobs_new(&listener, workbench);
    workbench->session = session_new(workbench->jobs, on_change, workbench);
    workbench->journal = journal_new();
    workbench->chrome = chrome_new(workbench);
    workbench->stack = g_ptr_array_new();
    workbench->closed_views = g_ptr_array_new_with_free_func((GDestroyNotify)view_free);
    workbench->closed_dialogs = g_ptr_array_new_with_free_func(free_dialog);
    workbench->histories =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < TAB_COUNT; i++)
        workbench->tabs[i] = view_new(parts->tabs[i], workbench);
    g_ptr_array_add(workbench->stack, workbench->tabs[0]);
    workbench->startup = parts->startup.make(workbench);
    return workbench;
}

void workbench_free(Workbench *workbench)
{
    if (!workbench)
        return;
    g_clear_handle_id(&workbench->spinner, g_source_remove);
    g_clear_pointer(&workbench->dialog, free_dialog);
    g_ptr_array_unref(workbench->closed_dialogs);
    while (workbench->stack->len > 0)
        remove_view(workbench, 0);
    g_ptr_array_unref(workbench->closed_views);
    g_ptr_array_unref(workbench->stack);
    for (size_t i = 0; i < TAB_COUNT; i++)
        view_free(workbench->tabs[i]);
    session_free(workbench->session);
    jobs_free(workbench->jobs);
    workbench->parts->startup.free(workbench->startup);
    chrome_free(workbench->chrome);
    journal_free(workbench->journal);
    g_hash_table_unref(workbench->histories);
    line_free(workbench->message);
    g_free(workbench->selection_file);
    g_free(workbench->selection_name);
    g_free(workbench);
}

static void begin_input(Workbench *workbench)
{
    g_ptr_array_set_size(workbench->closed_dialogs, 0);
    g_ptr_array_set_size(workbench->closed_views, 0);
    g_clear_pointer(&workbench->message, line_free);
    workbench->input_at_us = g_get_monotonic_time();
    redraw(workbench);
}

void workbench_key(Workbench *workbench, Key key)
{
    begin_input(workbench);
    View *view = workbench_view(workbench);
    const Action *action = action_for_key(workbench->parts->actions, view_ops(view)->scope, key);
    if (workbench->dialog && !(action && action->despite_dialogs))
        workbench->dialog->ops->key(workbench->dialog, key);
    else if (action)
        action_run(action, view);
    else if (key_is_text(key))
        workbench_say(workbench, ROLE_FAINT, "that key does nothing here; ? lists the keys");
}

void workbench_click(Workbench *workbench, int x, int y)
{
    begin_input(workbench);
    View *view = workbench_view(workbench);
    const Action *action = chrome_action_at(workbench->chrome, x, y);
    if (workbench->dialog)
        workbench->dialog->ops->click(workbench->dialog, x, y);
    else if (action)
        action_run(action, view);
    else if (y >= CHROME_TOP && view_update(view))
        view_click(view, x, y - CHROME_TOP);
}

void workbench_wheel(Workbench *workbench, int columns, int rows)
{
    begin_input(workbench);
    if (workbench->dialog && rows)
        workbench->dialog->ops->key(workbench->dialog, rows < 0 ? INPUT_UP : INPUT_DOWN);
    else if (!workbench->dialog && view_update(workbench_view(workbench)))
        view_scroll(workbench_view(workbench), columns, rows);
}

static gboolean on_spinner(void *data)
{
    Workbench *workbench = data;
    workbench->spinner = 0;
    redraw(workbench);
    return G_SOURCE_REMOVE;
}

void workbench_draw(Workbench *workbench, Grid *grid)
{
    Area screen = grid_area(grid);
    View *view = workbench_view(workbench);
    if (workbench->width != screen.width)
        view_notify(view, CHANGED_STATUS);
    workbench->width = screen.width;
    if (g_get_monotonic_time() > workbench->message_until_us)
        g_clear_pointer(&workbench->message, line_free);
    bool ready = view_update(view);
    Area body = chrome_draw(workbench->chrome, screen, workbench->message);
    if (ready)
        view_draw(view, body);
    else
        workbench->parts->startup.draw(workbench->startup, body);
    if (workbench->dialog)
        workbench->dialog->ops->draw(workbench->dialog, screen);
    JobProgress progress;
    if (!workbench->spinner && jobs_progress(workbench->jobs, &progress))
        workbench->spinner = g_timeout_add(SPINNER_FRAME_US / 1000, on_spinner, workbench);
}
