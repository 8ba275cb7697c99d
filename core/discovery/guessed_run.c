#include "core/discovery/guessed_run.h"

#include <string.h>
#include <unistd.h>

#include "core/base/load.h"
#include "core/host/launch.h"
#include "core/host/log.h"
#include "core/program/blocks.h"

#define RUN_LIMIT_US ((int64_t)4 * G_USEC_PER_SEC)

static GArray *blocks_of_library(const Program *program, const GArray *blocks)
{
    GArray *library = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        if (program_function(program, program_block(program, block)->function)->is_library)
            g_array_append_val(library, block);
    }
    return library;
}

unsigned blocks_count_new(const GArray *blocks, const GArray *known)
{
    g_autoptr(GArray) rest = blocks_without(blocks, known);
    return rest->len;
}

void blocks_add(GArray **known, const GArray *blocks)
{
    g_autoptr(GArray) before = *known;
    *known = blocks_union(before, blocks);
}

static bool await_end(Launch *launch)
{
    LaunchEvent event;
    for (int connection; launch_wait(launch, -1, &event, &connection, NULL); close(connection)) {
        if (event != LAUNCH_CONNECTED)
            return event == LAUNCH_ENDED;
    }
    return false;
}

static bool has_opened_argument(GBytes *log)
{
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        const LogInput *input =
            record.kind == LOG_INPUT ? log_take(&record.body, sizeof *input) : NULL;
        if (input && input->named && input->path_size > 0)
            return true;
    }
    return false;
}

GuessedRun *guessed_run_new(const RunSetting *setting, const char *command)
{
    GuessedRun *run = g_new0(GuessedRun, 1);
    run->command = g_strdup(command);
    g_autoptr(Host) host = host_new("guess", command, NULL, 0);
    host->guessed = true;
    RequestPlan plan = {.mode = REQUEST_SURVEY};
    g_autoptr(Launch) launch = launch_new(setting->workspace, host, &plan,
                                          time_limit_under_load(RUN_LIMIT_US), setting->task, NULL);
    run->overdue = !launch || !await_end(launch);
    if (run->overdue) {
        run->blocks = g_array_new(false, false, sizeof(uint32_t));
        run->output = g_strdup("");
    } else {
        g_autoptr(GBytes) log = request_folder_log(launch_request_folder(launch));
        const ProcessStatus *status = launch_status(launch);
        run->blocks = log_blocks(setting->program, log);
        run->output = request_folder_output(launch_request_folder(launch));
        run->opened_argument = has_opened_argument(log);
        run->succeeded = process_status_ok(status);
        run->crashed = status->signal || strstr(run->output, "Sanitizer: ");
    }
    run->library_blocks = blocks_of_library(setting->program, run->blocks);
    return run;
}

void guessed_run_free(GuessedRun *run)
{
    if (!run)
        return;
    g_free(run->command);
    g_array_unref(run->blocks);
    g_array_unref(run->library_blocks);
    g_free(run->output);
    g_free(run);
}
