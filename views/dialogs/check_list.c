#include "views/dialogs/check_list.h"

#include "views/frame/columns.h"
#include "views/frame/dialog.h"

enum {
    BOX_WIDTH = 6, /* with the cursor before it */
    INDENT = 2
};

typedef struct {
    unsigned parent;
    int level;
    bool on;
    bool has_children;
    bool unfolded;
    bool pinned; /* it or a box under it has been ticked since its parent was last folded */
} CheckBox;

struct CheckList {
    Columns columns;
    CheckListCell draw_cell;
    void *data;
    GArray *boxes;
    bool has_levels;
    GArray *rows; /* of unsigned: the boxes that are shown. Empty when out of date. */
    int first_row;
    Rect place; /* where the rows were drawn */
};

CheckList *check_list_new(const Column *columns, CheckListCell draw_cell, void *data)
{
    CheckList *list = g_new(CheckList, 1);
    *list = (CheckList){.draw_cell = draw_cell,
                        .data = data,
                        .boxes = g_array_new(false, false, sizeof(CheckBox)),
                        .rows = g_array_new(false, false, sizeof(unsigned))};
    columns_init(&list->columns, columns);
    return list;
}

void check_list_free(CheckList *list)
{
    g_array_unref(list->boxes);
    g_array_unref(list->rows);
    g_free(list);
}

/* NULL for CHECK_LIST_TOP. */
static CheckBox *box_at(const CheckList *list, unsigned index)
{
    return index == CHECK_LIST_TOP ? NULL : &g_array_index(list->boxes, CheckBox, index);
}

unsigned check_list_add(CheckList *list, unsigned parent)
{
    CheckBox box = {.parent = parent};
    if (parent != CHECK_LIST_TOP) {
        box.level = box_at(list, parent)->level + 1;
        box_at(list, parent)->has_children = true;
        list->has_levels = true;
    }
    g_array_append_val(list->boxes, box);
    g_array_set_size(list->rows, 0);
    return list->boxes->len - 1;
}

bool check_list_is_on(const CheckList *list, unsigned box)
{
    return box_at(list, box)->on;
}

static void pin(CheckList *list, unsigned index)
{
    for (CheckBox *box = box_at(list, index); box; box = box_at(list, box->parent))
        box->pinned = true;
    g_array_set_size(list->rows, 0);
}

void check_list_set(CheckList *list, unsigned box, bool on)
{
    box_at(list, box)->on = on;
    if (on)
        pin(list, box);
}

static Line *render_cell(const CheckList *list, unsigned index, int column)
{
    const CheckBox *box = box_at(list, index);
    Line *line = line_new();
    if (column == 0 && list->has_levels) {
        line_pad(line, box->level * INDENT);
        if (box->has_children)
            line_add_text(line, ROLE_KEY, box->unfolded ? "- " : "+ ");
        line_pad(line, (box->level + 1) * INDENT);
    }
    list->draw_cell(list->data, index, column, line);
    return line;
}

static void fit_columns(CheckList *list)
{
    for (int column = 0; column + 1 < list->columns.count; column++) {
        int width = 1;
        for (unsigned i = 0; i < list->rows->len; i++) {
            g_autoptr(Line) line =
                render_cell(list, g_array_index(list->rows, unsigned, i), column);
            width = MAX(width, line_width(line));
        }
        list->columns.fitted[column] = width;
    }
}

static const GArray *list_rows(CheckList *list)
{
    if (list->rows->len > 0)
        return list->rows;
    for (unsigned i = 0; i < list->boxes->len; i++) {
        const CheckBox *box = box_at(list, i), *parent = box_at(list, box->parent);
        if (!parent || parent->unfolded || box->pinned)
            g_array_append_val(list->rows, i);
    }
    fit_columns(list);
    return list->rows;
}

int check_list_row_count(CheckList *list)
{
    return (int)list_rows(list)->len;
}

unsigned check_list_box_in_row(CheckList *list, int row)
{
    return g_array_index(list_rows(list), unsigned, row);
}

/* What is under it is folded too, and only what is ticked stays in sight. */
static void fold_box(CheckList *list, unsigned index)
{
    int level = box_at(list, index)->level;
    box_at(list, index)->unfolded = false;
    for (unsigned i = index + 1; i < list->boxes->len && box_at(list, i)->level > level; i++) {
        box_at(list, i)->unfolded = false;
        box_at(list, i)->pinned = false;
        if (box_at(list, i)->on)
            pin(list, i);
    }
}

int check_list_fold(CheckList *list, int row, bool unfolded)
{
    unsigned index = check_list_box_in_row(list, row);
    CheckBox *box = box_at(list, index);
    if (!unfolded && !box->unfolded && box->parent != CHECK_LIST_TOP)
        index = box->parent;
    while (check_list_box_in_row(list, row) != index)
        row--;
    if (unfolded)
        box->unfolded = box->has_children;
    else
        fold_box(list, index);
    g_array_set_size(list->rows, 0);
    return row;
}

static Area cells_of(Area row)
{
    return area_part(row, BOX_WIDTH - TABLE_MARGIN, 0, row.width - BOX_WIDTH + TABLE_MARGIN, 1);
}

static void draw_row(const CheckList *list, Area row, unsigned box, bool focused)
{
    area_put(row, 0, 0, ROLE_KEY, focused ? U'▸' : ' ');
    if (check_list_is_on(list, box))
        area_text(row, 2, 0, ROLE_GOOD | STYLE_BOLD, "[x]");
    else
        area_text(row, 2, 0, ROLE_FAINT, "[ ]");
    for (int column = 0; column < list->columns.count; column++) {
        g_autoptr(Line) line = render_cell(list, box, column);
        columns_draw_cell(&list->columns, cells_of(row), column, line);
    }
    if (focused)
        area_add_style(row, STYLE_SELECTED);
}

void check_list_draw(CheckList *list, Area area, int focus)
{
    int count = check_list_row_count(list), height = area.height - 2;
    list->first_row = dialog_scroll(list->first_row, focus, count, height);
    list->place = (Rect){area.x, area.y + 1, area.width, MIN(height, count)};
    columns_arrange(&list->columns, cells_of(area).width);
    columns_draw_headings(&list->columns, cells_of(area), -1, false);
    for (int y = 0; y < list->place.height; y++) {
        int row = list->first_row + y;
        draw_row(list, area_row(area, y + 1), check_list_box_in_row(list, row), row == focus);
    }
    g_autoptr(Line) more = line_new();
    if (list->first_row > 0)
        line_add(more, ROLE_FAINT, "  ↑ %d more", list->first_row);
    if (count > list->first_row + height)
        line_add(more, ROLE_FAINT, "  ↓ %d more", count - list->first_row - height);
    area_line(area, area.width - line_width(more), area.height - 1, more);
}

int check_list_page(const CheckList *list)
{
    return MAX(list->place.height, 1);
}

/* The name of a row that has others under it folds or unfolds them. */
CheckListClick check_list_click(CheckList *list, int x, int y)
{
    int row = list->first_row + y - list->place.y;
    if (!rect_contains(list->place, x, y) || row >= check_list_row_count(list))
        return (CheckListClick){.row = -1};
    const CheckBox *box = box_at(list, check_list_box_in_row(list, row));
    bool toggles = box->has_children && x - list->place.x >= BOX_WIDTH;
    return (CheckListClick){row, toggles && box->unfolded, toggles && !box->unfolded};
}
