#include "views/frame/chrome.h"

#include "core/base/quantity.h"
#include "views/draw/widgets.h"
#include "views/frame/workbench.h"

#include <string.h>

typedef struct {
    Rect place;
    const Action *action;
} Hotspot;

struct Chrome {
    Workbench *workbench;
    GArray *hotspots;
};

/* How much of each tab is spelt out. */
typedef enum {
    TABS_ROOMY,
    TABS_TIGHT,
    TABS_SHORT,
    TABS_NUMBERS
} TabSize;

Chrome *chrome_new(Workbench *workbench)
{
    Chrome *chrome = g_new0(Chrome, 1);
    *chrome = (Chrome){workbench, g_array_new(false, false, sizeof(Hotspot))};
    return chrome;
}

void chrome_free(Chrome *chrome)
{
    g_array_unref(chrome->hotspots);
    g_free(chrome);
}

const Action *chrome_action_at(const Chrome *chrome, int x, int y)
{
    for (unsigned i = 0; i < chrome->hotspots->len; i++) {
        const Hotspot *hotspot = &g_array_index(chrome->hotspots, Hotspot, i);
        if (rect_contains(hotspot->place, x, y))
            return hotspot->action;
    }
    return NULL;
}

static const Action *actions_of(const Chrome *chrome)
{
    return workbench_parts(chrome->workbench)->actions;
}

static int draw_hotspot(Chrome *chrome, Area row, int x, const Line *line, const Action *action)
{
    Hotspot hotspot = {{row.x + x, row.y, line_width(line), 1}, action};
    g_array_append_val(chrome->hotspots, hotspot);
    return area_line(row, x, 0, line);
}

static char tab_key(int index)
{
    return "1234567890!"[index];
}

static Line *tab_line(const Chrome *chrome, int index, TabSize size)
{
    const ViewOps *ops = workbench_parts(chrome->workbench)->tabs[index];
    bool current = workbench_tab(chrome->workbench) == ops;
    /* A narrow screen has no room for it, and the hints name its key. */
    if (index >= NUMBERED_TAB_COUNT && !current && size >= TABS_SHORT)
        return line_new();
    unsigned badge = 0;
    if (ops->badge)
        badge = ops->badge(workbench_session(chrome->workbench));
    Style style = current ? ROLE_TAB : ROLE_BAR;
    Line *line = line_add(line_new(), current ? style : ROLE_BAR | STYLE_BOLD, "%s%c",
                          current ? "[" : " ", tab_key(index));
    if (current || size < TABS_SHORT)
        line_add(line, style, " %s", ops->name);
    else if (size == TABS_SHORT)
        line_add_text(line, style, ops->short_name);
    if (badge)
        line_add(line, style | STYLE_BOLD, "(%u)", badge);
    if (current)
        line_add_text(line, style, "]");
    else if (size == TABS_ROOMY)
        line_add_text(line, style, " ");
    return line;
}

static int tabs_width(const Chrome *chrome, TabSize size)
{
    int width = 0;
    for (int i = 0; i < TAB_COUNT; i++) {
        g_autoptr(Line) line = tab_line(chrome, i, size);
        width += line_width(line);
    }
    return width;
}

static const char *describe_rest(const Workbench *workbench)
{
    JobProgress progress;
    if (workbench_session(workbench)->program)
        return "○ stopped ";
    return jobs_progress(workbench_jobs(workbench), &progress) ? "○ building " : "○ not built ";
}

