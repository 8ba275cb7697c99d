#include "plugins/keeper/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugins/keeper/confine.h"
#include "plugins/keeper/overlay.h"
#include "plugins/keeper/tree.h"

static bool fail(KeeperStart *start, const char *what, const char *path)
{
    snprintf(start->text, sizeof start->text, "cannot %s %.2000s: %s", what, path, strerror(errno));
    return false;
}

static bool copy_tree(KeeperRequest *request, KeeperStart *start)
{
    const char *temp = request_temp_folder(request);
    if (!temp)
        return fail(start, "make a temporary folder in", request->temp_parent);
    char root[PATH_MAX];
    char real[PATH_MAX];
    snprintf(root, sizeof root, "%.4000s/tree", realpath(temp, real) ? real : temp);
    if (!tree_copy(request->tree, root))
        return fail(start, "make a private copy of", request->tree);
    request_move_tree(request, root);
    memcpy(start->text, root, sizeof root);
    start->copied = true;
    return true;
}

bool launch_prepare(KeeperRequest *request, KeeperStart *start)
{
    if (!request->tree)
        return true;
    /* An inherited working folder would be the real one, under the overlay. */
    if (!request->cwd)
        request->cwd = getcwd(NULL, 0);
    snprintf(start->text, sizeof start->text, "%s", request->tree);
    if ((request->force_copy || !overlay_mount(request)) && !copy_tree(request, start))
        return false;
    for (size_t i = 0; i < request->change_count; i++) {
        if (!tree_change(start->text, &request->changes[i]))
            return fail(start, "restore", request->changes[i].path);
    }
    return true;
}

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

static void apply_settings(const KeeperRequest *request)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!request->interactive)
        setpgid(0, 0);
    if (request->no_aslr)
        personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    if (request->no_core_dumps)
        set_soft_limit(RLIMIT_CORE, 0);
    if (request->stack_limit)
        set_soft_limit(RLIMIT_STACK, request->stack_limit);
}

static bool confine(const KeeperRequest *request, const KeeperStart *start)
{
    /* A private copy of the tree lies in the temporary folder. */
    const char *const folders[] = {request->writable, request->temp_folder,
                                   start->copied ? NULL : request->tree};
    const char *writable[CONFINE_FOLDERS_MAX + 1] = {NULL};
    for (size_t i = 0, count = 0; i < sizeof folders / sizeof *folders; i++) {
        if (folders[i])
            writable[count++] = folders[i];
    }
    return confine_self(writable);
}

static _Noreturn void become_command(const KeeperRequest *request, const KeeperStart *start,
                                     int complaints)
{
    KeeperStart failure = {0};
    apply_settings(request);
    if (request->confined && !confine(request, start)) {
        fail(&failure, "confine", request->program);
    } else if (request->cwd && chdir(request->cwd) != 0) {
        fail(&failure, "enter the folder", request->cwd);
    } else {
        environ = request->env;
        execvp(request->program, request->argv);
        fail(&failure, "run", request->program);
    }
    dprintf(complaints, "%s", failure.text);
    _exit(127);
}

void launch_command(const KeeperRequest *request, KeeperStart *start)
{
    int complaints[2];
    pid_t child = pipe2(complaints, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        fail(start, "start", request->program);
        return;
    }
    if (child == 0)
        become_command(request, start, complaints[1]);
    close(complaints[1]);
    ssize_t size = read(complaints[0], start->text, sizeof start->text - 1);
    close(complaints[0]);
    if (size > 0)
        start->text[size] = '\0';
    else
        start->pid = child;
}
