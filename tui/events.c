#include "tui/events.h"

#include "tui/terminal.h"
#include "views/app/app.h"

#include <glib-unix.h>
#include <unistd.h>

typedef struct {
    Workbench *workbench;
    bool dirty;
    bool interrupted;
} EventLoop;

static void redraw(void *data)
{
    ((EventLoop *)data)->dirty = true;
}

static void release(void *data G_GNUC_UNUSED)
{
    terminal_release();
}

static void reclaim(void *data)
{
    terminal_reclaim();
    redraw(data);
}

/* The whole process group stops, as it would if the terminal had sent the signal. */
static void suspend(void *data)
{
    struct sigaction of_curses;
    release(data);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &of_curses);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &of_curses, NULL);
    reclaim(data);
}

static void dispatch(EventLoop *loop, const Event *event)
{
    if (event->kind == EVENT_KEY)
        workbench_key(loop->workbench, event->key);
    else if (event->kind == EVENT_CLICK)
        workbench_click(loop->workbench, event->x, event->y);
    else if (event->kind == EVENT_WHEEL)
        workbench_wheel(loop->workbench, event->x, event->y);
    redraw(loop);
}

static gboolean on_input(int fd G_GNUC_UNUSED, GIOCondition condition, void *data)
{
    EventLoop *loop = data;
    Event event;
    loop->interrupted |= (condition & (G_IO_HUP | G_IO_ERR)) != 0;
    while (!loop->interrupted && !workbench_finished(loop->workbench) && terminal_read(&event))
        dispatch(loop, &event);
    return G_SOURCE_CONTINUE;
}

static gboolean on_cancel(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    ((EventLoop *)data)->interrupted = true;
    return G_SOURCE_CONTINUE;
}

static gboolean on_resize(void *data)
{
    redraw(data);
    return G_SOURCE_CONTINUE;
}

static void iterate(EventLoop *loop)
{
    while (!loop->interrupted && !workbench_finished(loop->workbench)) {
        if (loop->dirty) {
            g_autoptr(Grid) grid = terminal_new_grid();
            workbench_draw(loop->workbench, grid);
            terminal_show(grid);
            loop->dirty = false;
        }
        g_main_context_iteration(NULL, true);
    }
}

bool events_run(bool fuzz, const char *const *commands, const char *const *campaign_arguments,
                Task *task, GError **error)
{
    if (!terminal_open(error))
        return false;
    EventLoop loop = {.dirty = true};
    const Console console = {redraw,
                             release,
                             reclaim,
                             suspend,
                             &loop,
                             commands,
                             .campaign_arguments = campaign_arguments};
    g_autoptr(Workbench) workbench = loop.workbench = app_open(NULL, fuzz, &console, error);
    if (workbench) {
        const unsigned sources[] = {
            g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_input, &loop),
            g_unix_fd_add(task_cancel_fd(task), G_IO_IN, on_cancel, &loop),
            g_unix_signal_add(SIGWINCH, on_resize, &loop),
        };
        iterate(&loop);
        for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
            g_source_remove(sources[i]);
    }
    /* The shell gets its terminal back before the jobs have wound down. */
    terminal_close();
    if (workbench && loop.interrupted)
        app_abandon(workbench);
    return workbench != NULL;
}
