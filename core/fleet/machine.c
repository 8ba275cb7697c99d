#include "core/fleet/machine.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/fleet/links.h"
#include "core/fleet/merge.h"
#include "core/fleet/relay.h"
#include "core/project/logs.h"

#define DEFAULT_SSH "ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=10"
#define COMMAND_LIMIT_US ((int64_t)120 * G_USEC_PER_SEC)
#define CANCELLED_PATIENCE_US 1000000
#define FOLDER_MARK "vivo-folder "

struct Machine {
    const Project *project;
    char *login;
    GStrv arguments;
    int64_t interval_us;
    Task *outer;
    Task *stopping; /* cancelled to end the campaign there */
    Task *hurry;    /* and to give up on that */
    GThread *thread;
    atomic_bool done;
    int64_t stopped_at;

    char *here;  /* a folder for the snapshots */
    char *there; /* the project's copy; NULL until the sources are there */
    Process *campaign;
    Relay *relay;
    char *log;
    bool lost;
};

static const char *ssh_command(void)
{
    return g_getenv("PARALLEL_SSH") ? g_getenv("PARALLEL_SSH") : DEFAULT_SSH;
}

static bool check_login(const char *login, GError **error)
{
    static const char *const tools[] = {"parallel", "rsync"};
    if (!g_regex_match_simple("^([\\w.][\\w.-]*@)?\\w[\\w.-]*\\z", login, G_REGEX_RAW, 0))
        return error_set(
            error, VIVO_ERROR_USAGE,
            "--on: \"%s\" is not HOST or USER@HOST; put ports and options in ~/.ssh/config", login);
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autofree char *path = g_find_program_in_path(tools[i]);
        if (!path)
            return error_set(error, VIVO_ERROR_ENVIRONMENT, "--on needs %s; install the package %s",
                             tools[i], tools[i]);
    }
    return true;
}

GStrv machines_parse(const char *list, GError **error)
{
    g_auto(GStrv) logins = g_strsplit(list, ",", -1);
    for (char **login = logins; *login; login++) {
        if (!check_login(*login, error))
            return NULL;
        if (g_strv_contains((const char *const *)login + 1, *login)) {
            error_set(error, VIVO_ERROR_USAGE, "--on names %s twice", *login);
            return NULL;
        }
    }
    return g_steal_pointer(&logins);
}

static char *run(Machine *machine, const char *const *argv, int64_t limit_us, GError **error)
{
    ProcessStatus status;
    g_autofree char *output = NULL;
    if (!process_run(&(ProcessSpec){.argv = argv, .timeout_us = limit_us}, machine->hurry, &status,
                     &output, error))
        return NULL;
    if (process_status_ok(&status))
        return g_steal_pointer(&output);
    g_autofree char *how = process_status_describe(&status);
    g_autofree char *tail = text_last_lines(output, 3);
    error_set(error, VIVO_ERROR_ENVIRONMENT, "%s", *tail ? tail : how);
    return NULL;
}

/* The command is parallel's argument, not its template, so that no brace in it means anything. */
static GStrv remote_command(const Machine *machine, const char *command)
{
    g_autofree char *login = g_strconcat("1/", machine->login, NULL);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "parallel", "--plain", "--ungroup", "--ssh", ssh_command(),
                            "--sshlogin", login, "--null", "sh -c {}", ":::", command, NULL);
    return g_strv_builder_end(argv);
}

static char *vivo_there(const Machine *machine, const char *words)
{
    g_autofree char *folder = g_shell_quote(machine->there);
    return g_strdup_printf("cd %s && exec vivo %s", folder, words);
}

static bool run_vivo(Machine *machine, const char *words, GError **error)
{
    g_autofree char *command = vivo_there(machine, words);
    g_auto(GStrv) argv = remote_command(machine, command);
    g_autofree char *output = run(machine, (const char *const *)argv, COMMAND_LIMIT_US, error);
    return output != NULL;
}

typedef enum {
    COPY_FETCH,
    COPY_SEND,
    COPY_SEND_ON_TOP, /* what else is there stays */
} CopyKind;

