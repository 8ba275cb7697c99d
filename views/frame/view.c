#include "views/frame/view.h"

#include "views/frame/columns.h"
#include "views/frame/workbench.h"

#include <string.h>

enum {
    SIDEWAYS_STEP = 16,
    SCROLL_MARGIN = 2,
    UNSORTED = -1
};

struct View {
    const ViewOps *ops;
    Workbench *workbench;
    void *state;
    Changes pending;
    Columns columns;
    GArray *order; /* of size_t: all rows, sorted */
    GArray *shown; /* those of them that the filter lets through */
    size_t cursor, top;
    uint64_t cursor_key;
    bool has_cursor_key;
    uint64_t former_key; /* of its row before the program changed, or 0 */
    bool recentre;
    int left;
    int sorted_by;
    bool reversed;
    char *needle;
    Rect list; /* where the rows were last drawn */
};

static void init_view(View *view, const ViewOps *ops, Workbench *workbench)
{
    *view = (View){.ops = ops,
                   .workbench = workbench,
                   .state = g_malloc0(MAX(ops->state_size, 1)),
                   .pending = CHANGED_ALL,
                   .order = g_array_new(false, false, sizeof(size_t)),
                   .shown = g_array_new(false, false, sizeof(size_t)),
                   .sorted_by = UNSORTED,
                   .needle = g_strdup("")};
    columns_init(&view->columns, ops->columns);
}

static void clear_view(View *view)
{
    jobs_drop(workbench_jobs(view->workbench), NULL, view);
    if (view->ops->clear)
        view->ops->clear(view);
    g_free(view->state);
    g_array_unref(view->order);
    g_array_unref(view->shown);
    g_free(view->needle);
}

View *view_new(const ViewOps *ops, Workbench *workbench)
{
    View *view = g_new(View, 1);
    init_view(view, ops, workbench);
    return view;
}

void view_free(View *view)
{
    clear_view(view);
    g_free(view);
}

const ViewOps *view_ops(const View *view)
{
    return view->ops;
}

Workbench *view_workbench(const View *view)
{
    return view->workbench;
}

const Session *view_session(const View *view)
{
    return workbench_session(view->workbench);
}

void *view_state(const View *view)
{
    return view->state;
}

void view_start_job(View *view, const JobOps *ops, void *data, const char *label)
{
    jobs_start(workbench_jobs(view->workbench), ops, view, data, label);
}

/* Its state goes, and what the user has set stays: the filter, the order and the cursor's row. */
static void reset_view(View *view)
{
    View old = *view;
    view->needle = NULL;
    clear_view(view);
    init_view(view, old.ops, old.workbench);
    g_free(view->needle);
    view->needle = old.needle;
    view->sorted_by = old.sorted_by;
    view->reversed = old.reversed;
    view->former_key = old.has_cursor_key ? old.cursor_key : old.former_key;
}

void view_notify(View *view, Changes changes)
{
    view->pending |= changes;
    if (changes & CHANGED_PROGRAM && !view->ops->keeps_state) {
        reset_view(view);
        if (view->ops->eager)
            view_update(view);
    }
}

bool view_update(View *view)
{
    if (view->ops->needs_program && !view_session(view)->program)
        return false;
    Changes changes = view->pending;
    view->pending = 0;
    if (changes && view->ops->load)
        view->ops->load(view, changes);
    return true;
}

static size_t count_rows(View *view)
{
    if (view->ops->page) {
        if (!view->ops->page(view))
            return 0;
        return view->ops->page(view)->len;
    }
    if (!view->ops->row_count)
        return 0;
    return view->ops->row_count(view);
}

static size_t row_at(const View *view, size_t position)
{
    if (position >= view->shown->len)
        return VIEW_NO_ROW;
    return g_array_index(view->shown, size_t, position);
}

size_t view_row(const View *view)
{
    return row_at(view, view->cursor);
}

uint64_t view_row_as_key(View *view G_GNUC_UNUSED, size_t row)
{
    return row;
}

static Line *render_cell(View *view, size_t row, int column, int width)
{
    Line *line = line_new();
    if (view->ops->page)
        line_append(line, view->ops->page(view)->pdata[row]);
    else
        view->ops->draw_cell(view, row, column, width, line);
    return line;
}

bool view_text_has(const char *text, const char *word)
{
    return text && strcasestr(text, word);
}

static bool row_has(View *view, size_t row, const char *word)
{
    if (view->ops->matches)
        return view->ops->matches(view, row, word);
    if (view->ops->page)
        return view_text_has(((const Line *)view->ops->page(view)->pdata[row])->text->str, word);
    for (int i = 0; i < view->columns.count; i++) {
        g_autoptr(Line) line = render_cell(view, row, i, view->columns.width[i]);
        if (view_text_has(line->text->str, word))
            return true;
    }
    return false;
}

