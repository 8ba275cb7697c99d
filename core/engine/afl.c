#include "core/engine/afl.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/project/doctor.h"
#include "core/project/logs.h"
#include "core/project/runs.h"
#include "plugins/wire/fuzzer.h"

#define LOG_LINES 40

/* From this release on afl-fuzz has a deterministic stage, which would not follow the draws. */
#define AFL_DETERMINISTIC_SINCE "4.20"

/* From this one on it has FrameShift, whose analysis would halve the speed. An earlier one takes
 * the variable that turns it off for a mistake, and waits for 2 s. */
#define AFL_FRAMESHIFT_SINCE "4.40"

struct Afl {
    Process *process;
    int plugin[2]; /* ours, then afl-fuzz's */
    int target[2];
    int operands[2];
    char *folder;
    char *log;
};

static const Project *project_of(const AflPlan *plan)
{
    return workspace_project(target_workspace(plan->point->target));
}

static bool write_file(const Afl *afl, const char *name, GBytes *content, GError **error)
{
    g_autofree char *path = g_build_filename(afl->folder, name, NULL);
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, data ? data : "", (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                 0600, &cause))
        return true;
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s; free some disk space", cause->message);
}

/* afl-fuzz gets only relative names, since it splits some at colons and bounds their length. */
static bool link_helper(const Afl *afl, const char *name, GError **error)
{
    g_autofree char *helper = install_lib_path(name);
    g_autofree char *link = g_build_filename(afl->folder, name, NULL);
    return symlink(helper, link) == 0 || error_set_errno(error, "cannot make %s", link);
}

static bool fill_folder(Afl *afl, const AflPlan *plan, GError **error)
{
    afl->folder = runs_make(project_of(plan), error);
    if (!afl->folder)
        return false;
    g_autofree char *inputs = g_build_filename(afl->folder, "in", NULL);
    if (!files_make_folder(inputs, error))
        return false;
    for (unsigned i = 0; i < plan->inputs->len; i++) {
        g_autofree char *file = g_strdup_printf("in/%u", i);
        if (!write_file(afl, file, plan->inputs->pdata[i], error))
            return false;
    }
    return write_file(afl, FUZZER_DICTIONARY, plan->options->dictionary, error) &&
           link_helper(afl, "vivo-afl.so", error) && link_helper(afl, "vivo-afl-target", error);
}

static void add_number(GStrvBuilder *builder, const char *flag, uint64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    g_strv_builder_add_many(builder, flag, text, NULL);
}

static void *ask_version(void *program)
{
    return doctor_afl_version(program);
}

static GStrv command_line(const char *program, const char *version, const AflPlan *plan)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    /* The runtime keeps the time itself; -t only stops AFL++ from deriving a limit. */
    g_strv_builder_add_many(argv, program, "-i", "in", "-o", "out", "-t", "1000", NULL);
    add_number(argv, "-G", plan->channel->memory->input_max);
    if (g_bytes_get_size(plan->options->dictionary))
        g_strv_builder_add_many(argv, "-x", FUZZER_DICTIONARY, NULL);
    /* Path frequencies cost a hash for each execution, and matter only to its own choice. */
    if (!plan->options->chooses_seeds)
        g_strv_builder_add_many(argv, "-p", "explore", NULL);
    if (plan->options->has_random_seed)
        add_number(argv, "-s", plan->options->random_seed);
    if (strverscmp(version, AFL_DETERMINISTIC_SINCE) >= 0)
        g_strv_builder_add(argv, "-z");
    g_strv_builder_add(argv, "--");
    add_number(argv, "./vivo-afl-target", plan->channel->memory->map_size);
    g_strv_builder_add(argv, version);
    return g_strv_builder_end(argv);
}

