#include "views/flows/startup_pane.h"

#include "core/base/quantity.h"
#include "views/draw/widgets.h"

enum {
    TIME_WIDTH = 6,
    STEP_INDENT = TIME_WIDTH + 3
};

static Line *add_time(Page *page, int64_t microseconds)
{
    int64_t seconds = microseconds / G_USEC_PER_SEC;
    g_autofree char *time = quantity_format_duration(seconds * G_USEC_PER_SEC);
    return page_add(page, ROLE_FAINT, "%*s", TIME_WIDTH, time);
}

/* The step after the report at `index`, or NULL. */
static const JobReport *find_next_step(const GArray *reports, unsigned index)
{
    for (unsigned i = index + 1; i < reports->len; i++) {
        if (g_array_index(reports, JobReport, i).event == TASK_STEP)
            return &g_array_index(reports, JobReport, i);
    }
    return NULL;
}

static void add_report(Page *page, const JobProgress *progress, unsigned index, int width)
{
    const JobReport *report = &g_array_index(progress->reports, JobReport, index);
    const JobReport *next = find_next_step(progress->reports, index);
    if (report->event != TASK_STEP) {
        page_add_text(page, report->event == TASK_WARNING ? ROLE_WARNING : ROLE_FAINT,
                      STEP_INDENT + 2, width, report->text);
    } else if (next) {
        Line *line = add_time(page, next->time_us - report->time_us);
        line_add_text(line_add_text(line, ROLE_GOOD, " ✓ "), ROLE_TEXT, report->text);
    } else {
        g_autofree char *state = task_describe(progress->task);
        Line *line = add_time(page, progress->elapsed_us - report->time_us);
        widget_spinner(line, progress->elapsed_us / SPINNER_FRAME_US);
        line_add_text(line, ROLE_TEXT | STYLE_BOLD, state ? state : report->text);
    }
}

void startup_pane_draw_steps(Area area, const Workbench *workbench)
{
    JobProgress progress;
    if (!jobs_progress(workbench_jobs(workbench), &progress))
        return;
    g_autoptr(Page) steps = page_new();
    for (unsigned i = 0; i < progress.reports->len; i++)
        add_report(steps, &progress, i, area.width);
    if (steps->len == 0)
        page_add(steps, ROLE_FAINT, "  Reading the sources and the last build…");
    int rows = MIN((int)steps->len, area.height * 2 / 3);
    area_page(area_part(area, 0, 0, area.width, rows), steps, steps->len - rows);

    Area below = area_part(area, 0, rows + 1, area.width, area.height - rows - 1);
    g_autoptr(Page) log = journal_tail(workbench_journal(workbench), MAX(below.height - 1, 0));
    g_autoptr(Line) title = line_add_text(line_new(), ROLE_FAINT, "log");
    if (log->len > 0)
        widget_rule(below, title, NULL);
    area_page(area_part(below, 0, 1, below.width, below.height - 1), log, 0);
}

void startup_pane_draw_trouble(Area area, const char *trouble)
{
    enum {
        FIRST_LINES = 3,
        KEY_LINES = 4
    };
    g_autoptr(Page) page = page_new();
    page_add_text(page, ROLE_BAD, 0, area.width, trouble);
    int excess = (int)page->len + KEY_LINES - area.height;
    if (excess > 0 && excess + FIRST_LINES < (int)page->len)
        g_ptr_array_remove_range(page, FIRST_LINES, excess);
    page_line(page);
    widget_key_line(page, "E", "edits " CONFIG_FILE_NAME "; vivo then tries again");
    widget_key_line(page, "R", "builds again");
    widget_key_line(page, "9", "shows the logs");
    area_page(area, page, 0);
}
