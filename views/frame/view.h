/* A view is a constant table of operations and some state. Most are lists: they say what their
 * rows hold, and the cursor, scrolling, search, filter and sorting are done here. */
#pragma once

#include "views/draw/grid.h"
#include "views/frame/session.h"

typedef struct View View;
typedef struct Workbench Workbench;

/* Where an action applies. */
typedef enum {
    SCOPE_POINTS = 1 << 0,
    SCOPE_FUNCTIONS = 1 << 1,
    SCOPE_CALLS = 1 << 2,
    SCOPE_CFG = 1 << 3,
    SCOPE_SOURCE = 1 << 4,
    SCOPE_SEEDS = 1 << 5,
    SCOPE_FINDINGS = 1 << 6,
    SCOPE_HISTORY = 1 << 7,
    SCOPE_LOG = 1 << 8,
    SCOPE_FINDING = 1 << 9, /* one finding in full */
    SCOPE_PAGER = 1 << 10,
    SCOPE_MAP = 1 << 11,
    SCOPE_BLOCKERS = 1 << 12,
    SCOPE_CALL_TREE = 1 << 13,
    SCOPE_CASES = 1 << 14,
    SCOPE_EVERYWHERE = (1 << 15) - 1,
} KeyScope;

typedef enum {
    MOTION_UP,
    MOTION_DOWN,
    MOTION_LEFT,
    MOTION_RIGHT,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_FIRST,
    MOTION_LAST,
} Motion;

/* What is selected. It follows from view to view. */
typedef struct {
    const Function *function; /* or NULL */
    const char *file;         /* NULL for the function's own */
    unsigned line;            /* 0 for the function as a whole */
    const Block *block;       /* or NULL */
} Selection;

typedef struct {
    const char *heading;
    int least, most; /* its width; see view_fit_column() */
    int spare;       /* where room is short, columns go in falling order of this; 0 never goes */
    bool right;      /* aligned right */
    bool whole;      /* it is cut short only when no spare column is left */
} Column;

/* Rows are sorted by `text` upwards where it is not NULL, else by `number` downwards. */
typedef struct {
    double number;
    const char *text;
} SortKey;

/* Rows are counted in the view's own order, whatever is filtered or sorted. Any operation may be
 * NULL, but a view needs `draw`, or `page`, or `row_count` and `draw_cell`. */
typedef struct {
    const char *name;
    const char *short_name;                    /* for a tab, where room is short */
    unsigned (*badge)(const Session *session); /* a number for the tab, shown unless it is 0 */
    KeyScope scope;
    /* The actions for the bottom line, the most useful first: "tag,enter=CFG" shows the second
     * under another word. */
    const char *hints;
    const char *(*row_hints)(View *view); /* in their place for the present row, unless NULL */
    size_t state_size;
    bool needs_program; /* nothing below is called until the project is built */
    bool eager;         /* it loads as soon as there is a program, to be ready when shown */
    bool keeps_state;   /* it keeps its state when the program changes */

    /* Takes in changes. It is called before anything else is, and only while the view is shown. */
    void (*load)(View *view, Changes changes);
    void (*clear)(View *view); /* releases the state */

    void (*follow)(View *view, const Selection *selection);
    void (*selection)(View *view,
                      Selection *selection); /* leaves it as it is if nothing is selected */
    void (*enter)(View *view);
    bool (*back)(View *view);                      /* true if it went back within itself */
    void (*go_to_line)(View *view, unsigned line); /* of the source; by default, to that row */

    /* A list. */
    const Column *columns; /* ended by an empty one; NULL for one plain column that scrolls */
    size_t (*row_count)(View *view);
    void (*draw_cell)(View *view, size_t row, int column, int width, Line *line);
    /* Text in place of a row's cells after the first `columns_before_note`, or NULL. */
    const char *(*row_note)(View *view, size_t row);
    int columns_before_note;
    uint64_t (*row_key)(View *view, size_t row); /* keeps the cursor on its row over a load */
    SortKey (*sort_key)(View *view, size_t row, int column);
    bool (*matches)(View *view, size_t row, const char *word); /* by default, in its cells */
    const char *(*row_name)(View *view,
                            size_t row); /* a filter that is all of it selects the row */
    int (*gutter)(View *view);           /* columns that stay when the rest scrolls sideways */
    bool filters;                        /* `/` hides other rows, rather than moving the cursor */
    void (*selected)(View *view);        /* the cursor is on another row */
    void (*explain_empty)(View *view, Page *page);
    void (*draw_title)(View *view, Area area); /* one row above the list */
    void (*draw_detail)(View *view, size_t row, Area area);
    int detail_rows; /* how many the detail wants beside a long list */

    /* A list of two levels. A row at the top is its own parent. Rows are sorted within their level,
     * and a filter shows what matches under its parent, folded or not. */
    size_t (*parent)(View *view, size_t row);
    bool (*is_unfolded)(View *view, size_t row);

    /* A list that is a page of lines, whose links are its selections. */
    const Page *(*page)(View *view);

    /* Not a list; or for `move`, which returns true if it has dealt with the motion, any view. */
    void (*draw)(View *view, Area area);
    bool (*move)(View *view, Motion motion);
    void (*scroll)(View *view, int columns, int rows);
    void (*click)(View *view, int x, int y);
    bool (*search)(View *view, const char *needle, int direction);
} ViewOps;

