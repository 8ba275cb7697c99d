/* A dialog lies over the view and takes all keys until it closes. The structs of views/dialogs
 * begin with a Dialog. */
#pragma once

#include "views/draw/grid.h"
#include "views/frame/key.h"

typedef struct Workbench Workbench;
typedef struct Dialog Dialog;

typedef struct {
    void (*draw)(Dialog *dialog, Area screen);
    void (*key)(Dialog *dialog, Key key);
    void (*click)(Dialog *dialog, int x, int y);
    void (*free)(Dialog *dialog);
} DialogOps;

struct Dialog {
    const DialogOps *ops;
    Workbench *workbench;
    bool borrows_program; /* so it closes when the program changes */
};

/* The room inside a frame that is at most `width` wide. */
int dialog_inner_width(Area screen, int width);

/* Draws a frame around that room and up to `rows` rows, and returns its inside. `keys` is shown in
 * the bottom border: "Enter save, Esc cancel". */
Area dialog_frame(Area screen, int width, int rows, const char *title, const char *keys);

bool dialog_key_cancels(Key key);

/* The first of `count` rows to show in `height`, so that the row `wanted` is among them. */
int dialog_scroll(int first, int wanted, int count, int height);
