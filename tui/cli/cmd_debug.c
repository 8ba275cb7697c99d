#include "core/actions/findings.h"
#include "tui/cli/cli.h"
#include "tui/cli/progress.h"

static bool run_debug(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(DebugSession) session = action_debug(context, call->argv[0], error);
    if (!session)
        return false;
    const char *const *arguments = (const char *const *)call->argv + 1;
    progress_clear();
    return debug_session_run(session, arguments, call->task, error);
}

const Command command_debug = {
    .name = "debug",
    .usage = "ID [-- GDB-OPTION...]",
    .summary = "open a finding's shadow execution in gdb",
    .details = "gdb stops in the point's function, with the finding's arguments in place.\n"
               "`continue` runs on to the crash.",
    .min_args = 1,
    .max_args = COMMAND_ANY_ARGS,
    .run = run_debug,
};
