/* The one module that starts processes. Every command runs in a session of its own
 * under vivo-keeper, which ends all of the command's descendants when the command ends,
 * when it is stopped, and when vivo dies in any way. Any thread may start a process; one Process
 * is used by one thread at a time. */
#pragma once

#include "core/base/task.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Process Process;

/* The caller's descriptor `from` is the command's `to`, which may also be 0, 1 or 2. The caller
 * keeps `from`, and may close it once the process has started. No other descriptor is passed. */
typedef struct {
    int from;
    int to;
} ProcessFd;

typedef enum {
    TREE_PUT_FILE, /* `source` is a file that holds the content */
    TREE_MAKE_FOLDER,
    TREE_MAKE_LINK, /* `source` is the link's target */
    TREE_REMOVE,
} TreeChangeKind;

/* A change to a private tree. It replaces what is in its way, and makes missing parents. */
typedef struct {
    TreeChangeKind kind;
    const char *path; /* relative to the tree */
    const char *source;
    unsigned mode; /* 0 for that of `source`, or 0755 for a folder */
} TreeChange;

/* What to run. All zero is the default everywhere; nothing is kept after the process starts. */
typedef struct {
    const char *const *argv; /* argv[0] is looked for in the command's own PATH */
    const char *shell;       /* or a command for /bin/sh */
    const char *program;     /* the file to execute, if that is not argv[0] */
    const char *cwd;
    const char *const *env;       /* the whole environment; by default vivo's */
    const char *const *extra_env; /* on top of it: NAME=VALUE sets, NAME unsets */
    const char *stdin_path;       /* by default /dev/null; opened outside the private tree */
    const ProcessFd *fds;
    size_t fd_count;

    /* Standard output and standard error go together to any of these, or else nowhere. */
    const char *output_path;
    bool append_output;
    bool report_output;  /* line by line to the task, as TASK_OUTPUT */
    bool capture_output; /* for process_output() */

    int64_t timeout_us; /* from the start; it is enforced by process_wait() */

    bool no_aslr; /* where the kernel allows it */
    bool no_core_dumps;
    uint64_t stack_limit; /* in bytes */
    bool linger;          /* descendants outlive the command, until the process is stopped */

    /* An existing folder that is removed when the Process is freed, or vivo is killed. */
    const char *temp_folder;

    /* The command sees a throw-away version of this folder, after `changes`. The folder must not
     * change meanwhile. See ProcessTree. */
    const char *private_tree;
    const TreeChange *changes;
    size_t change_count;

    /* The command reaches no network, and its writes last only in `temp_folder` and in the folder
     * `writable`. If the kernel cannot enforce that, it does not start. */
    bool confined;
    const char *writable;
} ProcessSpec;

typedef enum {
    PROCESS_TREE_SHARED,  /* no private tree was asked for */
    PROCESS_TREE_OVERLAY, /* an overlay at the folder's own path, in a mount namespace */
    /* Where the kernel refuses that, or VIVO_PRIVATE_TREE=copy is in vivo's environment: a copy
     * without objects and archives, in the temporary folder (one is made if none is given). The
     * folder's path is replaced by the copy's in cwd, program, argv and the environment. */
    PROCESS_TREE_COPY,
} ProcessTree;

typedef struct {
    int exit_code; /* as a shell gives it: 128 + `signal` after a signal */
    int signal;    /* that ended the command, or 0 */
    bool timed_out;
} ProcessStatus;

/* Runs a command to its end. False means that it could not start or that `task` was cancelled; a
 * command that fails is no error. `output` may be NULL; otherwise it gets what was printed. */
bool process_run(const ProcessSpec *spec, Task *task, ProcessStatus *status, char **output,
                 GError **error);

/* Runs a command that takes over the terminal, such as gdb or an editor, and waits for it. Ctrl-C
 * goes to the command alone. It stays in vivo's session, its descendants may outlive it, and
 * its output and timeout settings are ignored; the rest of `spec` holds. */
bool process_run_interactive(const ProcessSpec *spec, ProcessStatus *status, GError **error);

/* Starts a command in the background, and returns once it has been executed. `task` must outlive
 * the process. */
Process *process_start(const ProcessSpec *spec, Task *task, GError **error);

/* Kills whatever still runs, and waits until it is gone. */
void process_free(Process *process);

/* A descriptor for poll() that becomes readable, and stays so, when the command has ended. */
int process_end_fd(const Process *process);

/* Does not block. True once the command has ended; `status` may be NULL, here and below. */
bool process_ended(Process *process, ProcessStatus *status);

/* Waits for the command's end. At the timeout it is killed, and `timed_out` is set. If the task
 * is cancelled it is killed too, and the result is false. */
bool process_wait(Process *process, ProcessStatus *status, GError **error);

/* Sends SIGTERM to the command and all its descendants, kills what is left after `grace_us` (0
 * kills at once), and waits until all are gone. It may be called again, or after the end. */
void process_stop(Process *process, int64_t grace_us, ProcessStatus *status);

/* Kills every descendant but `survivor` and its own descendants, and waits until they are gone.
 * The command itself may be among the killed, so this needs `linger`. */
void process_prune(Process *process, pid_t survivor);

/* Once the command has ended: a copy of its captured output, the last 16 MiB at most. */
char *process_output(Process *process);

ProcessTree process_tree(const Process *process);

/* The path at which the command sees its private tree, or NULL. */
const char *process_tree_root(const Process *process);

/* True if it exited with status 0, in time. */
bool process_status_ok(const ProcessStatus *status);

/* A new string: "exited with status 2", "was killed by SIGSEGV" or "ran out of time". */
char *process_status_describe(const ProcessStatus *status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)
