#include "core/campaign/activity.h"

#include "core/base/files.h"
#include "core/base/ticker.h"

#define ACTIVITY_FILE "campaign.activity"
#define WRITE_EVERY_US 200000

struct ActivityWriter {
    Task *task;
    char *path;
    char *written; /* or NULL */
    Ticker *ticker;
};

static void write_if_changed(void *data)
{
    ActivityWriter *writer = data;
    g_autofree char *text = task_describe(writer->task);
    if (g_strcmp0(text, writer->written) == 0)
        return;
    if (text)
        files_write(writer->path, text, -1, NULL);
    else
        files_remove(writer->path, NULL);
    g_free(writer->written);
    writer->written = g_steal_pointer(&text);
}

ActivityWriter *activity_writer_new(const Project *project, Task *task)
{
    ActivityWriter *writer = g_new(ActivityWriter, 1);
    *writer = (ActivityWriter){.task = task, .path = project_state_path(project, ACTIVITY_FILE)};
    /* A campaign that was killed has left its own. */
    files_remove(writer->path, NULL);
    writer->ticker = ticker_new(WRITE_EVERY_US, write_if_changed, writer);
    return writer;
}

void activity_writer_free(ActivityWriter *writer)
{
    if (!writer)
        return;
    ticker_free(writer->ticker);
    files_remove(writer->path, NULL);
    g_free(writer->written);
    g_free(writer->path);
    g_free(writer);
}

char *activity_read(const Project *project)
{
    g_autofree char *path = project_state_path(project, ACTIVITY_FILE);
    return files_read(path, NULL, NULL);
}
