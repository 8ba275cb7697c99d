/* One run of a host under a request, with its stimulus if it has one. It starts from the files as
 * they were at the survey, in a private tree, so any number may run at once. */
#pragma once

#include "core/host/request.h"

/* Within the tree: where hosts keep temporary files, so that those are private too. */
#define LAUNCH_TEMP_FOLDER ".vivo-tmp"

typedef struct Launch Launch;

typedef enum {
    LAUNCH_CONNECTED, /* a process has connected to the request's socket */
    LAUNCH_ENDED,
    LAUNCH_QUIET,   /* the time given has passed */
    LAUNCH_OVERDUE, /* a server's time is up, or another host's limit */
} LaunchEvent;

/* `limit_us` is for a host that ends by itself. The one plan that has `announce`, the test
 * suite's, runs in the workspace's own tree, as it builds programs that must stay. */
Launch *launch_new(const Workspace *workspace, const Host *host, const RequestPlan *plan,
                   int64_t limit_us, Task *task, GError **error);
void launch_free(Launch *launch);

/* Waits for the next event, at most `wait_us` unless that is negative. False if cancelled. With
 * LAUNCH_CONNECTED the caller gets `connection` to close. */
bool launch_wait(Launch *launch, int64_t wait_us, LaunchEvent *event, int *connection,
                 GError **error);

/* Ends the host, letting it write its counters first. */
void launch_stop(Launch *launch);

/* Starts the call's host, and returns when it has reached the call. The error says why it has
 * not. `plan->match_values` is decided here. */
Launch *launch_to_call(const RequestPlan *plan, Task *task, GError **error);

/* After launch_to_call: the connection to the process at the call, and what is known of it. */
int launch_connection(const Launch *launch);
pid_t launch_pid(const Launch *launch);
bool launch_threaded(const Launch *launch);

/* Ends all of the host but the process at the call. */
void launch_prune(Launch *launch);

const RequestFolder *launch_request_folder(const Launch *launch);

/* Where the host sees the tree. */
const char *launch_root(const Launch *launch);

/* After LAUNCH_ENDED. */
const ProcessStatus *launch_status(const Launch *launch);

/* How it ended and the last of its output, to finish a sentence that begins with its name. */
char *launch_describe_end(const Launch *launch, LaunchEvent event);

/* The pid of the process at the other end of a connection. */
pid_t launch_peer(int connection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)
