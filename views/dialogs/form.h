/* A box with lines to edit, then a list of check boxes, then notes that follow what is typed.
 * Up and Down move between them, Space ticks a box, and Enter accepts the whole from anywhere. */
#pragma once

#include "views/dialogs/input.h"
#include "views/frame/dialog.h"

typedef struct Form Form;

/* Each callback gets the form's data; all but `accept` may be NULL. */
typedef struct {
    const char *keys; /* see dialog_frame() */
    bool borrows_program;
    int note_rows; /* kept free for the notes, so that the box does not jump */
    void (*edited)(void *data);
    void (*ticked)(void *data, unsigned box, bool on);
    void (*add_notes)(void *data, Page *page, int width);
    bool (*accept)(void *data); /* false keeps the form open */
    void (*cancelled)(void *data);
    GDestroyNotify free;
} FormOps;

Form *form_new(Workbench *workbench, const FormOps *ops, const char *title, void *data);

/* Lends the text at the top, and the heading above the check boxes, to be filled. */
Page *form_introduction(Form *form);
Line *form_box_heading(Form *form);

/* Takes over `input`, and puts it after `after`, or last if that is NULL. Returns it. */
TextInput *form_add_input(Form *form, const char *label, TextInput *input, const TextInput *after);

/* Returns the box's label, to be filled. */
Line *form_add_box(Form *form, bool on);
bool form_box(const Form *form, unsigned box);
void form_set_box(Form *form, unsigned box, bool on);

void form_focus(Form *form, const TextInput *input);

/* Hands the form to the workbench. */
void form_show(Form *form);
