#include "core/discovery/loose_objects.h"

#include "core/base/process.h"
#include "core/program/system_libraries.h"
#include "core/project/guess/guess.h"

bool loose_objects_link(const Workspace *workspace, const Program *program, Task *task)
{
    g_auto(GStrv) env = workspace_environment(workspace);
    g_auto(GStrv) installed = system_libraries_find(program);
    g_autofree char *flags = g_strjoinv(" ", installed);
    g_autofree char *command =
        g_strconcat("echo 'int main(void) { return 0; }' | $CC -x c - -x none " GUESS_BUILD_FOLDER
                    "/*.o -o /dev/null ",
                    flags, NULL);
    ProcessSpec spec = {
        .shell = command,
        .cwd = workspace_tree(workspace),
        .env = (const char **)env,
        /* So that the link is not recorded as one of the build's. */
        .extra_env = (const char *[]){"VIVO_PLAIN=1", NULL},
    };
    ProcessStatus status;
    return process_run(&spec, task, &status, NULL, NULL) && process_status_ok(&status);
}