static Line *status_line(const Workbench *workbench, bool with_clock)
{
    Line *line = line_new();
    const Status *status = workbench_session(workbench)->status;
    if (!status || !status->running)
        return line_add_text(line, ROLE_BAR, describe_rest(workbench));
    g_autofree char *rate = quantity_format_rate(status->rate);
    unsigned seconds = (unsigned)status->elapsed;
    if (status->stopping)
        line_add_text(line, ROLE_BAR | STYLE_BOLD, "○ stopping ");
    else if (status->paused && (!status->only_here || status->rate == 0))
        line_add_text(line, ROLE_BAR | STYLE_BOLD, "■ paused ");
    else if (status->rate == 0 && status->activity)
        line_add_text(line, ROLE_BAR | STYLE_BOLD, "● starting ");
    else
        line_add(line, ROLE_BAR | STYLE_BOLD, "● %s ", rate);
    if (!with_clock)
        return line;
    if (seconds >= 3600)
        line_add(line, ROLE_BAR, "%u:", seconds / 3600);
    return line_add(line, ROLE_BAR, "%02u:%02u ", seconds / 60 % 60, seconds % 60);
}

/* The status has a fixed width, so that the tabs do not jump as its figures change. */
static void draw_top(Chrome *chrome, Area row)
{
    static const char name[] = " vivo ";
    enum {
        RATE_WIDTH = sizeof "* 100.0k/s",
        CLOCK_WIDTH = sizeof "00:00",
        LEAST_FOR_CLOCK = 90
    };
    bool with_clock = row.width >= LEAST_FOR_CLOCK;
    g_autoptr(Line) status = status_line(chrome->workbench, with_clock);
    int room = row.width - MAX(line_width(status), RATE_WIDTH + with_clock * CLOCK_WIDTH), x = 0;
    TabSize size = TABS_ROOMY;
    while (size < TABS_NUMBERS && tabs_width(chrome, size) > room)
        size++;
    area_fill(row, ROLE_BAR, ' ');
    if (tabs_width(chrome, size) + (int)strlen(name) + 6 <= room)
        x = area_text(row, 0, 0, ROLE_BAR | STYLE_BOLD, name);
    for (int i = 0; i < TAB_COUNT; i++) {
        g_autoptr(Line) line = tab_line(chrome, i, size);
        x = draw_hotspot(chrome, row, x, line,
                         action_for_key(actions_of(chrome), SCOPE_EVERYWHERE, tab_key(i)));
    }
    area_line(row, MAX(row.width - line_width(status), x + 1), 0, status);
}

static Line *hint_line(const Action *action, const char *word)
{
    Line *line =
        line_add(line_new(), ROLE_KEY, "%.*s", (int)strcspn(action->keys, " "), action->keys);
    return line_add(line, ROLE_TEXT, " %s", word);
}

static int draw_hint(Chrome *chrome, Area row, int x, int room, const char *spec)
{
    g_auto(GStrv) parts = g_strsplit(spec, "=", 2);
    const Action *action = action_named(
        actions_of(chrome), view_ops(workbench_view(chrome->workbench))->scope, parts[0]);
    g_autoptr(Line) line = hint_line(action, parts[1] ? parts[1] : parts[0]);
    if (x + line_width(line) > room)
        return x;
    return draw_hotspot(chrome, row, x, line, action) + 2;
}

static const char *hints_of(View *view)
{
    const ViewOps *ops = view_ops(view);
    if (!view_update(view))
        return "view-log=logs,edit-config=edit " CONFIG_FILE_NAME;
    const char *for_row = ops->row_hints ? ops->row_hints(view) : NULL;
    return for_row ? for_row : ops->hints;
}

static void draw_hints(Chrome *chrome, Area row)
{
    View *view = workbench_view(chrome->workbench);
    size_t position, count;
    view_position(view, &position, &count);
    g_autoptr(Line) right = line_new();
    if (*view_needle(view))
        line_add(right, ROLE_WARNING, " /%s", view_needle(view));
    if (count > 1)
        line_add(right, ROLE_FAINT, " %zu/%zu", position, count);
    int room = row.width - line_width(right) - 1, x = 1;
    area_line(row, room, 0, right);

    g_auto(GStrv) hints = g_strsplit(hints_of(view), ",", -1);
    for (size_t i = 0; hints[i]; i++)
        x = draw_hint(chrome, row, x, room - (int)sizeof "? help  q quit" - 1, hints[i]);
    x = draw_hint(chrome, row, x, room, "help");
    draw_hint(chrome, row, x, room, workbench_at_top(chrome->workbench) ? "back=quit" : "back");
}