/* A path that ends in a slash stands for the folder's content. */
static bool copy(Machine *machine, const char *local, const char *relative, CopyKind kind,
                 GError **error)
{
    g_autofree char *remote = g_strdup_printf("%s:%s/%s", machine->login, machine->there, relative);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "rsync", "--recursive", "--links", "--perms", "--times",
                            "--checksum", "--protect-args", "--exclude", PROJECT_STATE_NAME,
                            "--rsh", ssh_command(), NULL);
    if (kind != COPY_SEND_ON_TOP)
        g_strv_builder_add(words, "--delete");
    if (kind == COPY_FETCH)
        g_strv_builder_add_many(words, "--", remote, local, NULL);
    else
        g_strv_builder_add_many(words, "--", local, remote, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *output = run(machine, (const char *const *)argv, 0, error);
    return output != NULL;
}

static bool replace_links(Machine *machine, GError **error)
{
    g_autofree char *folder = g_build_filename(machine->here, "links", NULL);
    g_autofree char *content = g_strconcat(folder, "/", NULL);
    if (!links_write_replacements(project_root(machine->project), machine->there, folder,
                                  machine->outer, error))
        return false;
    g_auto(GStrv) names = files_list(folder, NULL);
    if (names && *names && !copy(machine, content, "", COPY_SEND_ON_TOP, error))
        return false;
    return files_remove(folder, error);
}

static bool send_sources(Machine *machine, GError **error)
{
    g_autofree char *origin =
        g_strjoin("\n", g_get_host_name(), project_root(machine->project), machine->login, NULL);
    g_autofree char *command = g_strdup_printf(
        "command -v vivo >/dev/null || { echo 'vivo is not on its PATH; install it there'; exit 1; "
        "}; "
        "folder=${XDG_CACHE_HOME:-$HOME/.cache}/vivo/%016" G_GINT64_MODIFIER "x; "
        "mkdir -p \"$folder/" PROJECT_STATE_NAME "/cache\" && echo \"" FOLDER_MARK "$folder\"",
        hash_text(origin));
    g_auto(GStrv) argv = remote_command(machine, command);
    g_autofree char *output = run(machine, (const char *const *)argv, COMMAND_LIMIT_US, error);
    if (!output)
        return false;
    /* rsync --delete must never be aimed at any other folder. */
    g_autofree char *name = g_strdup_printf("/vivo/%016" G_GINT64_MODIFIER "x", hash_text(origin));
    const char *mark = strstr(output, FOLDER_MARK "/");
    g_autofree char *folder = NULL;
    if (mark) {
        const char *path = mark + strlen(FOLDER_MARK);
        folder = g_strndup(path, strcspn(path, "\n"));
    }
    if (!folder || !g_str_has_suffix(folder, name))
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "it did not say where the project can go");
    machine->there = g_steal_pointer(&folder);
    g_autofree char *sources = g_strconcat(project_root(machine->project), "/", NULL);
    if (!copy(machine, sources, "", COPY_SEND, error) || !replace_links(machine, error))
        g_clear_pointer(&machine->there, g_free);
    return machine->there != NULL;
}

static bool exchange(Machine *machine, GError **error)
{
    g_autofree char *outgoing = g_strconcat(machine->here, "/outgoing/", NULL);
    g_autofree char *incoming = g_strconcat(machine->here, "/incoming/", NULL);
    g_autoptr(Store) store = store_open(project_state_folder(machine->project), error);
    MergeGain gain = {0};
    if (!store || !store_snapshot(store, outgoing, error) ||
        !copy(machine, project_config_path(machine->project), CONFIG_FILE_NAME, COPY_SEND, error) ||
        !copy(machine, outgoing, PROJECT_STATE_NAME "/cache/incoming/", COPY_SEND, error) ||
        !run_vivo(machine,
                  "merge " PROJECT_STATE_NAME "/cache/incoming --snapshot " PROJECT_STATE_NAME
                  "/cache/outgoing",
                  error) ||
        !copy(machine, incoming, PROJECT_STATE_NAME "/cache/outgoing/", COPY_FETCH, error) ||
        !merge_from(store, incoming, &gain, machine->hurry, error))
        return false;
    if (gain.seeds || gain.findings)
        task_report(machine->outer, TASK_NOTE, "from %s: %u new seed%s, %u new finding%s",
                    machine->login, gain.seeds, text_plural(gain.seeds), gain.findings,
                    text_plural(gain.findings));
    return true;
}

