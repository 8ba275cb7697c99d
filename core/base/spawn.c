#include "core/base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/install.h"
#include "plugins/wire/keeper.h"

static void add_text(GString *request, KeeperTag tag, const char *text)
{
    if (!text)
        return;
    g_string_append_c(request, (char)tag);
    g_string_append_len(request, text, (gssize)strlen(text) + 1);
}

static void add_flag(GString *request, KeeperTag tag, bool set)
{
    add_text(request, tag, set ? "" : NULL);
}

static void add_number(GString *request, KeeperTag tag, uint64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, number);
    add_text(request, tag, text);
}

static void add_path(GString *request, KeeperTag tag, const char *path)
{
    g_autofree char *absolute = NULL;
    if (path && !g_path_is_absolute(path))
        absolute = g_canonicalize_filename(path, NULL);
    else
        absolute = g_strdup(path);
    add_text(request, tag, absolute);
}

static void add_command(GString *request, const ProcessSpec *spec)
{
    const char *const shell[] = {"/bin/sh", "-c", spec->shell, NULL};
    const char *const *argv = spec->argv ? spec->argv : shell;
    add_text(request, KEEPER_PROGRAM, spec->program ? spec->program : argv[0]);
    for (; *argv; argv++)
        add_text(request, KEEPER_ARGUMENT, *argv);
}

static void add_environment(GString *request, const ProcessSpec *spec)
{
    g_auto(GStrv) env = NULL;
    if (spec->env)
        env = g_strdupv((char **)spec->env);
    else
        env = g_get_environ();
    for (const char *const *extra = spec->extra_env; extra && *extra; extra++) {
        const char *equals = strchrnul(*extra, '=');
        g_autofree char *name = g_strndup(*extra, equals - *extra);
        if (*equals)
            env = g_environ_setenv(env, name, equals + 1, true);
        else
            env = g_environ_unsetenv(env, name);
    }
    for (char **variable = env; variable && *variable; variable++)
        add_text(request, KEEPER_VARIABLE, *variable);
}

static void add_tree(GString *request, const ProcessSpec *spec)
{
    static const KeeperTag tags[] = {
        [TREE_PUT_FILE] = KEEPER_PUT_FILE,
        [TREE_MAKE_FOLDER] = KEEPER_MAKE_FOLDER,
        [TREE_MAKE_LINK] = KEEPER_MAKE_LINK,
        [TREE_REMOVE] = KEEPER_REMOVE,
    };
    add_path(request, KEEPER_TREE, spec->private_tree);
    add_flag(request, KEEPER_FORCE_COPY, g_strcmp0(g_getenv("VIVO_PRIVATE_TREE"), "copy") == 0);
    for (size_t i = 0; i < spec->change_count; i++) {
        const TreeChange *change = &spec->changes[i];
        add_text(request, tags[change->kind], change->path);
        add_text(request, KEEPER_CHANGE_SOURCE, change->source);
        add_number(request, KEEPER_CHANGE_MODE, change->mode);
    }
}

static int write_request(const ProcessSpec *spec, bool interactive, const GArray *passed)
{
    g_autoptr(GString) request = g_string_new(NULL);
    add_command(request, spec);
    add_environment(request, spec);
    add_tree(request, spec);
    add_path(request, KEEPER_CWD, spec->cwd);
    add_path(request, KEEPER_TEMP_FOLDER, spec->temp_folder);
    add_path(request, KEEPER_TEMP_PARENT, g_get_tmp_dir());
    add_flag(request, KEEPER_NO_ASLR, spec->no_aslr);
    add_flag(request, KEEPER_NO_CORE_DUMPS, spec->no_core_dumps);
    add_flag(request, KEEPER_CONFINED, spec->confined);
    add_path(request, KEEPER_WRITABLE, spec->writable);
    add_flag(request, KEEPER_LINGER, spec->linger);
    add_flag(request, KEEPER_INTERACTIVE, interactive);
    add_number(request, KEEPER_STACK_LIMIT, spec->stack_limit);
    for (guint i = 0; i < passed->len; i++)
        add_number(request, KEEPER_PASS_FD, g_array_index(passed, ProcessFd, i).to);
    int fd = memfd_create("vivo-request", MFD_CLOEXEC);
    if (fd >= 0 && !files_write_all(fd, request->str, request->len))
        files_close(&fd);
    return fd;
}

static void pass(GArray *passed, int from, int to)
{
    ProcessFd fd = {from, to};
    if (from >= 0)
        g_array_append_val(passed, fd);
}

/* One descriptor's source may be another's target, so all go by way of copies above the targets.
 * The copies replace the sources in `passed`. Returns 0 or an errno. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, GArray *passed, int above)
{
    int cause = 0;
    for (guint i = 0; i < passed->len; i++) {
        ProcessFd *fd = &g_array_index(passed, ProcessFd, i);
        fd->from = fcntl(fd->from, F_DUPFD_CLOEXEC, above);
        if (!cause) {
            if (fd->from < 0)
                cause = errno;
            else
                cause = posix_spawn_file_actions_adddup2(actions, fd->from, fd->to);
        }
    }
    return cause;
}

static void plan_attributes(posix_spawnattr_t *attributes, bool interactive)
{
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(attributes, &all);
    short flags = POSIX_SPAWN_SETSIGDEF;
    if (!interactive)
        flags |= POSIX_SPAWN_SETSID;
    posix_spawnattr_setflags(attributes, flags);
}

static pid_t execute_keeper(GArray *passed, int first, bool interactive, GError **error)
{
    g_autofree char *keeper = install_lib_path("vivo-keeper");
    g_autofree char *argument = g_strdup_printf("%d", first);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    plan_attributes(&attributes, interactive);
    pid_t pid = 0;
    int cause = plan_descriptors(&actions, passed, first + KEEPER_FD_COUNT);
    if (!cause)
        cause = posix_spawn(&pid, keeper, &actions, &attributes, (char *[]){keeper, argument, NULL},
                            (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    for (guint i = 0; i < passed->len; i++)
        files_close(&g_array_index(passed, ProcessFd, i).from);
    if (!cause)
        return pid;
    error_set(error, VIVO_ERROR_ENVIRONMENT, "cannot start %s: %s%s", keeper, g_strerror(cause),
              cause == ENOENT ? "; install vivo again" : "");
    return 0;
}

pid_t spawn_keeper(const ProcessSpec *spec, bool interactive, SpawnChannels channels,
                   GError **error)
{
    const char *input_path = "/dev/null";
    if (spec->stdin_path || interactive)
        input_path = spec->stdin_path;
    g_auto(AutoFd) input = -1;
    if (input_path)
        input = open(input_path, O_RDONLY | O_CLOEXEC);
    if (input_path && input < 0)
        return error_set_errno(error, "cannot read %s", input_path);

    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(ProcessFd));
    pass(passed, input, STDIN_FILENO);
    pass(passed, channels.output, STDOUT_FILENO);
    pass(passed, channels.output, STDERR_FILENO);
    int first = STDERR_FILENO + 1;
    for (size_t i = 0; i < spec->fd_count; i++) {
        pass(passed, spec->fds[i].from, spec->fds[i].to);
        first = MAX(first, spec->fds[i].to + 1);
    }
    g_auto(AutoFd) request = write_request(spec, interactive, passed);
    if (request < 0)
        return error_set_errno(error, "cannot start a process");
    pass(passed, request, first + KEEPER_FD_REQUEST);
    pass(passed, channels.control, first + KEEPER_FD_CONTROL);
    pass(passed, channels.status, first + KEEPER_FD_STATUS);
    return execute_keeper(passed, first, interactive, error);
}
