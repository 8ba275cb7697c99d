/* Colours for the roles of views/draw/style.h, on 256, 8 or no colours. The terminal's own
 * background always stays. */
#pragma once

#include "views/draw/style.h"

#include <curses.h>
#include <stdbool.h>

typedef struct {
    attr_t attributes;
    short pair;
} Paint;

/* Sets up curses' colours. It honours NO_COLOR, VIVO_THEME and COLORFGBG, and returns true if the
 * terminal should be asked for its background. */
bool palette_start(void);

void palette_set_background(bool light);
Paint palette_paint(Style style);