static void draw_progress(Area row, const JobProgress *progress)
{
    g_autofree char *step = task_describe(progress->task);
    g_autoptr(Line) right = line_new();
    g_autoptr(Line) line = line_new();
    widget_spinner(line, progress->elapsed_us / SPINNER_FRAME_US);
    line_add_text(line, ROLE_TEXT | STYLE_BOLD, progress->label);
    if (progress->others)
        line_add(line, ROLE_TEXT, " (and %u more)", progress->others);
    if (step)
        line_add(line, ROLE_TEXT, ": %s", step);
    line_add(line, ROLE_FAINT, "  %s", progress->output);
    line_add(right, ROLE_FAINT, " %ds  ", (int)(progress->elapsed_us / G_USEC_PER_SEC));
    line_add_text(line_add_text(right, ROLE_KEY, "Ctrl-C"), ROLE_TEXT, " cancel ");
    int room = row.width - line_width(right);
    area_line(area_part(row, 0, 0, room, 1), 0, 0, line);
    area_line(row, room, 0, right);
}

/* Its spinner moves as the status is read, so that it needs no drawing of its own. */
static void draw_activity(Area row, const Status *status)
{
    g_autoptr(Line) line = line_new();
    widget_spinner(line, (int64_t)(status->elapsed * 2));
    area_line(row, 0, 0, line_add_text(line, ROLE_TEXT, status->activity));
}

/* Takes rows from the bottom, up to three. */
static int draw_problem(Area screen, int bottom, const char *problem)
{
    g_autoptr(Page) page = page_new();
    g_autofree char *text = g_strconcat("! ", problem, NULL);
    page_add_text(page, ROLE_BAD, 1, screen.width - 1, text);
    int rows = MIN((int)page->len, 3);
    area_page(area_part(screen, 0, bottom - rows, screen.width, rows), page, 0);
    return bottom - rows;
}

/* A new string, or NULL if none is lost. */
static char *describe_lost_machines(const Status *status)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < status->machines->len; i++) {
        const MachineStatus *machine = status->machines->pdata[i];
        if (g_str_equal(machine->state, "lost"))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", machine->name);
    }
    if (names->len == 0)
        return NULL;
    return g_strdup_printf("going on without %s for now; the campaign's log (9) says why",
                           names->str);
}

Area chrome_draw(Chrome *chrome, Area screen, const Line *message)
{
    /* A job that is over in a moment would only make the screen jump. */
    enum {
        PATIENCE_US = 150000
    };
    const Session *session = workbench_session(chrome->workbench);
    const Status *status = session->status;
    bool is_running = status && status->running;
    int bottom = screen.height - 1;
    g_array_set_size(chrome->hotspots, 0);
    draw_top(chrome, area_row(screen, 0));
    if (message)
        area_line(screen, 1, bottom, message);
    else if (!workbench_has_dialog(chrome->workbench))
        draw_hints(chrome, area_row(screen, bottom));
    JobProgress progress;
    if (jobs_progress(workbench_jobs(chrome->workbench), &progress) &&
        progress.elapsed_us > PATIENCE_US)
        draw_progress(area_row(screen, --bottom), &progress);
    else if (is_running && status->activity)
        draw_activity(area_row(screen, --bottom), status);
    g_autofree char *lost = status ? describe_lost_machines(status) : NULL;
    if (lost)
        bottom = draw_problem(screen, bottom, lost);
    if (session->problem)
        bottom = draw_problem(screen, bottom, session->problem);
    else if (is_running && status->message)
        bottom = draw_problem(screen, bottom, status->message);
    return area_part(screen, 0, CHROME_TOP, screen.width, bottom - CHROME_TOP);
}
