/* A box with lines to edit, then a list of check boxes, then notes that follow what is typed.
 * Up and Down move between them, Space ticks a box, and Enter accepts the whole from anywhere.
 * A box may have others under it, which Right unfolds and Left folds. */
#pragma once

#include "views/dialogs/check_list.h"
#include "views/dialogs/input.h"
#include "views/frame/dialog.h"

typedef struct Form Form;

/* Each callback gets the form's data; all but `accept` may be NULL. */
typedef struct {
    const char *keys; /* see dialog_frame() */
    bool borrows_program;
    int note_rows;             /* kept free for the notes, so that the box does not jump */
    const Column *box_columns; /* with `draw_box_cell`, for a form that has boxes */
    CheckListCell draw_box_cell;
    void (*edited)(void *data);
    void (*ticked)(void *data, unsigned box, bool on);
    void (*add_notes)(void *data, Page *page, int width);
    bool (*accept)(void *data); /* false keeps the form open */
    void (*cancelled)(void *data);
    GDestroyNotify free;
} FormOps;

Form *form_new(Workbench *workbench, const FormOps *ops, const char *title, void *data);

/* Lends the text at the top, to be filled. */
Page *form_introduction(Form *form);

/* Takes over `input`, and puts it after `after`, or last if that is NULL. Returns it. */
TextInput *form_add_input(Form *form, const char *label, TextInput *input, const TextInput *after);

/* Boxes are numbered from 0. See check_list_add(). */
void form_add_box(Form *form, unsigned parent, bool on);
bool form_box(const Form *form, unsigned box);
void form_set_box(Form *form, unsigned box, bool on);

void form_focus(Form *form, const TextInput *input);

/* Hands the form to the workbench. */
void form_show(Form *form);
