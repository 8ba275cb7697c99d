#include "tui/terminal.h"

#include "core/base/error.h"
#include "tui/palette.h"

#include <langinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define ASK_BACKGROUND "\033]11;?\033\\"
#define MOUSE_OFF "\033[?1006;1000l"

enum {
    ESCAPE_DELAY_MS = 25,
    WHEEL_ROWS = 3,
    WHEEL_COLUMNS = 8,
    LONGEST_REPLY = 64
};

static SCREEN *open_terminal;

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGQUIT};

/* All that a signal handler needs to put the terminal back, made in advance. */
static struct {
    struct termios modes;
    char sequence[256];
    struct sigaction previous[G_N_ELEMENTS(fatal_signals)];
} restore;

static void remove_crash_handlers(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &restore.previous[i], NULL);
}

static void on_fatal_signal(int number)
{
    if (write(STDOUT_FILENO, restore.sequence, strlen(restore.sequence)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &restore.modes);
    remove_crash_handlers();
    raise(number);
}

static void install_crash_handlers(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    g_strlcpy(restore.sequence, has_mouse() ? MOUSE_OFF : "", sizeof restore.sequence);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence)
            g_strlcat(restore.sequence, sequence, sizeof restore.sequence);
    }
    const struct sigaction action = {.sa_handler = on_fatal_signal};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &restore.previous[i]);
}

static SCREEN *open_screen(GError **error)
{
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &restore.modes) != 0) {
        error_set(error, VIVO_ERROR_USAGE,
                  "the workbench needs a terminal; without one, use `vivo fuzz` and `vivo status`");
        return NULL;
    }
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (screen && tigetstr("cup"))
        return screen;
    if (screen) {
        endwin();
        delscreen(screen);
    }
    error_set(error, VIVO_ERROR_ENVIRONMENT,
              "the terminal \"%s\" is unknown or cannot move its cursor; set TERM, for example to "
              "xterm-256color",
              g_getenv("TERM") ? g_getenv("TERM") : "");
    return NULL;
}

bool terminal_open(GError **error)
{
    open_terminal = open_screen(error);
    if (!open_terminal)
        return false;
    raw();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED | BUTTON_SHIFT, NULL);
    mouseinterval(0);
    install_crash_handlers();
    /* The answer, if there is one, arrives among the keys: nothing waits for it. */
    if (palette_start()) {
        fputs(ASK_BACKGROUND, stdout);
        fflush(stdout);
    }
    return true;
}

void terminal_close(void)
{
    endwin();
    remove_crash_handlers();
    g_clear_pointer(&open_terminal, delscreen);
}

void terminal_release(void)
{
    endwin();
}

void terminal_reclaim(void)
{
    clearok(curscr, true);
    refresh();
}

/* Reads the rest of "ESC ] 11 ; rgb:RRRR/GGGG/BBBB", which ends in BEL or in ESC and a backslash.
 */
static void read_background(void)
{
    char reply[LONGEST_REPLY] = {0};
    wint_t character = 0;
    timeout(4 * ESCAPE_DELAY_MS);
    for (size_t length = 0; length + 1 < sizeof reply && get_wch(&character) == OK; length++) {
        if (character == '\a' || character == '\\')
            break;
        reply[length] = (char)character;
    }
    nodelay(stdscr, true);
    g_auto(GStrv) parts = g_strsplit_set(reply, ":/", -1);
    if (g_strv_length(parts) < 4 || !g_str_has_prefix(parts[0], "11;"))
        return;
    int brightness = 3 * g_ascii_xdigit_value(*parts[1]) + 6 * g_ascii_xdigit_value(*parts[2]) +
                     g_ascii_xdigit_value(*parts[3]);
    palette_set_background(brightness > 75);
}

/* A sequence that curses does not know must not be taken for the keys that spell it. */
static Event read_escape(void)
{
    wint_t next;
    int kind = get_wch(&next);
    if (kind == OK && next == ']') {
        read_background();
        return (Event){.kind = EVENT_REPAINT};
    }
    if (kind == OK && next == '[') {
        while (get_wch(&next) == OK && (next < '@' || next > '~'))
            ;
        return (Event){.kind = EVENT_REPAINT};
    }
    if (kind == OK)
        unget_wch((wchar_t)next);
    else if (kind == KEY_CODE_YES)
        ungetch((int)next);
    return (Event){.kind = EVENT_KEY, .key = INPUT_ESCAPE};
}

