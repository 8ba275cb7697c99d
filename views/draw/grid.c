#include "views/draw/grid.h"

#include "core/base/text.h"

#include <string.h>

struct Grid {
    int width, height;
    Cell *cells;
    bool has_cursor;
    int cursor_x, cursor_y;
};

Grid *grid_new(int width, int height)
{
    Grid *grid = g_new0(Grid, 1);
    grid->width = MAX(width, 0);
    grid->height = MAX(height, 0);
    size_t count = (size_t)grid->width * grid->height;
    grid->cells = g_new0(Cell, count + 1);
    for (size_t i = 0; i < count; i++)
        grid->cells[i].character = ' ';
    return grid;
}

void grid_free(Grid *grid)
{
    if (!grid)
        return;
    g_free(grid->cells);
    g_free(grid);
}

Area grid_area(Grid *grid)
{
    return (Area){grid, 0, 0, grid->width, grid->height, {0, 0, grid->width, grid->height}};
}

const Cell *grid_row(const Grid *grid, int y)
{
    return grid->cells + (size_t)y * grid->width;
}

static gunichar nearest_ascii(gunichar character)
{
    static const struct {
        char ascii;
        const char *others;
    } table[] = {
        {'-', "─╴╶▃▄–"}, {'|', "│╵╷"}, {'=', "═▓▅▆"}, {'#', "║━┃┏┓┗┛┯┷┠┨█▇■"},
        {'.', "╌░·∙"},   {':', "╎▒"},  {'_', "▁▂"},   {'~', "…"},
        {'>', "▸►→»"},   {'S', "Σ"},   {'<', "◄←"},   {'v', "▼▾↓"},
        {'^', "▲▴↑"},    {')', "▷"},   {'(', "◁"},    {'*', "●◆•"},
        {'o', "○◇▽△"},   {'@', "↺"},   {'x', "✗×"},   {'+', "┌┐└┘├┤┬┴┼╭╮╰╯╔╗╚╝╤╧╟╢✓"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_utf8_strchr(table[i].others, -1, character))
            return table[i].ascii;
    }
    return '?';
}

void grid_make_ascii(Grid *grid)
{
    for (size_t i = 0; i < (size_t)grid->width * grid->height; i++) {
        Cell *cell = &grid->cells[i];
        cell->mark = 0;
        if (cell->character == 0)
            cell->character = '?';
        else if (cell->character > '~')
            cell->character = nearest_ascii(cell->character);
    }
}

