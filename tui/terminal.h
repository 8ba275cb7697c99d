/* The one module that touches the terminal. It turns a grid into curses output and input into
 * keys, and puts the terminal back as it was on every way out, a crash included. */
#pragma once

#include "views/draw/grid.h"
#include "views/frame/key.h"

typedef enum {
    EVENT_KEY,
    EVENT_CLICK,
    EVENT_WHEEL,
    EVENT_REPAINT
} EventKind;

typedef struct {
    EventKind kind;
    Key key;
    int x, y; /* a click's place, or how far the wheel goes each way */
} Event;

/* Takes over standard input and output, until it is closed. */
bool terminal_open(GError **error);
void terminal_close(void);

/* Does not wait: false if there is no more input. */
bool terminal_read(Event *event);

/* An empty grid of the terminal's present size. */
Grid *terminal_new_grid(void);

/* Outside a UTF-8 locale this changes the grid. */
void terminal_show(Grid *grid);

/* Lends the terminal to another program, and takes it back. */
void terminal_release(void);
void terminal_reclaim(void);

/* Whether the locale's character set is other than UTF-8. It needs no open terminal. */
bool terminal_needs_ascii(void);