static bool spawn(Afl *afl, const AflPlan *plan, GError **error)
{
    g_autofree char *program = doctor_find_afl(error);
    if (!program)
        return false;
    static GOnce once = G_ONCE_INIT;
    const char *version = g_once(&once, ask_version, program);
    g_auto(GStrv) argv = command_line(program, version, plan);
    bool has_frameshift = strverscmp(version, AFL_FRAMESHIFT_SINCE) >= 0;
    g_autofree char *map_size = g_strdup_printf("AFL_MAP_SIZE=%u", plan->channel->memory->map_size);
    const char *const environment[] = {
        map_size,
        "AFL_CUSTOM_MUTATOR_LIBRARY=./vivo-afl.so",
        "AFL_DISABLE_TRIM=1", /* shorter mutants take the place of a seed */
        "AFL_FAST_CAL=1",
        "AFL_FORKSRV_INIT_TMOUT=60000",
        "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
        "AFL_NO_AFFINITY=1",
        "AFL_NO_CRASH_README=1",
        "AFL_NO_UI=1",
        "AFL_SKIP_BIN_CHECK=1",
        "AFL_SKIP_CPUFREQ=1",
        "TZ=UTC0", /* or it looks at /etc/localtime in every round */
        has_frameshift ? "AFL_FRAMESHIFT_DISABLE=1" : NULL,
        NULL,
    };
    const ProcessFd fds[] = {{afl->plugin[1], FUZZER_PLUGIN_SOCKET},
                             {afl->target[1], FUZZER_TARGET_SOCKET},
                             {afl->operands[1], FUZZER_OPERANDS_SOCKET},
                             {plan->channel->fd, FUZZER_CHANNEL}};
    ProcessSpec spec = {
        .argv = (const char *const *)argv,
        .cwd = afl->folder,
        .env = environment,
        .fds = fds,
        .fd_count = G_N_ELEMENTS(fds),
        .output_path = afl->log,
        .no_core_dumps = true,
        .temp_folder = afl->folder,
    };
    afl->process = process_start(&spec, NULL, error);
    return afl->process != NULL;
}

static bool open_sockets(Afl *afl, GError **error)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, afl->plugin) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, afl->target) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, afl->operands) != 0)
        return error_set_errno(error, "cannot connect to afl-fuzz");
    return true;
}

Afl *afl_start(const AflPlan *plan, GError **error)
{
    Afl *afl = g_new(Afl, 1);
    *afl = (Afl){.plugin = {-1, -1}, .target = {-1, -1}, .operands = {-1, -1}};
    afl->log =
        logs_path(project_of(plan), "afl-%s-%u", plan->point->name, plan->options->number + 1);
    bool ok = fill_folder(afl, plan, error) && open_sockets(afl, error) && spawn(afl, plan, error);
    files_close(&afl->plugin[1]);
    files_close(&afl->target[1]);
    files_close(&afl->operands[1]);
    if (ok)
        return afl;
    afl_free(afl);
    return NULL;
}

void afl_free(Afl *afl)
{
    if (!afl)
        return;
    process_free(afl->process);
    files_close(&afl->plugin[0]);
    files_close(&afl->target[0]);
    files_close(&afl->operands[0]);
    files_remove(afl->folder ? afl->folder : "", NULL);
    g_free(afl->folder);
    g_free(afl->log);
    g_free(afl);
}

int afl_plugin_socket(const Afl *afl)
{
    return afl->plugin[0];
}

int afl_target_socket(const Afl *afl)
{
    return afl->target[0];
}

int afl_take_operands_socket(Afl *afl)
{
    return g_steal_fd(&afl->operands[0]);
}

int afl_end_fd(const Afl *afl)
{
    return process_end_fd(afl->process);
}

char *afl_explain_end(Afl *afl)
{
    g_autofree char *tail = files_tail(afl->log, LOG_LINES);
    g_autoptr(GRegex) colours =
        g_regex_new("\\e[[(][0-9;?]*[A-Za-z]|[\\x0e\\x0f]", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(colours, tail, -1, 0, "", 0, NULL);
    if (strstr(plain, "fork server (OOM?)") || strstr(plain, "communicate with fork server"))
        return g_strdup("the frozen host died");
    const char *fatal = strstr(plain, "PROGRAM ABORT : ");
    if (!fatal)
        fatal = strstr(plain, "SYSTEM ERROR : ");
    if (fatal) {
        fatal = strchr(fatal, ':') + 2;
        return g_strdup_printf("afl-fuzz gave up: %.*s (see %s)", (int)strcspn(fatal, "\n"), fatal,
                               afl->log);
    }
    ProcessStatus status = {0};
    process_ended(afl->process, &status);
    g_autofree char *how = process_status_describe(&status);
    return g_strdup_printf("afl-fuzz %s (see %s)", how, afl->log);
}
