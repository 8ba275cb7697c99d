#include "plugins/runtime/sandbox/signals.h"

#include <errno.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/shadow.h"

#define HARMLESS                                                                             \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT) | \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define UNBLOCKABLE (SIGNALS_RESERVED | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

static KEPT_STRUCT
{
    uint64_t host_mask;
    bool mask_changed;
    uint64_t changed; /* the signals whose action is no longer the one below */
    uint64_t sent;    /* those that may be pending */
    SysAction actions[SIGNAL_MAX + 1];
}
signals KEPT;

static long set_action(int number, const SysAction *action, SysAction *old)
{
    return SYS(rt_sigaction, number, action, old, sizeof action->mask);
}

/* Takes the lowest signal out of a set that is not empty. */
static int take_signal(uint64_t *set)
{
    int number = __builtin_ctzll(*set) + 1;
    *set &= ~SIGNAL_BIT(number);
    return number;
}

/* The mask that counts is the one that the kernel restores when the runtime's handler returns. */
static uint64_t *mask_of(const ucontext_t *context)
{
    return (uint64_t *)&context->uc_sigmask;
}

void signals_restore_mask(void)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &signals.host_mask, NULL, sizeof signals.host_mask);
}

void signals_prepare(void)
{
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &signals.host_mask, sizeof signals.host_mask);
    signals.host_mask &= ~SIGNALS_RESERVED;
    signals_restore_mask();
    for (int number = 1; number <= SIGNAL_MAX; number++) {
        SysAction *action = &signals.actions[number];
        set_action(number, NULL, action);
        action->mask &= ~SIGNALS_RESERVED;
        /* A write that fails is to return its error. */
        if (number == SIGPIPE || number == SIGXFSZ)
            action->handler = (void *)SIG_IGN;
        if (action->handler)
            set_action(number, action, NULL);
    }
}

bool signals_host_handles(int number)
{
    const void *handler = signals.actions[number].handler;
    return handler != (void *)SIG_DFL && handler != (void *)SIG_IGN;
}

long signals_change_action(Syscall *call)
{
    int number = (int)call->args[0];
    if (number < 1 || number > SIGNAL_MAX)
        return -EINVAL;
    SysAction wanted = {0};
    if (call->args[1] && call_read(&wanted, call->args[1], sizeof wanted) < 0)
        return -EFAULT;
    SysAction before = signals.actions[number];
    if (!(SIGNALS_RESERVED & SIGNAL_BIT(number))) {
        wanted.mask &= ~SIGNALS_RESERVED;
        if (call->args[1])
            signals.changed |= SIGNAL_BIT(number);
        long error = set_action(number, call->args[1] ? &wanted : NULL, &before);
        if (error)
            return error;
    }
    return call->args[2] ? call_write(call->args[2], &before, sizeof before) : 0;
}

/* For a signal that is about to arrive. The execution fails here, while it still can say where. */
static SignalEffect foresee_effect(const ucontext_t *context, int number)
{
    SysAction action = {0};
    set_action(number, NULL, &action);
    bool is_default = action.handler == (void *)SIG_DFL;
    if (action.handler == (void *)SIG_IGN || (is_default && HARMLESS & SIGNAL_BIT(number)))
        return SIGNAL_UNNOTICED;
    /* After abort, a handler of the host's would only hide the crash. */
    if (is_default || number == SIGABRT || SIGNALS_RESERVED & SIGNAL_BIT(number))
        faults_fail_by_signal(number, (uintptr_t)context->uc_mcontext.gregs[REG_RIP]);
    return action.flags & SA_RESTART ? SIGNAL_RESTARTS : SIGNAL_INTERRUPTS;
}

static void foresee_unblocked(const ucontext_t *context)
{
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    pending &= signals.sent & ~*mask_of(context);
    while (pending)
        foresee_effect(context, take_signal(&pending));
}

long signals_change_mask(Syscall *call)
{
    uint64_t *mask = mask_of(call->context);
    uint64_t before = *mask;
    if (call->args[1]) {
        uint64_t given;
        if (call_read(&given, call->args[1], sizeof given) < 0)
            return -EFAULT;
        int how = (int)call->args[0];
        if (how == SIG_BLOCK)
            given |= before;
        else if (how == SIG_UNBLOCK)
            given = before & ~given;
        else if (how != SIG_SETMASK)
            return -EINVAL;
        *mask = given & ~UNBLOCKABLE;
        signals.mask_changed = true;
        if (signals.sent)
            foresee_unblocked(call->context);
    }
    return call->args[2] ? call_write(call->args[2], &before, sizeof before) : 0;
}

/* The alternate stack stays the runtime's. */
long signals_alternate_stack(Syscall *call)
{
    stack_t none = {.ss_flags = SS_DISABLE};
    return call->args[1] ? call_write(call->args[1], &none, sizeof none) : 0;
}

static void queue(long thread, const siginfo_t *info)
{
    long pid = SYS(getpid, 0);
    if (thread == SIGNALS_ANY_THREAD && info->si_code)
        SYS(rt_sigqueueinfo, pid, info->si_signo, info);
    else if (thread == SIGNALS_ANY_THREAD)
        SYS(kill, pid, info->si_signo);
    else if (info->si_code)
        SYS(rt_tgsigqueueinfo, pid, thread, info->si_signo, info);
    else
        SYS(tgkill, pid, thread, info->si_signo);
}

SignalEffect signals_send(const ucontext_t *context, long thread, const siginfo_t *info)
{
    if (faults_reporting())
        shadow_end(OUTCOME_CRASHED, 0);
    uint64_t bit = SIGNAL_BIT(info->si_signo);
    long self = SYS(gettid, 0);
    bool is_blocked = *mask_of(context) & bit;
    if (thread == SIGNALS_ANY_THREAD && !is_blocked)
        thread = self;
    /* What another thread blocks is unknown, so the kernel decides for it. */
    SignalEffect effect = SIGNAL_UNNOTICED;
    if ((thread == self && !is_blocked) || bit & (UNBLOCKABLE | SIGNAL_BIT(SIGABRT))) {
        effect = foresee_effect(context, info->si_signo);
        if (effect == SIGNAL_UNNOTICED)
            return effect;
    }
    signals.sent |= bit;
    SYS(rt_sigprocmask, SIG_BLOCK, &bit, NULL, sizeof bit);
    queue(thread, info);
    return effect;
}

void signals_undo(bool abruptly)
{
    /* A handler may have reset its own action, or been left by a jump with its signal blocked. */
    signals.changed |= signals.sent;
    signals.mask_changed |= signals.sent != 0;
    /* Ignoring a signal discards it if it is pending. */
    while (signals.sent)
        set_action(take_signal(&signals.sent), &(SysAction){.handler = (void *)SIG_IGN}, NULL);
    while (signals.changed) {
        int number = take_signal(&signals.changed);
        set_action(number, &signals.actions[number], NULL);
    }
    if (signals.mask_changed || abruptly)
        signals_restore_mask();
    signals.mask_changed = false;
}
