/* Fits columns into a width, and draws headings and cells in them. */
#pragma once

#include "views/frame/view.h"

enum {
    TABLE_MOST_COLUMNS = 12,
    TABLE_MARGIN = 3
};

typedef struct {
    const Column *columns;
    int count;
    int fitted[TABLE_MOST_COLUMNS]; /* in place of a column's `most`, unless 0 */
    int x[TABLE_MOST_COLUMNS];
    int width[TABLE_MOST_COLUMNS]; /* 0 for a column that has no room */
} Columns;

void columns_init(Columns *table, const Column *columns);
void columns_arrange(Columns *table, int width);

/* The column at `x`, or -1. */
int columns_at(const Columns *table, int x);

/* `sorted` is the column to mark, or -1. */
void columns_draw_headings(const Columns *table, Area row, int sorted, bool reversed);
void columns_draw_cell(const Columns *table, Area row, int column, const Line *line);