#define VIEW_NO_ROW SIZE_MAX

View *view_new(const ViewOps *ops, Workbench *workbench);
void view_free(View *view);

const ViewOps *view_ops(const View *view);
Workbench *view_workbench(const View *view);
const Session *view_session(const View *view);
void *view_state(const View *view);

/* Starts a job that the view owns. */
void view_start_job(View *view, const JobOps *ops, void *data, const char *label);

/* Notes changes for the next view_update(). A changed program resets its state at once. */
void view_notify(View *view, Changes changes);

/* Loads what was noted. False if the view cannot work yet, for want of a program. */
bool view_update(View *view);

/* To be called when the rows have changed other than in `load`. */
void view_rows_changed(View *view);

/* Lets a column grow no wider than its content. */
void view_fit_column(View *view, int column, int width);

/* The row under the cursor, or VIEW_NO_ROW. */
size_t view_row(const View *view);

/* Moves the cursor to a row, and the row to the middle if it is out of sight. A filter that hides
 * it is dropped. */
void view_select(View *view, size_t row);

void view_move(View *view, Motion motion);
void view_scroll(View *view, int columns, int rows);
void view_click(View *view, int x, int y);

/* Sorts by a column, or the other way round if it is sorted by that, and goes to the top. */
void view_sort_by(View *view, int column);
bool view_is_sorted(const View *view);

/* Sorts by the next shown column in a direction (1 or -1), or with 0 the other way round. */
void view_sort(View *view, int direction);

/* Filters, or searches from the cursor on; "" ends that. False if nothing matches. */
bool view_set_needle(View *view, const char *needle);
const char *view_needle(const View *view);
bool view_find_next(View *view, int direction);

/* Fills in what the view has selected. */
void view_selection(View *view, Selection *selection);

/* The link of the line under the cursor, in a page that has one there; else NULL. */
const SourceLink *view_link(View *view);

/* The cursor's place among the shown rows, from 1, and their number. */
void view_position(const View *view, size_t *position, size_t *count);

void view_draw(View *view, Area area);

/* A `row_key` for a view whose rows keep their numbers. */
uint64_t view_row_as_key(View *view, size_t row);

/* Selects a function as a whole, unless it is NULL or a part of it is selected already. */
void selection_set_function(Selection *selection, const Function *function);

/* Whether `text`, which may be NULL, holds `word`, whatever the case. */
bool view_text_has(const char *text, const char *word);
