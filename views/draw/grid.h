/* A screen as a grid of styled cells. Views draw into areas of it; the terminal copies it out, and
 * tests compare its text. No control character can get into a cell. */
#pragma once

#include "views/draw/line.h"

typedef struct {
    gunichar character; /* 0 in the right half of a wide character */
    gunichar mark;      /* a combining character, or 0 */
    Style style;
} Cell;

typedef struct Grid Grid;

typedef struct {
    int x, y, width, height;
} Rect;

/* A part of a grid with coordinates of its own. Nothing is drawn outside it. */
typedef struct {
    Grid *grid;
    int x, y, width, height;
    Rect clip; /* in the grid's coordinates */
} Area;

Grid *grid_new(int width, int height);
void grid_free(Grid *grid);

Area grid_area(Grid *grid);
const Cell *grid_row(const Grid *grid, int y);

/* Replaces every character outside ASCII by the nearest one within it. */
void grid_make_ascii(Grid *grid);

/* A new string: each row without its trailing spaces, and a newline. */
char *grid_text(const Grid *grid);

/* Where text is being typed. The getter is false if nowhere. */
void area_set_cursor(Area area, int x, int y);
bool grid_cursor(const Grid *grid, int *x, int *y);

bool rect_contains(Rect rect, int x, int y);
bool rect_overlaps(Rect a, Rect b);

Area area_part(Area area, int x, int y, int width, int height);
Area area_row(Area area, int y);

/* NULL outside the area. */
const Cell *area_cell(Area area, int x, int y);

void area_put(Area area, int x, int y, Style style, gunichar character);
void area_fill(Area area, Style style, gunichar character);

/* Adds flags, such as STYLE_SELECTED, to every cell. */
void area_add_style(Area area, Style flags);

/* Each returns the column after the text. Text that the right edge cuts off ends in an ellipsis. */
int area_text(Area area, int x, int y, Style style, const char *text);
int area_line(Area area, int x, int y, const Line *line);

/* Draws a page from its line `first` on. */
void area_page(Area area, const Page *page, unsigned first);

/* Underlines where the area shows `needle`, whatever the case. */
void area_mark(Area area, const char *needle);

typedef enum {
    BORDER_PLAIN,
    BORDER_ROUND,
    BORDER_DASHED,
    BORDER_DOUBLE,
    BORDER_HEAVY,
} Border;

/* Clears the area and draws a border along its edge. */
void area_box(Area area, Style style, Border border);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)
