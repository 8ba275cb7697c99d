#include "plugins/runtime/sandbox/signals.h"

#include <errno.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/watchdog.h"

#define SIGNAL_MAX 64
#define RESERVED (SIGNALS_FAULTS | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(WATCHDOG_SIGNAL))
#define HARMLESS                                                                             \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT) | \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static KEPT_STRUCT
{
    uint64_t host_mask;
    bool mask_changed;
    uint64_t changed; /* the signals whose action is no longer the one below */
    SysAction actions[SIGNAL_MAX + 1];
}
signals KEPT;

static long set_action(int number, const SysAction *action, SysAction *old)
{
    return SYS(rt_sigaction, number, action, old, sizeof action->mask);
}

void signals_restore_mask(void)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &signals.host_mask, NULL, sizeof signals.host_mask);
}

void signals_prepare(void)
{
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &signals.host_mask, sizeof signals.host_mask);
    signals.host_mask &= ~RESERVED;
    signals_restore_mask();
    for (int number = 1; number <= SIGNAL_MAX; number++) {
        SysAction *action = &signals.actions[number];
        set_action(number, NULL, action);
        action->mask &= ~RESERVED;
        /* A write that fails is to return its error, and the host's timers are not the point's. */
        if (number == SIGPIPE || number == SIGXFSZ)
            action->handler = (void *)SIG_IGN;
        if (action->handler)
            set_action(number, action, NULL);
    }
    SYS(alarm, 0);
}

static long change_action(int number, const SysAction *wanted, SysAction *old)
{
    if (number < 1 || number > SIGNAL_MAX)
        return -EINVAL;
    SysAction before = signals.actions[number];
    long result = 0;
    if (!(RESERVED & SIGNAL_BIT(number))) {
        SysAction action = wanted ? *wanted : before;
        action.mask &= ~RESERVED;
        if (wanted)
            signals.changed |= SIGNAL_BIT(number);
        result = set_action(number, wanted ? &action : NULL, &before);
    }
    if (old && result == 0)
        *old = before;
    return result;
}

/* The mask that counts is the one that the kernel restores when the trap's handler returns. */
static long change_mask(const Syscall *call)
{
    uint64_t *mask = (uint64_t *)&call->context->uc_sigmask;
    const uint64_t *given = (const uint64_t *)call->args[1];
    uint64_t before = *mask;
    int how = (int)call->args[0];
    if (given && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (given) {
        *mask = how == SIG_BLOCK ? before | *given : how == SIG_UNBLOCK ? before & ~*given : *given;
        *mask &= ~RESERVED;
        signals.mask_changed = true;
    }
    if (call->args[2])
        *(uint64_t *)call->args[2] = before;
    return 0;
}

long signals_raise(const Syscall *call, long thread, int number)
{
    if (number < 1 || number > SIGNAL_MAX)
        return number ? -EINVAL : 0;
    if (faults_reporting())
        shadow_end(OUTCOME_CRASHED, 0);
    SysAction action = {0};
    set_action(number, NULL, &action);
    if (action.handler == (void *)SIG_IGN || (!action.handler && HARMLESS & SIGNAL_BIT(number)))
        return 0;
    /* After abort, a handler of the host's would only hide the crash. */
    if (!action.handler || number == SIGABRT || RESERVED & SIGNAL_BIT(number))
        faults_fail_by_signal(number, (uintptr_t)call->context->uc_mcontext.gregs[REG_RIP]);
    rewind_give_up("raises a signal");
    /* It is delivered once the trap's handler has returned. */
    SYS(rt_sigprocmask, SIG_BLOCK, &(uint64_t){SIGNAL_BIT(number)}, NULL, sizeof(uint64_t));
    return SYS(tgkill, SYS(getpid, 0), thread, number);
}

bool signals_handle(const Syscall *call, long *result)
{
    *result = 0;
    switch (call->number) {
    case SYS_rt_sigaction:
        *result = change_action((int)call->args[0], (const SysAction *)call->args[1],
                                (SysAction *)call->args[2]);
        return true;
    case SYS_rt_sigprocmask:
        *result = change_mask(call);
        return true;
    case SYS_sigaltstack:
        if (call->args[1])
            *(stack_t *)call->args[1] = (stack_t){.ss_flags = SS_DISABLE};
        return true;
    case SYS_rt_sigpending:
    case SYS_getitimer:
        *result = call_pass(call);
        return true;
    case SYS_alarm:
    case SYS_setitimer:
        return true;
    default:
        return false;
    }
}

void signals_undo(bool abruptly)
{
    for (; signals.changed; signals.changed &= signals.changed - 1) {
        int number = __builtin_ctzll(signals.changed) + 1;
        set_action(number, &signals.actions[number], NULL);
    }
    if (signals.mask_changed || abruptly)
        signals_restore_mask();
    signals.mask_changed = false;
}
