#include "core/base/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/files.h"

enum {
    LONGEST_LINE = 4096,
    MOST_CAPTURED = 16 << 20,
    LARGEST_PIPE = 1 << 20
};

struct Pump {
    int source;
    int copy;
    int finish;
    Task *task;
    GString *line;
    char previous; /* the last byte */
    GThread *thread;
    GMutex lock; /* of `captured` */
    GString *captured;
};

static void report_line(Pump *pump)
{
    if (pump->line->len > 0)
        task_report(pump->task, TASK_OUTPUT, "%s", pump->line->str);
    g_string_truncate(pump->line, 0);
}

static void deliver(Pump *pump, char *data, size_t size)
{
    if (pump->copy >= 0 && !files_write_all(pump->copy, data, size))
        files_close(&pump->copy);
    for (size_t i = 0; i < size; i++) {
        if (!data[i])
            data[i] = ' ';
        if (data[i] == '\n' && pump->previous == '\n')
            task_report(pump->task, TASK_OUTPUT, "%s", "");
        else if (data[i] == '\n' || data[i] == '\r')
            report_line(pump);
        else if (pump->task && pump->line->len < LONGEST_LINE)
            g_string_append_c(pump->line, data[i]);
        pump->previous = data[i];
    }
    if (!pump->captured)
        return;
    g_mutex_lock(&pump->lock);
    if (pump->captured->len + size > MOST_CAPTURED)
        g_string_erase(pump->captured, 0, MOST_CAPTURED / 4);
    g_string_append_len(pump->captured, data, (gssize)size);
    g_mutex_unlock(&pump->lock);
}

static void *pump_run(void *data)
{
    Pump *pump = data;
    g_autofree char *chunk = g_malloc(LARGEST_PIPE);
    struct pollfd watched[] = {{pump->source, POLLIN, 0}, {pump->finish, POLLIN, 0}};
    while (!watched[1].revents) {
        poll(watched, 2, -1);
        ssize_t size = read(pump->source, chunk, LARGEST_PIPE);
        if (size > 0)
            deliver(pump, chunk, size);
        else if (size == 0 || errno != EAGAIN)
            break;
    }
    report_line(pump);
    return NULL;
}

Pump *pump_new(int source, int copy, Task *task, bool capture)
{
    Pump *pump = g_new0(Pump, 1);
    fcntl(source, F_SETFL, O_NONBLOCK);
    pump->source = source;
    pump->copy = copy;
    pump->finish = eventfd(0, EFD_CLOEXEC);
    pump->task = task;
    pump->line = g_string_new(NULL);
    pump->captured = capture ? g_string_new(NULL) : NULL;
    g_mutex_init(&pump->lock);
    pump->thread = g_thread_new("pump", pump_run, pump);
    return pump;
}

void pump_finish(Pump *pump)
{
    if (!pump || !pump->thread)
        return;
    eventfd_write(pump->finish, 1);
    g_thread_join(g_steal_pointer(&pump->thread));
}

char *pump_captured(Pump *pump)
{
    if (!pump || !pump->captured)
        return g_strdup("");
    g_mutex_lock(&pump->lock);
    char *text = g_strdup(pump->captured->str);
    g_mutex_unlock(&pump->lock);
    return text;
}

void pump_free(Pump *pump)
{
    if (!pump)
        return;
    pump_finish(pump);
    files_close(&pump->source);
    files_close(&pump->copy);
    files_close(&pump->finish);
    g_string_free(pump->line, true);
    if (pump->captured)
        g_string_free(pump->captured, true);
    g_mutex_clear(&pump->lock);
    g_free(pump);
}