char *grid_text(const Grid *grid)
{
    GString *text = g_string_new(NULL);
    for (int y = 0; y < grid->height; y++) {
        const Cell *row = grid_row(grid, y);
        int end = grid->width;
        while (end > 0 && row[end - 1].character == ' ')
            end--;
        for (int x = 0; x < end; x++) {
            if (row[x].character)
                g_string_append_unichar(text, row[x].character);
            if (row[x].mark)
                g_string_append_unichar(text, row[x].mark);
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

bool rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

bool rect_overlaps(Rect a, Rect b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static Cell *cell_at(Area area, int x, int y)
{
    if (!rect_contains(area.clip, area.x + x, area.y + y))
        return NULL;
    return &area.grid->cells[(size_t)(area.y + y) * area.grid->width + area.x + x];
}

const Cell *area_cell(Area area, int x, int y)
{
    return cell_at(area, x, y);
}

void area_set_cursor(Area area, int x, int y)
{
    area.grid->has_cursor = cell_at(area, x, y) != NULL;
    area.grid->cursor_x = area.x + x;
    area.grid->cursor_y = area.y + y;
}

bool grid_cursor(const Grid *grid, int *x, int *y)
{
    *x = grid->cursor_x;
    *y = grid->cursor_y;
    return grid->has_cursor;
}

Area area_part(Area area, int x, int y, int width, int height)
{
    Area part = {area.grid, area.x + x, area.y + y, MAX(width, 0), MAX(height, 0), {0}};
    int left = MAX(part.x, area.clip.x), top = MAX(part.y, area.clip.y);
    int right = MIN(part.x + part.width, area.clip.x + area.clip.width);
    int bottom = MIN(part.y + part.height, area.clip.y + area.clip.height);
    part.clip = (Rect){left, top, MAX(right - left, 0), MAX(bottom - top, 0)};
    return part;
}

Area area_row(Area area, int y)
{
    return area_part(area, 0, y, area.width, 1);
}

/* Half of a wide character cannot stay. */
static void overwrite(Cell *cell, Cell content)
{
    if (cell->character == 0)
        cell[-1].character = ' ';
    else if (cell->character > '~' && g_unichar_iswide(cell->character))
        cell[1].character = ' ';
    *cell = content;
}

void area_put(Area area, int x, int y, Style style, gunichar character)
{
    Cell *cell = cell_at(area, x, y);
    if (cell)
        overwrite(cell, (Cell){character, 0, style});
}

void area_fill(Area area, Style style, gunichar character)
{
    for (int y = 0; y < area.clip.height; y++) {
        for (int x = 0; x < area.clip.width; x++)
            area_put(area, area.clip.x - area.x + x, area.clip.y - area.y + y, style, character);
    }
}

void area_add_style(Area area, Style flags)
{
    for (int y = 0; y < area.clip.height; y++) {
        for (int x = 0; x < area.clip.width; x++)
            cell_at(area, area.clip.x - area.x + x, area.clip.y - area.y + y)->style |= flags;
    }
}

/* Returns the columns that it fills. */
static int put_character(Area area, int x, int y, Style style, gunichar character)
{
    if (character > '~' && g_unichar_iszerowidth(character)) {
        Cell *base = cell_at(area, x - 1, y);
        if (base && !base->character)
            base--; /* to the left half of a wide character */
        if (base && g_unichar_ismark(character))
            base->mark = character;
        return 0;
    }
    if (character <= '~' || !g_unichar_iswide(character)) {
        area_put(area, x, y, style, character);
        return 1;
    }
    area_put(area, x, y, style, ' ');
    area_put(area, x + 1, y, style, ' ');
    Cell *left = cell_at(area, x, y), *right = cell_at(area, x + 1, y);
    if (left && right) {
        left->character = character;
        right->character = 0;
    }
    return 2;
}

static int put_escaped(Area area, int x, int y, Style style, const char *text, const char *end)
{
    int start = x;
    for (const char *at = text; at < end && x <= area.width; at = g_utf8_next_char(at))
        x += put_character(area, x, y, style, g_utf8_get_char(at));
    if (x > area.width && start <= area.width)
        area_put(area, area.width - 1, y, style, U'…');
    return x;
}

int area_text(Area area, int x, int y, Style style, const char *text)
{
    g_autofree char *escaped = text_escape(text);
    return put_escaped(area, x, y, style, escaped, escaped + strlen(escaped));
}

int area_line(Area area, int x, int y, const Line *line)
{
    const char *text = line->text->str;
    unsigned start = 0;
    for (unsigned i = 0; i < line->runs->len; i++) {
        const LineRun *run = &g_array_index(line->runs, LineRun, i);
        x = put_escaped(area, x, y, run->style, text + start, text + run->end);
        start = run->end;
    }
    return x;
}

void area_page(Area area, const Page *page, unsigned first)
{
    for (int y = 0; y < area.height && first + y < page->len; y++)
        area_line(area, 0, y, page->pdata[first + y]);
}

/* The columns that `needle` fills at this place, or 0 if it is not there. */
static int match_at(Area area, int x, int y, const char *needle)
{
    int end = x;
    for (const char *at = needle; *at; at = g_utf8_next_char(at)) {
        const Cell *cell = cell_at(area, end, y);
        if (!cell || g_unichar_tolower(cell->character) != g_unichar_tolower(g_utf8_get_char(at)))
            return 0;
        end += g_unichar_iswide(cell->character) ? 2 : 1;
    }
    return end - x;
}

void area_mark(Area area, const char *needle)
{
    for (int y = 0; y < area.height && *needle; y++) {
        for (int x = 0; x < area.width; x++) {
            Area match = area_part(area, x, y, match_at(area, x, y, needle), 1);
            area_add_style(match, STYLE_UNDERLINE | STYLE_BOLD);
        }
    }
}

void area_box(Area area, Style style, Border border)
{
    static const gunichar shapes[][7] = {
        [BORDER_PLAIN] = U"─│┌┐└┘",  [BORDER_ROUND] = U"─│╭╮╰╯", [BORDER_DASHED] = U"╌╎┌┐└┘",
        [BORDER_DOUBLE] = U"═║╔╗╚╝", [BORDER_HEAVY] = U"━┃┏┓┗┛",
    };
    const gunichar *shape = shapes[border];
    int right = area.width - 1, bottom = area.height - 1;
    area_fill(area, style, shape[1]);
    area_fill(area_row(area, 0), style, shape[0]);
    area_fill(area_row(area, bottom), style, shape[0]);
    area_fill(area_part(area, 1, 1, right - 1, bottom - 1), ROLE_TEXT, ' ');
    area_put(area, 0, 0, style, shape[2]);
    area_put(area, right, 0, style, shape[3]);
    area_put(area, 0, bottom, style, shape[4]);
    area_put(area, right, bottom, style, shape[5]);
}
