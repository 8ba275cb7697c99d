#include "views/frame/columns.h"

enum {
    GAP = 2,
    WORTH_A_SHORTER_NAME = 2, /* the highest `spare` that fitted columns give way to */
};

void columns_init(Columns *table, const Column *columns)
{
    *table = (Columns){.columns = columns, .count = columns ? 0 : 1};
    while (columns && columns[table->count].heading)
        table->count++;
}

static int used_width(const Columns *table)
{
    int used = TABLE_MARGIN + 1 - GAP;
    for (int i = 0; i < table->count; i++)
        used += table->width[i] ? table->width[i] + GAP : 0;
    return used;
}

/* What a column is given, in the order of giving. */
typedef enum {
    WIDTH_LEAST,
    WIDTH_WHOLE,
    WIDTH_FITTED,
    WIDTH_MOST
} WidthLevel;

static int width_at_level(const Columns *table, int index, WidthLevel level)
{
    const Column *column = &table->columns[index];
    int fitted = table->fitted[index];
    bool fits = level >= WIDTH_FITTED || (level == WIDTH_WHOLE && column->whole);
    int wanted = 0;
    if (fitted && fits)
        wanted = fitted;
    else if (level == WIDTH_MOST)
        wanted = column->most;
    return CLAMP(wanted, column->least, column->most);
}

static void set_widths(Columns *table, WidthLevel level)
{
    for (int i = 0; i < table->count; i++) {
        if (table->width[i])
            table->width[i] = width_at_level(table, i, level);
    }
}

/* Drops columns whose `spare` is above `keep` until the others have their widths. */
static void make_room(Columns *table, int width, WidthLevel level, int keep)
{
    set_widths(table, level);
    while (used_width(table) > width) {
        int victim = -1;
        for (int i = 0; i < table->count; i++) {
            int spare = 0;
            if (table->width[i])
                spare = table->columns[i].spare;
            if (spare > (victim < 0 ? keep : table->columns[victim].spare))
                victim = i;
        }
        if (victim < 0)
            return;
        table->width[victim] = 0;
    }
}

/* Gives what is left out one cell at a time. */
static void grow(Columns *table, int width, WidthLevel level)
{
    for (int room = width - used_width(table), before = room + 1; room < before;) {
        before = room;
        for (int i = 0; i < table->count && room > 0; i++) {
            if (table->width[i] && table->width[i] < width_at_level(table, i, level)) {
                table->width[i]++;
                room--;
            }
        }
    }
}

void columns_arrange(Columns *table, int width)
{
    if (!table->columns)
        return;
    for (int i = 0; i < table->count; i++)
        table->width[i] = table->columns[i].least;
    make_room(table, width, WIDTH_FITTED, WORTH_A_SHORTER_NAME);
    make_room(table, width, WIDTH_WHOLE, 0);
    set_widths(table, WIDTH_LEAST);
    for (WidthLevel level = WIDTH_WHOLE; level <= WIDTH_MOST; level++)
        grow(table, width, level);
    for (int i = 0, x = TABLE_MARGIN; i < table->count; i++) {
        table->x[i] = x;
        x += table->width[i] ? table->width[i] + GAP : 0;
    }
}

int columns_at(const Columns *table, int x)
{
    for (int i = 0; i < table->count; i++) {
        if (table->width[i] && x >= table->x[i] - 1 && x <= table->x[i] + table->width[i])
            return i;
    }
    return -1;
}

void columns_draw_cell(const Columns *table, Area row, int column, const Line *line)
{
    Area cell = area_part(row, table->x[column], 0, table->width[column], 1);
    area_line(cell, table->columns[column].right ? MAX(cell.width - line_width(line), 0) : 0, 0,
              line);
}

void columns_draw_headings(const Columns *table, Area row, int sorted, bool reversed)
{
    for (int i = 0; i < table->count; i++) {
        if (!table->width[i])
            continue;
        const Column *column = &table->columns[i];
        g_autoptr(Line) line = line_add_text(line_new(), ROLE_HEADING, column->heading);
        columns_draw_cell(table, row, i, line);
        int end;
        if (column->right)
            end = table->width[i];
        else
            end = MIN(line_width(line), table->width[i]);
        if (i == sorted)
            area_put(row, table->x[i] + end, 0, ROLE_KEY, reversed ? U'▴' : U'▾');
    }
}
