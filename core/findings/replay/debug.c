#include "core/findings/replay/debug.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/findings/replay/replay_setup.h"

typedef struct {
    const ReplaySetup *setup;
    const char *const *arguments;
} Session;

static void add_quiet_command(GStrvBuilder *builder, const char *command)
{
    g_autofree char *quiet = g_strdup_printf("pipe -d ### %s ### cat >/dev/null", command);
    g_strv_builder_add_many(builder, "-ex", quiet, NULL);
}

/* The innermost function of the program while the host waits. */
static const Function *first_frame(const ReplaySetup *setup)
{
    if (!setup->call->input)
        return setup->function;
    g_autoptr(GPtrArray) frames = host_stack_frames(setup->call->stack);
    if (frames->len == 0)
        return setup->function;
    const Frame *frame = frames->pdata[0];
    const Function *reader =
        program_find_in(replay_setup_program(setup), frame->qualified_name, frame->file);
    return reader ? reader : setup->function;
}

/* The host waits inside vivo's hook. Leaving the hook's frames, and stepping over the code that
 * copies the arguments back, ends on the function's first statement. An input and a stream have no
 * such place, so there the frame of the program is only selected. */
static void add_commands(GStrvBuilder *builder, const ReplaySetup *setup)
{
    g_autofree char *frame = g_strdup_printf("frame function %s", first_frame(setup)->symbol);
    add_quiet_command(builder, "continue");
    add_quiet_command(builder, frame);
    const char *state = "The arguments are in place";
    if (setup->call->input) {
        state = "The input is in place, and has not been read";
    } else if (arg_spec_is_stream(setup->point->spec)) {
        state = "The stream is about to begin, and these are still the host's arguments";
    } else {
        add_quiet_command(builder, "down-silently");
        add_quiet_command(builder, "finish");
        add_quiet_command(builder, "next");
    }
    g_autofree char *greeting =
        g_strdup_printf("echo %s; `continue` runs on to the crash.\\n", state);
    g_strv_builder_add_many(builder, "-ex", "frame", "-ex", greeting, NULL);
}

static bool run_gdb(int pid, void *data, GError **error)
{
    const Session *session = data;
    g_autofree char *process = g_strdup_printf("%d", pid);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "gdb", "-q", "-d", target_tree(session->setup->point->target),
                            "-iex", "set print entry-values no", "-iex",
                            "handle SIGSYS nostop noprint pass", "-p", process, NULL);
    add_commands(builder, session->setup);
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
