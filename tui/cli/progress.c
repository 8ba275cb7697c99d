#include "tui/cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/base/ticker.h"

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_US = 50000,
    IMPATIENCE_US = 300000,
    TICK_US = 250000,
    PLAIN_LINE_US = 10 * G_USEC_PER_SEC, /* of silence, before a step tells how far it is */
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    GMutex lock;
    Task *task;
    Ticker *ticker; /* from the first step on */
    bool in_step;   /* the line is the task's, and the ticker keeps it up to date */
    int64_t step_began;
    char *output; /* the step's last line, or NULL */
    bool drawn;
    int64_t shown_at;
    struct sigaction previous[G_N_ELEMENTS(ending_signals)];
} progress;

bool progress_is_live(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void erase(void)
{
    if (progress.drawn)
        fputs(ERASE_LINE, stderr);
    progress.drawn = false;
}

/* A line that wrapped could not be rewritten, so it is cut to the terminal's width. */
static void draw(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t room = (size.ws_col > 1 ? size.ws_col : 80) - 1;
    g_autofree char *line = text_escape(text);
    if (g_utf8_strlen(line, -1) > (glong)room)
        *g_utf8_offset_to_pointer(line, (glong)room) = '\0';
    while (text_width(line) > room)
        *g_utf8_prev_char(line + strlen(line)) = '\0';
    fprintf(stderr, ERASE_LINE "%s", line);
    progress.drawn = true;
    progress.shown_at = g_get_monotonic_time();
}

static void print_line(const char *prefix, const char *text)
{
    g_autofree char *safe = text_escape_lines(text);
    erase();
    fprintf(stderr, "%s%s\n", prefix, safe);
    progress.shown_at = g_get_monotonic_time();
}

static void show_status(const char *text)
{
    if (progress_is_live())
        draw(text);
    else
        print_line("", text);
}

static void show_step(void)
{
    int64_t now = g_get_monotonic_time();
    bool live = progress_is_live();
    g_autofree char *state = task_describe(progress.task);
    if (!state || now - progress.shown_at < (live ? REDRAW_US : PLAIN_LINE_US))
        return;
    int64_t seconds = (now - progress.step_began) / G_USEC_PER_SEC;
    g_autofree char *time = quantity_format_duration(seconds * G_USEC_PER_SEC);
    const char *output = live && progress.output ? progress.output : "";
    g_autofree char *line = g_strdup_printf("%s (%s)  %s", state, time, output);
    show_status(g_strchomp(g_strdelimit(line, "\t", ' ')));
}

static void tick(G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&progress.lock);
    if (progress.in_step)
        show_step();
    g_mutex_unlock(&progress.lock);
}

static void begin_step(const char *text)
{
    if (!progress.ticker)
        progress.ticker = ticker_new(TICK_US, tick, NULL);
    progress.in_step = true;
    progress.step_began = g_get_monotonic_time();
    g_clear_pointer(&progress.output, g_free);
    show_status(text);
}

static void show_event(TaskEvent event, const char *text, G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&progress.lock);
    if (event == TASK_STEP) {
        begin_step(text);
    } else if (event == TASK_OUTPUT) {
        g_free(progress.output);
        progress.output = g_strdup(text);
        show_step();
    } else {
        print_line(event == TASK_WARNING ? "warning: " : "", text);
    }
    g_mutex_unlock(&progress.lock);
}

/* timeout(1) and some terminals deliver one interrupt twice, so a second counts only later. */
static void cancel_on_signal(int number)
{
    static int64_t interrupted_at;
    int cause = errno;
    task_cancel(progress.task);
    if (number == SIGINT && !interrupted_at) {
        interrupted_at = g_get_monotonic_time();
    } else if (number == SIGINT && g_get_monotonic_time() - interrupted_at > IMPATIENCE_US) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    errno = cause;
}

Task *progress_begin(void)
{
    const struct sigaction cancel = {.sa_handler = cancel_on_signal, .sa_flags = SA_RESTART};
    progress.task = task_new(show_event, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &progress.previous[i]);
        bool under_nohup =
            ending_signals[i] == SIGHUP && progress.previous[i].sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(ending_signals[i], &cancel, NULL);
    }
    return progress.task;
}

void progress_end(Task *task)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaction(ending_signals[i], &progress.previous[i], NULL);
    g_clear_pointer(&progress.ticker, ticker_free);
    progress_clear();
    progress.task = NULL;
    g_clear_pointer(&progress.output, g_free);
    task_free(task);
}

void progress_status(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_mutex_lock(&progress.lock);
    progress.in_step = false;
    show_status(text);
    g_mutex_unlock(&progress.lock);
}

void progress_clear(void)
{
    g_mutex_lock(&progress.lock);
    progress.in_step = false;
    erase();
    g_mutex_unlock(&progress.lock);
}
