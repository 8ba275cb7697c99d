/* Keys, apart from any terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A character, a control character (see INPUT_CONTROL) or one of the names below. */
typedef gunichar Key;

#define INPUT_CONTROL(letter) ((letter)&0x1f)

enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000, /* the first number that is no character */
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_DELETE,
    INPUT_BACK_TAB,
};

/* Reads one character, "Ctrl-X", or a name such as "Enter", "Space" or "PgDn". INPUT_NONE if it is
 * none of these. */
Key key_parse(const char *name);

bool key_is_text(Key key);
