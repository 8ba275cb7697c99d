/* The Map view: the library's files and their functions, with what is not fuzzed and why. */
#include "core/coverage/map.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    NAME,
    BAR,
    HOST,
    GAINED,
    REACHABLE,
    UNREACHED,
    UNFUZZED,
    WHY
};

static const Column columns[] = {
    [NAME] = {"FILE", 22, 48},
    [BAR] = {"COVERAGE", 13, 30},
    [HOST] = {"HOST", 5, 5, .right = true},
    [GAINED] = {"GAINED", 6, 6, .right = true},
    [REACHABLE] = {"REACH", 5, 5, .right = true},
    [UNREACHED] = {"NEVER", 5, 5, .right = true},
    [UNFUZZED] = {"UNFUZZED", 8, 8, .right = true},
    [WHY] = {"WHY", 30, 60, .spare = 1},
    {0},
};

enum {
    FUNCTION_WIDTH = 28,
    WIDE_DETAIL = 100 /* has room for more than a cause's place */
};

typedef struct {
    LibraryMap *map;
    bool *unfolded;           /* by row */
    const Function *left_at;  /* what was selected when the cursor was on a file */
    const Function *followed; /* for when the map arrives */
} MapState;

static size_t count_rows(View *view)
{
    const LibraryMap *map = ((MapState *)view_state(view))->map;
    return map ? map->rows->len : 0;
}

static const MapRow *row_at(View *view, size_t row)
{
    if (row >= count_rows(view))
        return NULL;
    return library_map_row(((MapState *)view_state(view))->map, row);
}

static size_t parent_of(View *view, size_t row)
{
    return row_at(view, row)->file_row;
}

static bool is_unfolded(View *view, size_t row)
{
    return ((MapState *)view_state(view))->unfolded[row];
}

static void set_unfolded(View *view, size_t row, bool unfolded)
{
    ((MapState *)view_state(view))->unfolded[row] = unfolded;
    view_rows_changed(view);
}

static void select_function(View *view, const Function *function)
{
    for (size_t row = 0; function && row < count_rows(view); row++) {
        if (row_at(view, row)->function == function) {
            set_unfolded(view, parent_of(view, row), true);
            view_select(view, row);
        }
    }
}

/* The first visit shows the whole library, and so does a return with the selection unchanged. */
static void follow_function(View *view, const Selection *selection)
{
    MapState *state = view_state(view);
    state->followed = selection->function;
    if (selection->function != state->left_at)
        select_function(view, selection->function);
}

static bool make_map(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    *(LibraryMap **)data = library_map_new(context->reach);
    return true;
}

static void fit_names(View *view)
{
    size_t widest = 0;
    for (size_t i = 0; i < count_rows(view); i++) {
        const MapRow *row = row_at(view, i);
        widest = MAX(widest, strlen(row->function ? row->function->display_name : row->file));
    }
    view_fit_column(view, NAME, (int)(widest + strlen("    ")));
}

static void take_map(void *view, void *data)
{
    MapState *state = view_state(view);
    SWAP(state->map, *(LibraryMap **)data);
    if (state->unfolded) {
        view_rows_changed(view);
        return;
    }
    state->unfolded = g_new0(bool, count_rows(view) + 1);
    /* A library of one file has nothing to choose from. */
    state->unfolded[0] =
        count_rows(view) > 0 && row_at(view, 0)->n_functions + 1 == count_rows(view);
    fit_names(view);
    if (view_is_sorted(view)) {
        /* The user was here before the program changed. */
        view_rows_changed(view);
        select_function(view, state->followed);
    } else {
        view_sort_by(view, UNFUZZED);
    }
}

static void free_map_slot(void *data)
{
    library_map_free(*(LibraryMap **)data);
    g_free(data);
}

static void load_map(View *view, Changes changes)
{
    static const JobOps job = {
        .reader = true, .run = make_map, .done = take_map, .free = free_map_slot};
    if (changes & CHANGED_COVERAGE)
        view_start_job(view, &job, g_new0(LibraryMap *, 1), NULL);
}

static void clear_map(View *view)
{
    MapState *state = view_state(view);
    library_map_free(state->map);
    g_free(state->unfolded);
}

static const MapGap *largest_gap(const MapRow *row)
{
    const MapGap *gaps[CAUSE_KIND_COUNT];
    return row && map_list_gaps(&row->sums, gaps) ? gaps[0] : NULL;
}

static SortKey row_sort_key(View *view, size_t index, int column)
{
    const MapRow *row = row_at(view, index);
    const MapSums *sums = &row->sums;
    if (column == WHY) {
        const MapGap *gap = largest_gap(row);
        return (SortKey){.number = gap ? CAUSE_KIND_COUNT - gap->largest.kind : 0};
    }
    const SortKey keys[] = {
        [NAME] = {.text = row->function ? row->function->display_name : row->file},
        [BAR] = {.number = (double)(sums->host + sums->gained) / MAX(sums->total, 1)},
        [HOST] = {.number = sums->host},
        [GAINED] = {.number = sums->gained},
        [REACHABLE] = {.number = sums->reachable},
        [UNREACHED] = {.number = sums->unreached},
        [UNFUZZED] = {.number = sums->unfuzzed},
    };
    return keys[column];
}

