#include "views/frame/columns.h"

enum {
    GAP = 2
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

static bool drop_a_column(Columns *table)
{
    int victim = -1;
    for (int i = 0; i < table->count; i++) {
        int spare = table->width[i] ? table->columns[i].spare : 0;
        if (spare > (victim < 0 ? 0 : table->columns[victim].spare))
            victim = i;
    }
    if (victim >= 0)
        table->width[victim] = 0;
    return victim >= 0;
}

/* Gives `room` out one cell at a time, and returns what is left. */
static int grow(Columns *table, int room, bool fitted_only)
{
    for (int before = room + 1; room < before;) {
        before = room;
        for (int i = 0; i < table->count && room > 0; i++) {
            int most = table->fitted[i] || fitted_only ? table->fitted[i] : table->columns[i].most;
            if (table->width[i] && table->width[i] < MIN(most, table->columns[i].most)) {
                table->width[i]++;
                room--;
            }
        }
    }
    return room;
}

/* Names are what a reader looks for, so the columns that were fitted to them grow first. */
void columns_arrange(Columns *table, int width)
{
    if (!table->columns)
        return;
    for (int i = 0; i < table->count; i++)
        table->width[i] =
            MAX(table->columns[i].least,
                table->columns[i].whole ? MIN(table->fitted[i], table->columns[i].most) : 0);
    while (used_width(table) > width && drop_a_column(table))
        ;
    for (int i = 0; i < table->count; i++)
        table->width[i] = MIN(table->width[i], table->columns[i].least);
    grow(table, grow(table, width - used_width(table), true), false);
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
        int end = column->right ? table->width[i] : MIN(line_width(line), table->width[i]);
        if (i == sorted)
            area_put(row, table->x[i] + end, 0, ROLE_KEY, reversed ? U'▴' : U'▾');
    }
}
