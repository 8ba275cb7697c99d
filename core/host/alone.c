#include "core/host/alone.h"

#include <string.h>
#include <unistd.h>

#include "core/host/launch.h"

#define FIRST_SIGNAL_STATUS 128

static bool await_end(Launch *launch, LaunchEvent *event)
{
    for (int connection; launch_wait(launch, -1, event, &connection, NULL); close(connection)) {
        if (*event != LAUNCH_CONNECTED)
            return true;
    }
    return false;
}

/* A script may go on after one of its commands has crashed. */
static bool shows_crash(const Launch *launch)
{
    g_autofree char *output = request_folder_output(launch_request_folder(launch));
    return strstr(output, "Sanitizer:") || strstr(output, "runtime error:");
}

bool host_fails_alone(const Point *point, const HostCall *call, Task *task)
{
    const Host *host = survey_find_host(target_survey(point->target), call->host);
    if (!host)
        return true;
    RequestPlan plan = {.mode = REQUEST_RECORD, .point = point};
    g_autoptr(Launch) launch = launch_new(target_workspace(point->target), host, &plan,
                                          target_host_limit(point->target, host), task, NULL);
    LaunchEvent event;
    if (!launch || !await_end(launch, &event) || shows_crash(launch))
        return true;
    if (event == LAUNCH_ENDED && launch_status(launch)->exit_code >= FIRST_SIGNAL_STATUS)
        return true;
    return request_folder_request(launch_request_folder(launch))->open_calls > 0;
}
