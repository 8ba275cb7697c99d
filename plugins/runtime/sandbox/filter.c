#include "plugins/runtime/sandbox/filter.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "plugins/runtime/sys.h"

/* Landlock's rights, which Debian 12's headers know only in part. */
#define LANDLOCK_ASK_VERSION 1
#define LANDLOCK_CHANGES 0x1ff2 /* write, remove and make anything */
#define LANDLOCK_TRUNCATE 0x4000
#define LANDLOCK_TCP 0x3
#define LANDLOCK_SCOPES 0x3 /* abstract sockets and signals */

void filter_install_backstop(void)
{
    SYS(prctl, PR_SET_NO_NEW_PRIVS, 1);
    long version = SYS(landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION);
    uint64_t handled[] = {LANDLOCK_CHANGES | (version >= 3 ? LANDLOCK_TRUNCATE : 0),
                          version >= 4 ? LANDLOCK_TCP : 0, version >= 6 ? LANDLOCK_SCOPES : 0};
    long ruleset = SYS(landlock_create_ruleset, handled, sizeof handled, 0);
    if (ruleset < 0)
        return;
    SYS(landlock_restrict_self, ruleset, 0);
    SYS(close, ruleset);
}

static void note_blocked_traps(int thread, void *found)
{
    static const char name[] = "SigBlk:";
    char text[4096] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/status", thread);
    int fd = (int)SYS(open, text, O_RDONLY);
    SYS(read, fd, text, sizeof text - 1);
    SYS(close, fd);
    const char *field = strstr(text, name);
    *(bool *)found |= field && strtoull(field + sizeof name, NULL, 16) & SIGNAL_BIT(SIGSYS);
}

/* The kernel would kill such a thread at its next system call. */
static bool any_thread_blocks_traps(void)
{
    bool found = false;
    int tasks = (int)SYS(open, "/proc/self/task", O_RDONLY | O_DIRECTORY);
    sys_list_numbers(tasks, note_blocked_traps, &found);
    SYS(close, tasks);
    return found;
}

/* A thread that is just starting blocks all signals for a moment. */
static bool can_trap_all_threads(void)
{
    for (int tries = 0; tries < 50; tries++) {
        if (!any_thread_blocks_traps())
            return true;
        SYS(nanosleep, &((struct timespec){0, 1000000}), NULL);
    }
    return false;
}

bool filter_install(bool threaded)
{
    const uint32_t address = offsetof(struct seccomp_data, instruction_pointer);
    uintptr_t start = (uintptr_t)sys_code_start;
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 11),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, start >> 32, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, address),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, (uint32_t)start),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)(sys_code_end - sys_code_start), 0, 5),
        /* The host's own signal handlers return through libc. */
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 3, 0),
        /* Waking its own threads needs no undoing, and pthread_once does it in each execution. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAKE_PRIVATE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    if (threaded && can_trap_all_threads())
        flags |= SECCOMP_FILTER_FLAG_TSYNC;
    return SYS(seccomp, SECCOMP_SET_MODE_FILTER, flags,
               &((struct sock_fprog){COUNT_OF(program), program})) == 0;
}
