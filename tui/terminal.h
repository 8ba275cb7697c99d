/* The one module that touches the terminal. It turns a grid into curses output and input into
 * keys, and puts the terminal back as it was on every way out, a crash included. */
#pragma once

#include "views/draw/grid.h"
#include "views/frame/key.h"

typedef struct Terminal Terminal;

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

/* There is one terminal at a time. */
Terminal *terminal_new(GError **error);
void terminal_free(Terminal *terminal);

/* Does not wait: false if there is no more input. */
bool terminal_read(Terminal *terminal, Event *event);

/* An empty grid of the terminal's present size. */
Grid *terminal_new_grid(const Terminal *terminal);

/* Outside a UTF-8 locale this changes the grid. */
void terminal_show(Terminal *terminal, Grid *grid);

/* Lends the terminal to another program, and takes it back. */
void terminal_release(Terminal *terminal);
void terminal_reclaim(Terminal *terminal);

/* Whether the locale's character set is other than UTF-8. */
bool terminal_needs_ascii(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_free)
