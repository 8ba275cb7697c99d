/* The Log view: what the workbench, the build, the campaign, the hosts and AFL++ have printed. It
 * follows the end of a log while the cursor is on the last line. */
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/project/logs.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    MOST_LINES = 2000
};

#define JOURNAL "workbench"
#define BUILD "build"

typedef struct {
    char *name; /* of the log that is shown */
    uint64_t serial;
    GPtrArray *names;
    Page *page; /* from a job, NULL if the log has not changed */
} Log;

static void clear_log(Log *log)
{
    g_free(log->name);
    g_clear_pointer(&log->names, g_ptr_array_unref);
    g_clear_pointer(&log->page, g_ptr_array_unref);
}

static void free_log(void *log)
{
    clear_log(log);
    g_free(log);
}

/* AFL++ and compilers colour their output. Colours alone are dropped; the rest is escaped. */
static Page *page_of(const char *text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        const char *end = "";
        if (at[0] == '\033' && at[1] == '[')
            end = at + 2 + strspn(at + 2, "0123456789;");
        if (*end == 'm' || *end == 'K')
            at = end;
        else if (at[0] != '\r' || at[1] != '\n')
            g_string_append_c(plain, *at);
    }
    Page *page = page_new();
    page_add_text(page, ROLE_TEXT, 0, 0, plain->str);
    return page;
}

static GPtrArray *list_logs(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) files = files_list(folder, NULL);
    for (char **file = files; file && *file; file++) {
        if (g_str_has_suffix(*file, ".log"))
            g_ptr_array_insert(names, g_str_equal(*file, "campaign.log") ? 0 : -1,
                               g_strndup(*file, strlen(*file) - strlen(".log")));
    }
    g_ptr_array_insert(names, 0, g_strdup(BUILD));
    g_ptr_array_insert(names, 0, g_strdup(JOURNAL));
    return names;
}

static char *path_of(const JobContext *context, const char *folder, const char *name)
{
    if (!g_str_equal(name, BUILD))
        return g_strdup_printf("%s/%s.log", folder, name);
    g_autoptr(Workspace) main_workspace = NULL;
    if (!context->target)
        main_workspace = workspace_new(context->project, WORKSPACE_MAIN, NULL);
    const Workspace *workspace = main_workspace;
    if (context->target)
        workspace = target_workspace(context->target);
    return g_strdup(workspace ? workspace_log_path(workspace) : "");
}

static bool read_log(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    Log *log = data;
    g_autofree char *folder = logs_folder(context->project);
    g_autofree char *path = path_of(context, folder, log->name);
    log->names = list_logs(folder);
    struct stat status = {0};
    stat(path, &status);
    uint64_t serial = hash_bytes(status.st_size, &status.st_mtim, sizeof status.st_mtim);
    if (g_str_equal(log->name, JOURNAL) || serial == log->serial)
        return true;
    g_autofree char *text = files_tail(path, MOST_LINES);
    log->serial = serial;
    log->page = page_of(text);
    return true;
}

static void show_page(View *view, Page *page, uint64_t serial)
{
    Log *log = view_state(view);
    g_clear_pointer(&log->page, g_ptr_array_unref);
    log->page = page;
    log->serial = serial;
    view_rows_changed(view);
    view_move(view, MOTION_LAST);
}

static bool is_following(const View *view)
{
    size_t position, count;
    view_position(view, &position, &count);
    return position == count;
}

static void take_log(void *view, void *data)
{
    Log *log = view_state(view), *read = data;
    SWAP(log->names, read->names);
    if (read->page && is_following(view))
        show_page(view, g_steal_pointer(&read->page), read->serial);
}

static void load_log(View *view, Changes changes G_GNUC_UNUSED)
{
    static const JobOps job = {
        .needs_no_store = true, .run = read_log, .done = take_log, .free = free_log};
    Log *log = view_state(view);
    const Journal *journal = workbench_journal(view_workbench(view));
    if (!log->name)
        log->name = g_strdup(JOURNAL);
    if (g_str_equal(log->name, JOURNAL) && log->serial != journal_revision(journal) &&
        is_following(view))
        show_page(view, journal_tail(journal, MOST_LINES), journal_revision(journal));
    if (!view_session(view)->project)
        return;
    Log *wanted = g_new0(Log, 1);
    *wanted = (Log){.name = g_strdup(log->name), .serial = log->serial};
    view_start_job(view, &job, wanted, NULL);
}

static unsigned index_of_shown(const Log *log)
{
    unsigned index = 0;
    g_ptr_array_find_with_equal_func(log->names, log->name, g_str_equal, &index);
    return index;
}

void log_next_source(View *view, int direction)
{
    Log *log = view_state(view);
    if (!log->names) {
        /* The key has overtaken the first reading. */
        g_autofree char *folder = logs_folder(view_session(view)->project);
        log->names = list_logs(folder);
    }
    unsigned index = (index_of_shown(log) + log->names->len + direction) % log->names->len;
    g_free(log->name);
    log->name = g_strdup(log->names->pdata[index]);
    show_page(view, NULL, 0);
    load_log(view, 0);
}

static void draw_names(View *view, Area area)
{
    const Log *log = view_state(view);
    g_autoptr(Line) line = line_new();
    unsigned shown = 0;
    if (log->names)
        shown = index_of_shown(log);
    unsigned first = 0;
    if (shown > 3)
        first = shown - 1;
    line_add_text(line, ROLE_FAINT, first ? "… " : "");
    for (unsigned i = first; log->names && i < log->names->len; i++)
        line_add(line, i == shown ? ROLE_TEXT | STYLE_BOLD : ROLE_FAINT,
                 i == shown ? "[%s]" : " %s ", (const char *)log->names->pdata[i]);
    widget_rule(area, line, is_following(view) ? NULL : "G follows");
}

static const Page *lend_page(View *view)
{
    return ((Log *)view_state(view))->page;
}

static void explain_empty_log(View *view G_GNUC_UNUSED, Page *page)
{
    page_add(page, ROLE_TEXT, "Nothing here yet. Tab shows the next log.");
}

static void clear_view(View *view)
{
    clear_log(view_state(view));
}

const ViewOps log_view = {
    .name = "Log",
    .short_name = "Log",
    .scope = SCOPE_LOG,
    .hints = "next-log=next log,search,last=follow",
    .state_size = sizeof(Log),
    .keeps_state = true,
    .load = load_log,
    .clear = clear_view,
    .explain_empty = explain_empty_log,
    .draw_title = draw_names,
    .page = lend_page,
};
