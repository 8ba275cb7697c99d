#include "core/base/output_reader.h"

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

struct OutputReader {
    int source;
    int copy;
    int finish;
    Task *task;
    GString *line;
    char previous; /* the last byte */
    GThread *thread;
    GString *captured;
};

static void report_line(OutputReader *reader)
{
    if (reader->line->len > 0)
        task_report(reader->task, TASK_OUTPUT, "%s", reader->line->str);
    g_string_truncate(reader->line, 0);
}

static void deliver(OutputReader *reader, char *data, size_t size)
{
    if (reader->copy >= 0 && !files_write_all(reader->copy, data, size))
        files_close(&reader->copy);
    for (size_t i = 0; i < size; i++) {
        if (!data[i])
            data[i] = ' ';
        if (data[i] == '\n' && reader->previous == '\n')
            task_report(reader->task, TASK_OUTPUT, "%s", "");
        else if (data[i] == '\n' || data[i] == '\r')
            report_line(reader);
        else if (reader->task && reader->line->len < LONGEST_LINE)
            g_string_append_c(reader->line, data[i]);
        reader->previous = data[i];
    }
    if (!reader->captured)
        return;
    if (reader->captured->len + size > MOST_CAPTURED)
        g_string_erase(reader->captured, 0, MOST_CAPTURED / 4);
    g_string_append_len(reader->captured, data, (gssize)size);
}

static void *output_reader_run(void *data)
{
    OutputReader *reader = data;
    g_autofree char *chunk = g_malloc(LARGEST_PIPE);
    struct pollfd watched[] = {{reader->source, POLLIN, 0}, {reader->finish, POLLIN, 0}};
    while (!watched[1].revents) {
        poll(watched, 2, -1);
        ssize_t size = read(reader->source, chunk, LARGEST_PIPE);
        if (size > 0)
            deliver(reader, chunk, size);
        else if (size == 0 || errno != EAGAIN)
            break;
    }
    report_line(reader);
    return NULL;
}

OutputReader *output_reader_new(int source, int copy, Task *task, bool capture)
{
    OutputReader *reader = g_new0(OutputReader, 1);
    fcntl(source, F_SETFL, O_NONBLOCK);
    reader->source = source;
    reader->copy = copy;
    reader->finish = eventfd(0, EFD_CLOEXEC);
    reader->task = task;
    reader->line = g_string_new(NULL);
    reader->captured = capture ? g_string_new(NULL) : NULL;
    reader->thread = g_thread_new("output", output_reader_run, reader);
    return reader;
}

void output_reader_finish(OutputReader *reader)
{
    if (!reader || !reader->thread)
        return;
    eventfd_write(reader->finish, 1);
    g_thread_join(g_steal_pointer(&reader->thread));
}

char *output_reader_captured(OutputReader *reader)
{
    if (!reader || !reader->captured)
        return g_strdup("");
    output_reader_finish(reader);
    return g_strdup(reader->captured->str);
}

void output_reader_free(OutputReader *reader)
{
    if (!reader)
        return;
    output_reader_finish(reader);
    files_close(&reader->source);
    files_close(&reader->copy);
    files_close(&reader->finish);
    g_string_free(reader->line, true);
    if (reader->captured)
        g_string_free(reader->captured, true);
    g_free(reader);
}