static bool keep_fuzzing(Machine *machine, GError **error)
{
    ProcessStatus status;
    if (machine->campaign && !process_ended(machine->campaign, &status))
        return true;
    if (machine->campaign) {
        g_clear_pointer(&machine->campaign, process_free);
        g_autofree char *tail = files_tail(machine->log, 3);
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "its campaign has ended (see %s): %s",
                         machine->log, g_strchomp(tail));
    }
    g_autoptr(GString) words = g_string_new("fuzz");
    for (char **argument = machine->arguments; *argument; argument++) {
        g_autofree char *quoted = g_shell_quote(*argument);
        g_string_append_printf(words, " %s", quoted);
    }
    g_autofree char *command = vivo_there(machine, words->str);
    g_auto(GStrv) argv = remote_command(machine, command);
    /* One may still be running there, from before a connection was lost. */
    if (run_vivo(machine, "stop", error))
        machine->campaign = process_start(
            &(ProcessSpec){.argv = (const char *const *)argv, .output_path = machine->log}, NULL,
            error);
    if (machine->campaign)
        task_report(machine->outer, TASK_NOTE, "fuzzing on %s too", machine->login);
    return machine->campaign != NULL;
}

/* By ssh itself, since parallel passes no input on. */
static bool connect_relay(Machine *machine, GError **error)
{
    g_autofree char *command = vivo_there(machine, "relay");
    g_autofree char *quoted = g_shell_quote(command);
    g_autofree char *script = g_strconcat("exec ", ssh_command(), " \"$@\"", NULL);
    const char *const argv[] = {"sh", "-c", script, "sh", machine->login, "sh", "-c", quoted, NULL};
    return relay_connect(machine->relay, argv, error);
}

static void note_outcome(Machine *machine, const GError *failure)
{
    if (failure && !machine->lost && failure->code != VIVO_ERROR_CANCELLED)
        task_report(machine->outer, TASK_WARNING, "going on without %s for now: %s", machine->login,
                    failure->message);
    machine->lost = failure != NULL;
    /* After a merge that failed, a campaign may still be running there, and must obey. */
    if (failure && !machine->campaign)
        relay_note_loss(machine->relay);
}

static void *tend(void *data)
{
    Machine *machine = data;
    do {
        g_autoptr(GError) failure = NULL;
        if ((machine->there || send_sources(machine, &failure)) && exchange(machine, &failure) &&
            keep_fuzzing(machine, &failure))
            connect_relay(machine, &failure);
        note_outcome(machine, failure);
        poll(&(struct pollfd){task_cancel_fd(machine->stopping), POLLIN, 0}, 1,
             (int)MIN(machine->interval_us / 1000, G_MAXINT));
    } while (!task_cancelled(machine->stopping, NULL));
    g_autoptr(GError) failure = NULL;
    if (machine->campaign && run_vivo(machine, "stop", &failure))
        exchange(machine, &failure);
    note_outcome(machine, failure);
    g_clear_pointer(&machine->campaign, process_free);
    machine->done = true;
    return NULL;
}

Machine *machine_start(const Project *project, const char *login, const char *const *arguments,
                       int64_t interval_us, Task *task)
{
    g_autofree char *here = g_strconcat("cache/machines/", login, NULL);
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){
        .project = project,
        .login = g_strdup(login),
        .arguments = g_strdupv((char **)arguments),
        .interval_us = interval_us,
        .outer = task,
        .stopping = task_new(NULL, NULL),
        .hurry = task_new(NULL, NULL),
        .here = project_state_path(project, here),
        .log = logs_path(project, "machine-%s", login),
        .relay = relay_new(project, login),
    };
    machine->thread = g_thread_new("machine", tend, machine);
    return machine;
}

void machine_stop(Machine *machine)
{
    task_cancel(machine->stopping);
    machine->stopped_at = g_get_monotonic_time();
}

void machine_free(Machine *machine)
{
    while (!machine->done) {
        if (task_cancelled(machine->outer, NULL) &&
            g_get_monotonic_time() > machine->stopped_at + CANCELLED_PATIENCE_US)
            task_cancel(machine->hurry);
        g_usleep(10000);
    }
    g_thread_join(machine->thread);
    relay_free(machine->relay);
    task_free(machine->stopping);
    task_free(machine->hurry);
    g_strfreev(machine->arguments);
    g_free(machine->login);
    g_free(machine->here);
    g_free(machine->there);
    g_free(machine->log);
    g_free(machine);
}