static bool row_has_all(View *view, size_t row, char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        if (*words[i] && !row_has(view, row, words[i]))
            return false;
    }
    return true;
}

static int compare_rows(const void *a, const void *b, void *data)
{
    const SortKey *keys = data, *left = &keys[*(const size_t *)a],
                  *right = &keys[*(const size_t *)b];
    if (left->text && right->text)
        return strcmp(left->text, right->text);
    return (left->number < right->number) - (left->number > right->number);
}

static size_t parent_of(View *view, size_t row)
{
    return view->ops->parent ? view->ops->parent(view, row) : row;
}

/* Moves each row to its parent, and keeps the order within each level. */
static void group_rows(View *view)
{
    size_t *rows = (size_t *)view->order->data, count = view->order->len;
    g_autofree size_t *sorted = g_memdup2(rows, count * sizeof *rows);
    g_autofree size_t *sizes = g_new0(size_t, count);
    g_autofree size_t *next_place = g_new0(size_t, count);
    for (size_t row = 0; row < count; row++)
        sizes[parent_of(view, row)]++;
    for (size_t i = 0, place = 0; i < count; i++) {
        if (sizes[sorted[i]] == 0)
            continue;
        rows[place] = sorted[i];
        next_place[sorted[i]] = place + 1;
        place += sizes[sorted[i]];
    }
    for (size_t i = 0; i < count; i++) {
        if (sizes[sorted[i]] == 0)
            rows[next_place[parent_of(view, sorted[i])]++] = sorted[i];
    }
}

static void sort_rows(View *view)
{
    size_t count = count_rows(view);
    size_t *rows = (size_t *)g_array_set_size(view->order, count)->data;
    for (size_t row = 0; row < count; row++)
        rows[row] = row;
    if (view->sorted_by == UNSORTED)
        return;
    g_autofree SortKey *keys = g_new(SortKey, count);
    for (size_t row = 0; row < count; row++)
        keys[row] = view->ops->sort_key(view, row, view->sorted_by);
    g_array_sort_with_data(view->order, compare_rows, keys);
    for (size_t i = 0; view->reversed && i < count / 2; i++)
        SWAP(rows[i], rows[count - 1 - i]);
    if (view->ops->parent)
        group_rows(view);
}

static void place_cursor(View *view, size_t position)
{
    view->cursor = MIN(position, MAX(view->shown->len, 1) - 1);
    size_t row = view_row(view);
    if (row == VIEW_NO_ROW)
        return;
    uint64_t key = row;
    if (view->ops->row_key)
        key = view->ops->row_key(view, row);
    bool moved = !view->has_cursor_key || key != view->cursor_key;
    view->cursor_key = key;
    view->has_cursor_key = true;
    if (moved && view->ops->selected)
        view->ops->selected(view);
}

static void list_shown_rows(View *view)
{
    const size_t *rows = (const size_t *)view->order->data;
    size_t *shown = (size_t *)g_array_set_size(view->shown, view->order->len)->data;
    size_t count = 0, last_parent = VIEW_NO_ROW;
    g_auto(GStrv) words = g_strsplit(view->ops->filters ? view->needle : "", " ", -1);
    for (size_t i = 0; i < view->order->len; i++) {
        size_t row = rows[i], parent = parent_of(view, row);
        bool is_folded = parent != row && !*words && !view->ops->is_unfolded(view, parent);
        if (is_folded || !row_has_all(view, row, words))
            continue;
        if (parent != row && parent != last_parent)
            shown[count++] = parent;
        shown[count++] = row;
        last_parent = parent;
    }
    g_array_set_size(view->shown, count);
}

static void filter_rows(View *view)
{
    list_shown_rows(view);
    size_t position = view->cursor;
    uint64_t key = view->has_cursor_key ? view->cursor_key : view->former_key;
    bool has_key = view->ops->row_key && (view->has_cursor_key || view->former_key);
    for (size_t i = 0; has_key && i < view->shown->len; i++) {
        if (view->ops->row_key(view, row_at(view, i)) == key)
            position = i;
    }
    place_cursor(view, position);
}

void view_rows_changed(View *view)
{
    sort_rows(view);
    filter_rows(view);
}

void view_fit_column(View *view, int column, int width)
{
    view->columns.fitted[column] = width;
}

void view_select(View *view, size_t row)
{
    for (size_t i = 0; i < view->shown->len; i++) {
        if (row_at(view, i) == row) {
            place_cursor(view, i);
            view->recentre = true;
            return;
        }
    }
    if (view->ops->filters && *view->needle && row < count_rows(view)) {
        view_set_needle(view, "");
        view_select(view, row);
    }
}