static void add_name(View *view, size_t index, int width, Line *line)
{
    const MapRow *row = row_at(view, index);
    if (row->function) {
        bool is_point = session_point_of(view_session(view), row->function);
        line_add_text(line, ROLE_KEY, is_point ? "  ◆ " : "    ");
        widget_function_name(line, row->function->is_public ? ROLE_NAME | STYLE_BOLD : ROLE_NAME,
                             row->function->display_name, width - line_width(line));
        return;
    }
    g_autofree char *name = g_path_get_basename(row->file);
    line_add_text(line, ROLE_FAINT, is_unfolded(view, index) || *view_needle(view) ? "- " : "+ ");
    bool fits = line_width(line) + (int)text_width(row->file) <= width;
    line_add_text(line, ROLE_PLACE, fits ? row->file : name);
}

static void add_why(Line *line, const MapRow *row)
{
    const MapGap *gap = largest_gap(row);
    if (!gap)
        return;
    g_autofree char *label = cause_label(&gap->largest, row->function);
    line_add_text(line, ROLE_TEXT, label);
}

static void draw_row(View *view, size_t index, int column, int width, Line *line)
{
    static const Style styles[] = {[HOST] = ROLE_HOST,
                                   [GAINED] = ROLE_GAINED,
                                   [REACHABLE] = ROLE_REACHABLE,
                                   [UNREACHED] = ROLE_TEXT,
                                   [UNFUZZED] = ROLE_FRONTIER};
    const MapRow *row = row_at(view, index);
    const MapSums *sums = &row->sums;
    if (column == NAME) {
        add_name(view, index, width, line);
    } else if (column == BAR) {
        widget_reach(line, width, sums->host, sums->gained, sums->reachable, sums->total);
    } else if (column == WHY) {
        add_why(line, row);
    } else {
        double count = row_sort_key(view, index, column).number;
        line_add(line, count > 0 ? styles[column] : ROLE_FAINT, "%.0f", count);
    }
}

/* A function is found by its own name and its file's, and by the name of its largest cause. */
static bool row_matches(View *view, size_t index, const char *word)
{
    const MapRow *row = row_at(view, index);
    const MapGap *gap = largest_gap(row);
    if (!row->function)
        return view_text_has(row->file, word);
    return view_text_has(row->function->display_name, word) ||
           (strpbrk(word, "./") && view_text_has(row->file, word)) ||
           (gap && g_str_equal(cause_kind_name(gap->largest.kind), word));
}

static void draw_title(View *view, Area area)
{
    const LibraryMap *map = ((MapState *)view_state(view))->map;
    g_autoptr(Line) title = line_new();
    if (map) {
        const MapSums *sums = &map->library;
        line_add(title, ROLE_HOST, "▓ %u by the hosts  ", sums->host);
        line_add(title, ROLE_GAINED, "█ %u gained  ", sums->gained);
        line_add(title, ROLE_REACHABLE, "░ %u reachable  ", sums->reachable);
        line_add(title, ROLE_FAINT, "× %u never reached", sums->unreached);
    }
    widget_rule(area, title, NULL);
}

static void describe_gaps(Page *page, Sources *sources, const MapSums *sums, Area area)
{
    const MapGap *gaps[CAUSE_KIND_COUNT];
    unsigned count = map_list_gaps(sums, gaps);
    int rows_for_remedies = area.height - (int)(page->len + count);
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *text = map_describe_gap(gaps[i]);
        g_autofree char *remedy = cause_remedy(&gaps[i]->largest);
        const Cause *cause = &gaps[i]->largest;
        Line *line = page_add(page, ROLE_FRONTIER, "%6u ", gaps[i]->blocks);
        line_add_text(line, ROLE_TEXT, text);
        if (cause_is_branch(cause) && area.width >= WIDE_DETAIL)
            sources_add_line(sources, line_add_text(line, ROLE_TEXT, "  "), cause->function->file,
                             cause->line, true);
        if (remedy && rows_for_remedies-- > 0)
            page_add(page, ROLE_FAINT, "%6s → %s", "", remedy);
    }
}

