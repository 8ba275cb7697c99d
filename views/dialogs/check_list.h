/* A form's check boxes: a table whose rows may have others folded under them. A box that is ticked
 * shows even under a folded one. Boxes are numbered as they are added, and rows as they are shown.
 */
#pragma once

#include "views/frame/view.h"

#define CHECK_LIST_TOP G_MAXUINT

typedef struct CheckList CheckList;

typedef void (*CheckListCell)(void *data, unsigned box, int column, Line *line);

/* All columns but the last are as wide as their content, where there is room. */
CheckList *check_list_new(const Column *columns, CheckListCell draw_cell, void *data);
void check_list_free(CheckList *list);

/* `parent` is CHECK_LIST_TOP, or else the last box or one that leads to it. Returns the new one. */
unsigned check_list_add(CheckList *list, unsigned parent);

bool check_list_is_on(const CheckList *list, unsigned box);
void check_list_set(CheckList *list, unsigned box, bool on);

int check_list_row_count(CheckList *list);
unsigned check_list_box_in_row(CheckList *list, int row);

/* Folding a row that is not unfolded folds its parent. Returns the row for the focus. */
int check_list_fold(CheckList *list, int row, bool unfolded);

/* It needs a row above the boxes and one below. `focus` is a row, or negative. */
void check_list_draw(CheckList *list, Area area, int focus);

/* These two go by the last drawing. The first gives the rows that fit, at least 1. */
int check_list_page(const CheckList *list);

typedef struct {
    int row; /* -1 for none */
    bool folds, unfolds;
} CheckListClick;

CheckListClick check_list_click(CheckList *list, int x, int y);