static size_t shifted(size_t position, long steps)
{
    if (steps < 0 && (size_t)-steps > position)
        return 0;
    return position + steps;
}

void view_scroll(View *view, int columns, int rows)
{
    if (view->ops->scroll) {
        view->ops->scroll(view, columns, rows);
        return;
    }
    if (view->ops->columns)
        view->left = 0;
    else
        view->left = MAX(view->left + columns, 0);
    view->top = shifted(view->top, rows);
    place_cursor(view, shifted(view->cursor, rows));
}

void view_move(View *view, Motion motion)
{
    if (view->ops->move && view->ops->move(view, motion))
        return;
    int page = MAX(view->list.height - 1, 1);
    switch (motion) {
    case MOTION_UP:
    case MOTION_DOWN:
        place_cursor(view, shifted(view->cursor, motion == MOTION_UP ? -1 : 1));
        break;
    case MOTION_LEFT:
    case MOTION_RIGHT:
        view_scroll(view, motion == MOTION_LEFT ? -SIDEWAYS_STEP : SIDEWAYS_STEP, 0);
        break;
    case MOTION_PAGE_UP:
    case MOTION_PAGE_DOWN:
        view_scroll(view, 0, motion == MOTION_PAGE_UP ? -page : page);
        break;
    case MOTION_FIRST:
    case MOTION_LAST:
        place_cursor(view, motion == MOTION_FIRST ? 0 : SIZE_MAX);
        break;
    }
}

void view_sort_by(View *view, int column)
{
    view->reversed = column == view->sorted_by && !view->reversed;
    view->sorted_by = column;
    view_rows_changed(view);
    place_cursor(view, 0);
}

bool view_is_sorted(const View *view)
{
    return view->sorted_by != UNSORTED;
}

void view_sort(View *view, int direction)
{
    if (!view->ops->sort_key)
        return;
    int column = view->sorted_by, count = view->columns.count;
    if (column == UNSORTED)
        column = direction < 0 ? count - 1 : 0;
    else
        column = (column + direction + count) % count;
    for (int i = 0; i < count && !view->columns.width[column]; i++)
        column = (column + (direction < 0 ? count - 1 : 1)) % count;
    view_sort_by(view, column);
}

void view_click(View *view, int x, int y)
{
    size_t position = view->top + (y - view->list.y);
    int column = columns_at(&view->columns, x);
    if (view->ops->click)
        view->ops->click(view, x, y);
    else if (y == view->list.y - 1 && view->ops->sort_key && column >= 0)
        view_sort_by(view, column);
    else if (!rect_contains(view->list, x, y) || position >= view->shown->len)
        return;
    else if (position != view->cursor)
        place_cursor(view, position);
    else if (view->ops->enter)
        view->ops->enter(view);
}

/* A direction of 0 searches onwards, from the cursor's own row. */
bool view_find_next(View *view, int direction)
{
    if (view->ops->search)
        return view->ops->search(view, view->needle, direction);
    size_t count = view->shown->len;
    for (size_t i = direction != 0; count > 0 && i <= count; i++) {
        size_t position = (view->cursor + (direction < 0 ? count - i : i)) % count;
        if (view->ops->filters || row_has(view, row_at(view, position), view->needle)) {
            place_cursor(view, position);
            view->recentre = true;
            return true;
        }
    }
    return false;
}

/* Of the row that the filter names, or else of the first. */
static size_t position_for_filter(View *view)
{
    for (size_t i = 0; view->ops->row_name && i < view->shown->len; i++) {
        if (g_str_equal(view->ops->row_name(view, row_at(view, i)), view->needle))
            return i;
    }
    return 0;
}

bool view_set_needle(View *view, const char *needle)
{
    char *copy = g_strdup(needle);
    g_free(view->needle);
    view->needle = copy;
    if (!view->ops->filters)
        return !*copy || view_find_next(view, 0);
    filter_rows(view);
    if (*copy)
        place_cursor(view, position_for_filter(view));
    view->recentre = true;
    return view->shown->len > 0;
}

const char *view_needle(const View *view)
{
    return view->needle;
}

const SourceLink *view_link(View *view)
{
    if (!view->ops->page || view_row(view) == VIEW_NO_ROW)
        return NULL;
    const Line *line = view->ops->page(view)->pdata[view_row(view)];
    if (!line->link.file)
        return NULL;
    return &line->link;
}

void selection_set_function(Selection *selection, const Function *function)
{
    if (function && function != selection->function)
        *selection = (Selection){.function = function};
}