static Event read_mouse(void)
{
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return (Event){.kind = EVENT_REPAINT};
    if (mouse.bstate & BUTTON1_PRESSED)
        return (Event){.kind = EVENT_CLICK, .x = mouse.x, .y = mouse.y};
    int steps = !!(mouse.bstate & BUTTON5_PRESSED) - !!(mouse.bstate & BUTTON4_PRESSED);
    if (steps == 0)
        return (Event){.kind = EVENT_REPAINT};
    if (mouse.bstate & BUTTON_SHIFT)
        return (Event){.kind = EVENT_WHEEL, .x = steps * WHEEL_COLUMNS};
    return (Event){.kind = EVENT_WHEEL, .y = steps * WHEEL_ROWS};
}

static Event translate_special(wint_t code)
{
    static const struct {
        wint_t code;
        Key key;
    } keys[] = {
        {KEY_UP, INPUT_UP},
        {KEY_DOWN, INPUT_DOWN},
        {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT},
        {KEY_PPAGE, INPUT_PAGE_UP},
        {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},
        {KEY_END, INPUT_END},
        {KEY_DC, INPUT_DELETE},
        {KEY_BACKSPACE, INPUT_BACKSPACE},
        {KEY_BTAB, INPUT_BACK_TAB},
        {KEY_ENTER, INPUT_ENTER},
        {KEY_SUSPEND, INPUT_CONTROL('Z')},
    };
    if (code == KEY_MOUSE)
        return read_mouse();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i].code == code)
            return (Event){.kind = EVENT_KEY, .key = keys[i].key};
    }
    return (Event){.kind = EVENT_REPAINT};
}

bool terminal_read(Event *event)
{
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return false;
    if (kind == KEY_CODE_YES)
        *event = translate_special(code);
    else if (code == INPUT_ESCAPE)
        *event = read_escape();
    else if (code == '\n')
        *event = (Event){.kind = EVENT_KEY, .key = INPUT_ENTER};
    else if (code == '\b')
        *event = (Event){.kind = EVENT_KEY, .key = INPUT_BACKSPACE};
    else
        *event = (Event){.kind = EVENT_KEY, .key = code};
    return true;
}

Grid *terminal_new_grid(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0 &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, true);
    }
    return grid_new(COLS, LINES);
}

bool terminal_needs_ascii(void)
{
    return !g_str_equal(nl_langinfo(CODESET), "UTF-8");
}

/* The C library knows best how wide the terminal will draw a character. Where it differs from the
 * grid, a stand-in keeps the columns in line. */
static int convert_cell(const Cell *cell, int width, cchar_t *out)
{
    Paint paint = palette_paint(cell->style);
    wchar_t text[] = {(wchar_t)cell->character, 0, 0};
    bool agrees = wcwidth(text[0]) == width;
    if (!agrees)
        text[0] = L'?';
    else if (cell->mark && wcwidth((wchar_t)cell->mark) == 0)
        text[1] = (wchar_t)cell->mark;
    int count = agrees ? 1 : width;
    for (int i = 0; i < count; i++)
        setcchar(&out[i], text, paint.attributes, paint.pair, NULL);
    return count;
}

void terminal_show(Grid *grid)
{
    Area screen = grid_area(grid);
    g_autofree cchar_t *cells = g_new(cchar_t, screen.width + 1);
    if (terminal_needs_ascii())
        grid_make_ascii(grid);
    for (int y = 0; y < screen.height; y++) {
        const Cell *row = grid_row(grid, y);
        int count = 0;
        for (int x = 0, width; x < screen.width; x += width) {
            if (x + 1 < screen.width && row[x + 1].character == 0)
                width = 2;
            else
                width = 1;
            count += convert_cell(&row[x], width, cells + count);
        }
        mvadd_wchnstr(y, 0, cells, count);
    }
    int x, y;
    bool typing = grid_cursor(grid, &x, &y);
    curs_set(typing);
    if (typing)
        move(y, x);
    else
        move(screen.height - 1, 0);
    refresh();
}
