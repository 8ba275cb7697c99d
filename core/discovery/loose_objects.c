#include "core/discovery/loose_objects.h"

#include "core/base/process.h"
#include "core/project/guess/guess.h"

bool loose_objects_link(const Workspace *workspace, Task *task)
{
    g_auto(GStrv) env = workspace_environment(workspace);
    ProcessSpec spec = {
        .shell = "echo 'int main(void) { return 0; }' | "
                 "$CC -x c - -x none " GUESS_BUILD_FOLDER "/*.o -lm -lpthread -o /dev/null",
        .cwd = workspace_tree(workspace),
        .env = (const char **)env,
        /* So that the link is not recorded as one of the build's. */
        .extra_env = (const char *[]){"VIVO_PLAIN=1", NULL},
    };
    ProcessStatus status;
    return process_run(&spec, task, &status, NULL, NULL) && process_status_ok(&status);
}
