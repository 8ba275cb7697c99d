/* How a cell looks. Views name what a thing is, and only the terminal chooses a colour for it.
 * A role never carries meaning alone: a word or a shape says the same. */
#pragma once

#include <stdint.h>

typedef enum {
    ROLE_TEXT,
    ROLE_FAINT,
    ROLE_HEADING,
    ROLE_BAR,
    ROLE_TAB,
    ROLE_KEY,
    ROLE_NAME,
    ROLE_PLACE,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_BAD,
    ROLE_HOST,
    ROLE_GAINED,
    ROLE_FRONTIER,
    ROLE_REACHABLE,
    ROLE_LOOP,
    ROLE_KEYWORD,
    ROLE_LITERAL,
    ROLE_COUNT,
} StyleRole;

/* A role and any of the flags below. */
typedef uint16_t Style;

enum {
    STYLE_ROLE_MASK = 0xff,
    STYLE_BOLD = 0x100,
    STYLE_UNDERLINE = 0x200,
    STYLE_SELECTED = 0x400,
};
