#include "tui/cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_US = 50000,
    IMPATIENCE_US = 300000
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    GMutex lock;
    Task *task;
    char *step;
    bool drawn;
    int64_t drawn_at;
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
    progress.drawn_at = g_get_monotonic_time();
}

static void print_line(const char *prefix, const char *text)
{
    g_autofree char *safe = text_escape_lines(text);
    erase();
    fprintf(stderr, "%s%s\n", prefix, safe);
}

static void show_status(const char *text)
{
    if (progress_is_live())
        draw(text);
    else
        print_line("", text);
}

static void show_output(const char *text)
{
    if (g_get_monotonic_time() - progress.drawn_at < REDRAW_US || !progress_is_live())
        return;
    g_autofree char *line = g_strconcat(progress.step ? progress.step : "", ": ", text, NULL);
    draw(g_strdelimit(line, "\t", ' '));
}

static void show_event(TaskEvent event, const char *text, G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&progress.lock);
    if (event == TASK_STEP) {
        g_free(progress.step);
        progress.step = g_strdup(text);
        show_status(text);
    } else if (event == TASK_OUTPUT) {
        show_output(text);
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
    progress_clear();
    progress.task = NULL;
    g_clear_pointer(&progress.step, g_free);
    task_free(task);
}

void progress_status(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_mutex_lock(&progress.lock);
    show_status(text);
    g_mutex_unlock(&progress.lock);
}

void progress_clear(void)
{
    g_mutex_lock(&progress.lock);
    erase();
    g_mutex_unlock(&progress.lock);
}