/* In the rows that are left: each cause by itself, with the line that is in the way. */
static void describe_causes(Page *page, View *view, const MapRow *row, Area area)
{
    int rows = area.height - (int)page->len - 1;
    g_autoptr(GArray) causes = map_list_causes(((MapState *)view_state(view))->map, row);
    g_autoptr(Page) lines = page_new();
    int width = 0;
    for (int i = 0; i < MIN(rows, (int)causes->len); i++) {
        const MapCause *entry = &g_array_index(causes, MapCause, i);
        g_autofree char *label = cause_label(&entry->cause, NULL);
        Line *line = page_add(lines, ROLE_FRONTIER, "%6u ", entry->blocks);
        line_add_text(line, ROLE_PLACE, label);
        width = MAX(width, line_width(line));
    }
    if (lines->len > 0)
        page_add(page, ROLE_HEADING, "BLOCKS LARGEST CAUSES");
    for (unsigned i = 0; i < lines->len; i++) {
        const Cause *cause = &g_array_index(causes, MapCause, i).cause;
        Line *line = line_append(page_line(page), lines->pdata[i]);
        if (!cause_is_branch(cause))
            continue;
        line_pad(line, width + 2);
        /* A file that is included several times has each line in several functions. */
        if (!row->function && area.width >= WIDE_DETAIL) {
            widget_function_name(line, ROLE_NAME, cause->function->display_name, FUNCTION_WIDTH);
            line_pad(line, width + FUNCTION_WIDTH + 4);
        }
        sources_add_line(view_session(view)->sources, line, cause->function->file, cause->line,
                         true);
    }
}

static void draw_detail(View *view, size_t index, Area area)
{
    const MapRow *row = row_at(view, index);
    if (row->function) {
        widget_function_rule(area, view_session(view)->program, row->function);
    } else {
        g_autoptr(Line) title = line_add_text(line_new(), ROLE_PLACE, row->file);
        line_add(title, ROLE_FAINT, "  %u function%s", row->n_functions,
                 text_plural(row->n_functions));
        widget_rule(area, title, NULL);
    }
    area = area_part(area, 1, 1, area.width - 1, area.height - 1);
    g_autoptr(Page) page = page_new();
    g_autofree char *summary = map_describe_sums(&row->sums);
    if (row->sums.unfuzzed == 0)
        page_add(page, ROLE_GOOD, "  Every block is fuzzed.");
    else
        page_add(page, ROLE_TEXT, "  %s", summary);
    describe_gaps(page, view_session(view)->sources, &row->sums, area);
    describe_causes(page, view, row, area);
    area_page(area, page, 0);
}

static void row_selection(View *view, Selection *selection)
{
    const MapRow *row = row_at(view, view_row(view));
    if (row)
        selection_set_function(selection, row->function);
    ((MapState *)view_state(view))->left_at = selection->function;
}

static void enter_row(View *view)
{
    const MapRow *row = row_at(view, view_row(view));
    if (row && row->function)
        workbench_open(view_workbench(view), &cfg_view, NULL);
    else if (row)
        set_unfolded(view, row->file_row, !is_unfolded(view, row->file_row));
}

static bool move_sideways(View *view, Motion motion)
{
    const MapRow *row = row_at(view, view_row(view));
    if (!row || (motion != MOTION_LEFT && motion != MOTION_RIGHT))
        return false;
    if (motion == MOTION_LEFT)
        view_select(view, row->file_row);
    set_unfolded(view, row->file_row, motion == MOTION_RIGHT);
    return true;
}

void map_show_cause(View *view)
{
    const MapGap *gap = largest_gap(row_at(view, view_row(view)));
    if (!gap) {
        workbench_say(view_workbench(view), ROLE_GOOD, "all of this is fuzzed");
        return;
    }
    const Cause *cause = &gap->largest;
    const Selection place = {
        .function = cause->function, .line = cause->line, .block = cause->block};
    if (cause_is_branch(cause) || !cause->function->is_library)
        workbench_open(view_workbench(view), &cfg_view, &place);
    else if (cause->function == row_at(view, view_row(view))->function)
        workbench_open(view_workbench(view), &calls_view, NULL);
    else
        select_function(view, cause->function);
}

static void explain_no_rows(View *view, Page *page)
{
    if (((MapState *)view_state(view))->map)
        page_add(page, ROLE_TEXT, "The build has no library code: all of it is hosts and tests.");
    else
        page_add(page, ROLE_FAINT, "Mapping the library…");
}

const ViewOps map_view = {
    .name = "Map",
    .short_name = "Map",
    .scope = SCOPE_MAP,
    .hints = "enter=open,cause,tag,search=filter,sort-next=sort,edit",
    .state_size = sizeof(MapState),
    .needs_program = true,
    .load = load_map,
    .clear = clear_map,
    .follow = follow_function,
    .selection = row_selection,
    .enter = enter_row,
    .columns = columns,
    .row_count = count_rows,
    .draw_cell = draw_row,
    .row_key = view_row_as_key,
    .sort_key = row_sort_key,
    .matches = row_matches,
    .parent = parent_of,
    .is_unfolded = is_unfolded,
    .filters = true,
    .explain_empty = explain_no_rows,
    .draw_title = draw_title,
    .draw_detail = draw_detail,
    .detail_rows = 11,
    .move = move_sideways,
};
