#include "tui/palette.h"

#include <glib.h>
#include <string.h>

enum {
    DEFAULT = -1
};

typedef struct {
    short dark, light; /* of 256, for each kind of background */
    short basic;       /* of 8 */
    attr_t always;
    attr_t monochrome;
} Colours;

static const Colours colours[ROLE_COUNT] = {
    [ROLE_TEXT] = {DEFAULT, DEFAULT, DEFAULT},
    [ROLE_FAINT] = {245, 243, DEFAULT, .monochrome = A_DIM},
    [ROLE_HEADING] = {110, 24, COLOR_CYAN, A_BOLD},
    [ROLE_BAR] = {253, 255, COLOR_WHITE, .monochrome = A_REVERSE},
    [ROLE_TAB] = {16, 16, COLOR_BLACK, .monochrome = A_BOLD},
    [ROLE_KEY] = {44, 30, COLOR_CYAN, A_BOLD},
    [ROLE_NAME] = {DEFAULT, DEFAULT, DEFAULT},
    [ROLE_PLACE] = {109, 60, COLOR_CYAN},
    [ROLE_GOOD] = {77, 28, COLOR_GREEN},
    [ROLE_WARNING] = {214, 130, COLOR_YELLOW, .monochrome = A_BOLD},
    [ROLE_BAD] = {203, 160, COLOR_RED, .monochrome = A_BOLD},
    [ROLE_HOST] = {69, 26, COLOR_BLUE},
    [ROLE_GAINED] = {77, 28, COLOR_GREEN},
    [ROLE_FRONTIER] = {214, 166, COLOR_YELLOW, .monochrome = A_BOLD},
    [ROLE_REACHABLE] = {144, 94, DEFAULT},
    [ROLE_LOOP] = {177, 91, COLOR_MAGENTA},
    [ROLE_KEYWORD] = {176, 90, COLOR_MAGENTA},
    [ROLE_LITERAL] = {180, 94, COLOR_CYAN},
};

/* 0, 8 or 256. */
static int n_colours;

/* A selected row has a foreground of its own, so it can be read even if the guess at the
 * background is wrong. */
void palette_set_background(bool light)
{
    for (short role = 0; role < ROLE_COUNT && n_colours > 0; role++) {
        const Colours *entry = &colours[role];
        short front = entry->dark;
        if (n_colours < 256)
            front = entry->basic;
        else if (light)
            front = entry->light;
        short back = DEFAULT;
        if (role == ROLE_BAR)
            back = n_colours < 256 ? COLOR_BLUE : 24;
        else if (role == ROLE_TAB)
            back = n_colours < 256 ? COLOR_CYAN : 152;
        init_pair(1 + role, front, back);
        if (n_colours < 256)
            continue;
        if (front == DEFAULT)
            front = light ? 16 : 231;
        init_pair(1 + ROLE_COUNT + role, front, light ? 253 : 238);
    }
}

bool palette_start(void)
{
    const char *no_colour = g_getenv("NO_COLOR"), *theme = g_getenv("VIVO_THEME");
    n_colours = 0;
    if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return false;
    /* With direct colour, numbers above 7 are not those of the 256-colour palette. */
    n_colours = COLORS == 256 ? 256 : 8;
    const char *pair = g_getenv("COLORFGBG");
    bool light = pair && (g_str_has_suffix(pair, ";7") || g_str_has_suffix(pair, ";15"));
    if (theme)
        light = g_str_equal(theme, "light");
    palette_set_background(light);
    return n_colours == 256 && !theme;
}

Paint palette_paint(Style style)
{
    short role = style & STYLE_ROLE_MASK;
    Paint paint = {colours[role].always, n_colours ? 1 + role : 0};
    paint.attributes |= style & STYLE_BOLD ? A_BOLD : 0;
    paint.attributes |= style & STYLE_UNDERLINE ? A_UNDERLINE : 0;
    if (style & STYLE_SELECTED && n_colours == 256)
        paint.pair += ROLE_COUNT;
    else if (style & STYLE_SELECTED)
        paint = (Paint){paint.attributes | A_REVERSE, 0};
    else if (n_colours == 0 || (n_colours == 8 && role == ROLE_FAINT))
        paint.attributes |= colours[role].monochrome;
    return paint;
}
