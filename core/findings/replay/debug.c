#include "core/findings/replay/debug.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/findings/replay/replay_setup.h"

typedef struct {
    const ReplaySetup *setup;
    const char *const *arguments;
} Session;

/* The host waits inside vivo's hook. Leaving the hook's frames, and stepping over the code that
 * copies the arguments back, ends on the function's first statement. */
static bool run_gdb(int pid, void *data, GError **error)
{
    const Session *session = data;
    g_autofree char *process = g_strdup_printf("%d", pid);
    g_autofree char *frame = g_strdup_printf("frame function %s", session->setup->function->name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "gdb", "-q", "-d", target_tree(session->setup->point->target),
                            "-iex", "set print entry-values no", "-iex",
                            "handle SIGSYS nostop noprint pass", "-p", process, NULL);
    const char *const commands[] = {"continue", frame, "down-silently", "finish", "next"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *quiet = g_strdup_printf("pipe -d ### %s ### cat >/dev/null", commands[i]);
        g_strv_builder_add_many(builder, "-ex", quiet, NULL);
    }
    g_strv_builder_add_many(builder, "-ex", "frame", "-ex",
                            "echo The arguments are in place; `continue` runs on to the crash.\\n",
                            NULL);
    if (session->arguments)
        g_strv_builder_addv(builder, (const char **)session->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ProcessStatus status;
    return process_run_interactive(&(ProcessSpec){.argv = (const char *const *)argv}, &status,
                                   error);
}

bool debug_finding(const Finding *finding, Target *target, const Config *config,
                   const char *const *gdb_arguments, Task *task, GError **error)
{
    g_autofree char *gdb = g_find_program_in_path("gdb");
    if (!gdb)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "gdb is not on the PATH; install it (Debian: apt install gdb)");
    const FindingInput *input = finding_best_input(finding);
    g_autoptr(ReplaySetup) setup = replay_setup_new(input, NULL, target, config, NULL, task, error);
    /* A replay leaves the setup at the call that crashes, should the recorded one be gone. */
    g_autoptr(Replay) replay =
        setup && !setup->exact ? replay_setup_replay(setup, input, NULL, NULL) : NULL;
    if (!setup || task_cancelled(task, error))
        return false;
    g_autoptr(ArgValues) values = replay_setup_adapt(setup, finding_input_values(input));
    Session session = {setup, gdb_arguments};
    return shadow_debug(setup->point, setup->call, values, replay_heap_of(input->report), run_gdb,
                        &session, task, error);
}
