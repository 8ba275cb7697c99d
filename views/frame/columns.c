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
    CLAIM_LEAST,
    CLAIM_WHOLE,
    CLAIM_FITTED,
    CLAIM_MOST
} Claim;

static int claimed_width(const Columns *table, int index, Claim claim)
{
    const Column *column = &table->columns[index];
    int fitted = table->fitted[index];
    bool fits = claim >= CLAIM_FITTED || (claim == CLAIM_WHOLE && column->whole);
    int wanted = fitted && fits ? fitted : claim == CLAIM_MOST ? column->most : 0;
    return CLAMP(wanted, column->least, column->most);
}

static void set_widths(Columns *table, Claim claim)
{
    for (int i = 0; i < table->count; i++)
        table->width[i] = table->width[i] ? claimed_width(table, i, claim) : 0;
}

/* Drops columns whose `spare` is above `keep` until the others have their claims. */
static void make_room(Columns *table, int width, Claim claim, int keep)
{
    set_widths(table, claim);
    while (used_width(table) > width) {
        int victim = -1;
        for (int i = 0; i < table->count; i++) {
            int spare = table->width[i] ? table->columns[i].spare : 0;
            if (spare > (victim < 0 ? keep : table->columns[victim].spare))
                victim = i;
        }
        if (victim < 0)
            return;
        table->width[victim] = 0;
    }
}

/* Gives what is left out one cell at a time. */
static void grow(Columns *table, int width, Claim claim)
{
    for (int room = width - used_width(table), before = room + 1; room < before;) {
        before = room;
        for (int i = 0; i < table->count && room > 0; i++) {
            if (table->width[i] && table->width[i] < claimed_width(table, i, claim)) {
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
    make_room(table, width, CLAIM_FITTED, WORTH_A_SHORTER_NAME);
    make_room(table, width, CLAIM_WHOLE, 0);
    set_widths(table, CLAIM_LEAST);
    for (Claim claim = CLAIM_WHOLE; claim <= CLAIM_MOST; claim++)
        grow(table, width, claim);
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