void view_selection(View *view, Selection *selection)
{
    const SourceLink *link = view_link(view);
    if (link) {
        const Function *function = session_function(view_session(view), link->function, link->file);
        if (!function)
            function = session_function_at(view_session(view), link->file, link->line);
        *selection = (Selection){.function = function, .file = link->file, .line = link->line};
    } else if (view->ops->selection) {
        view->ops->selection(view, selection);
    }
}

void view_position(const View *view, size_t *position, size_t *count)
{
    *count = view->shown->len;
    *position = MIN(view->cursor + 1, *count);
}

static void bring_cursor_into_sight(View *view)
{
    size_t height = MAX(view->list.height, 1), margin = height > 8 ? SCROLL_MARGIN : 0;
    if (view->recentre && (view->cursor < view->top || view->cursor + margin >= view->top + height))
        view->top = shifted(view->cursor, -(long)height / 3);
    view->recentre = false;
    view->top = MIN(view->top, shifted(view->cursor, -(long)margin));
    view->top = MAX(view->top, shifted(view->cursor + margin + 1, -(long)height));
    view->top = MIN(view->top, shifted(view->shown->len, -(long)height));
}

static void draw_scrolled(View *view, Area row, const Line *line)
{
    int gutter = 0;
    if (view->ops->gutter)
        gutter = view->ops->gutter(view);
    area_line(row, 0, 0, line);
    if (view->left == 0)
        return;
    Area rest = area_part(row, gutter, 0, row.width - gutter, 1);
    area_fill(rest, ROLE_TEXT, ' ');
    area_line(rest, -gutter - view->left, 0, line);
}

static void draw_row(View *view, Area area, size_t position)
{
    const char *note =
        view->ops->row_note ? view->ops->row_note(view, row_at(view, position)) : NULL;
    int n_cells = note ? view->ops->columns_before_note : view->columns.count;
    if (note) {
        g_autoptr(Line) line = line_add_text(line_new(), ROLE_FAINT, note);
        int x = view->columns.x[n_cells];
        area_line(area_part(area, x, 0, area.width - x - 1, 1), 0, 0, line);
    }
    for (int i = 0; i < n_cells; i++) {
        if (view->ops->columns && !view->columns.width[i])
            continue;
        g_autoptr(Line) line = render_cell(view, row_at(view, position), i, view->columns.width[i]);
        if (view->ops->columns)
            columns_draw_cell(&view->columns, area, i, line);
        else
            draw_scrolled(view, area_part(area, 1, 0, area.width - 1, 1), line);
    }
    if (position != view->cursor)
        return;
    area_put(area, view->ops->columns ? 1 : 0, 0, ROLE_KEY, U'▸');
    area_add_style(area, STYLE_SELECTED);
}

static void draw_empty(View *view, Area area)
{
    g_autoptr(Page) page = page_new();
    if (*view->needle && count_rows(view) > 0)
        page_add(page, ROLE_TEXT, "Nothing matches \"%s\". Esc drops the filter.", view->needle);
    else if (view->ops->explain_empty)
        view->ops->explain_empty(view, page);
    area_page(area_part(area, TABLE_MARGIN, 1, area.width - TABLE_MARGIN, area.height), page, 0);
}

/* A short list leaves the rest to its detail; a long one keeps at least half. */
static int list_height(const View *view, int height)
{
    if (!view->ops->draw_detail || view->shown->len == 0 || height < 10)
        return height;
    int most = MAX(height - view->ops->detail_rows, height * 2 / 5);
    /* A filter does not move the detail, as it changes with each key. */
    size_t rows = *view->needle ? count_rows((View *)view) : view->shown->len;
    return (int)MIN(rows + 1, (size_t)most);
}

static void draw_list(View *view, Area area)
{
    int y = 0;
    columns_arrange(&view->columns, area.width);
    if (view->ops->draw_title)
        view->ops->draw_title(view, area_row(area, y++));
    if (view->ops->columns && count_rows(view) > 0)
        columns_draw_headings(&view->columns, area_row(area, y++), view->sorted_by, view->reversed);
    view->list = (Rect){0, y, area.width, list_height(view, area.height - y)};
    Area list = area_part(area, 0, y, area.width, view->list.height);
    if (view->shown->len == 0) {
        draw_empty(view, list);
        return;
    }
    bring_cursor_into_sight(view);
    for (int i = 0; i < list.height && view->top + i < view->shown->len; i++)
        draw_row(view, area_row(list, i), view->top + i);
    area_mark(list, view->needle);
    y += list.height;
    if (y < area.height)
        view->ops->draw_detail(view, view_row(view),
                               area_part(area, 0, y, area.width, area.height - y));
}

void view_draw(View *view, Area area)
{
    if (view->ops->draw)
        view->ops->draw(view, area);
    else
        draw_list(view, area);
}
