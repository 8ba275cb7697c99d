#include "plugins/runtime/sandbox/timers.h"

#include <errno.h>
#include <sys/time.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/sandbox/process.h"

#define TIMERS_MAX 32
#define INTERVAL_TIMERS 3   /* they come first, under their numbers for setitimer */
#define FIRST_TIMER_ID 1000 /* above those that the host has from the kernel */
#define NANOSECONDS_A_MICROSECOND 1000
#define NANOSECONDS_A_SECOND 1000000000

typedef struct {
    bool exists;
    clockid_t clock;
    int signal; /* 0 for none */
    long thread;
    union sigval value;
    uint64_t due;     /* in nanoseconds; 0 if it is not running */
    bool due_is_left; /* the time counts from when it is first looked at */
    uint64_t interval;
    int overrun;
} Timer;

static KEPT_STRUCT
{
    Timer at_point[INTERVAL_TIMERS];
    Timer all[TIMERS_MAX];
    uint32_t running; /* a bit for each that has a signal to send */
    bool changed;
}
timers KEPT;

static uint64_t from_timeval(struct timeval time)
{
    return sys_nanoseconds(
        (struct timespec){time.tv_sec, time.tv_usec * NANOSECONDS_A_MICROSECOND});
}

static struct timeval to_timeval(struct timespec time)
{
    return (struct timeval){time.tv_sec, time.tv_nsec / NANOSECONDS_A_MICROSECOND};
}

static void note_change(const Timer *timer)
{
    uint32_t bit = 1U << (timer - timers.all);
    timers.running &= ~bit;
    if (timer->exists && timer->due && timer->signal)
        timers.running |= bit;
    timers.changed = true;
}

void timers_undo(void)
{
    if (!timers.changed)
        return;
    for (size_t i = 0; i < TIMERS_MAX; i++) {
        timers.all[i] = i < INTERVAL_TIMERS ? timers.at_point[i] : (Timer){0};
        note_change(&timers.all[i]);
    }
    timers.changed = false;
}

void timers_prepare(void)
{
    static const int signals[INTERVAL_TIMERS] = {SIGALRM, SIGVTALRM, SIGPROF};
    for (int which = 0; which < INTERVAL_TIMERS; which++) {
        struct itimerval left = {0};
        SYS(setitimer, which, &(struct itimerval){0}, &left);
        Timer *timer = &timers.at_point[which];
        timer->exists = true;
        timer->clock = which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
        timer->signal = signals[which];
        /* Without a handler it is a test's time limit, for which the watchdog stands. */
        if (signals_host_handles(timer->signal)) {
            timer->due = from_timeval(left.it_value);
            timer->due_is_left = timer->due != 0;
            timer->interval = from_timeval(left.it_interval);
        }
    }
    timers.changed = true;
    timers_undo();
}

bool timers_any(void)
{
    return timers.running != 0;
}

static uint64_t read_clock(Timer *timer)
{
    uint64_t now = sys_clock(timer->clock);
    if (timer->due_is_left) {
        timer->due += now;
        timer->due_is_left = false;
        note_change(timer);
    }
    return now;
}

/* Moves a timer that is due to its next time. False if it is not due. */
static bool advance(Timer *timer, uint64_t now)
{
    if (!timer->due || now < timer->due)
        return false;
    if (timer->interval) {
        uint64_t missed = (now - timer->due) / timer->interval;
        timer->due += (missed + 1) * timer->interval;
        timer->overrun = (int)missed;
    } else {
        timer->due = 0;
    }
    note_change(timer);
    return true;
}

SignalEffect timers_fire(const ucontext_t *context)
{
    SignalEffect strongest = SIGNAL_UNNOTICED;
    for (int i = 0; timers.running && i < TIMERS_MAX && !faults_reporting(); i++) {
        Timer *timer = &timers.all[i];
        if (!(timers.running & 1U << i) || !advance(timer, read_clock(timer)))
            continue;
        siginfo_t info = {.si_signo = timer->signal};
        if (i >= INTERVAL_TIMERS) {
            info.si_code = SI_TIMER;
            info.si_timerid = FIRST_TIMER_ID + i;
            info.si_overrun = timer->overrun;
            info.si_value = timer->value;
        }
        SignalEffect effect = signals_send(context, timer->thread, &info);
        if (effect > strongest)
            strongest = effect;
    }
    return strongest;
}

static struct itimerspec time_left(Timer *timer)
{
    struct itimerspec times = {.it_interval = sys_timespec(timer->interval)};
    if (!timer->due)
        return times;
    uint64_t now = read_clock(timer);
    if (!timer->signal)
        advance(timer, now);
    if (timer->due)
        times.it_value = sys_timespec(timer->due > now ? timer->due - now : 1);
    return times;
}

static void start(Timer *timer, uint64_t value, uint64_t interval, bool absolute)
{
    timer->due = value;
    if (value && !absolute)
        timer->due += sys_clock(timer->clock);
    timer->due_is_left = false;
    timer->interval = interval;
    timer->overrun = 0;
    note_change(timer);
}

long timers_alarm(Syscall *call)
{
    Timer *timer = &timers.all[ITIMER_REAL];
    struct timespec left = time_left(timer).it_value;
    start(timer, (uint64_t)(unsigned)call->args[0] * NANOSECONDS_A_SECOND, 0, false);
    /* It is rounded, but never to "no alarm". */
    bool rounds_up = left.tv_nsec >= NANOSECONDS_A_SECOND / 2 || (!left.tv_sec && left.tv_nsec);
    return left.tv_sec + rounds_up;
}

static long give_interval(Timer *timer, long address)
{
    struct itimerspec left = time_left(timer);
    struct itimerval times = {to_timeval(left.it_interval), to_timeval(left.it_value)};
    return call_write(address, &times, sizeof times);
}

long timers_get_interval(Syscall *call)
{
    unsigned which = (unsigned)call->args[0];
    return which < INTERVAL_TIMERS ? give_interval(&timers.all[which], call->args[1]) : -EINVAL;
}

long timers_set_interval(Syscall *call)
{
    unsigned which = (unsigned)call->args[0];
    if (which >= INTERVAL_TIMERS)
        return -EINVAL;
    struct itimerval wanted = {0};
    if (call->args[1] && call_read(&wanted, call->args[1], sizeof wanted) < 0)
        return -EFAULT;
    Timer *timer = &timers.all[which];
    long result = call->args[2] ? give_interval(timer, call->args[2]) : 0;
    start(timer, from_timeval(wanted.it_value), from_timeval(wanted.it_interval), false);
    return result;
}

long timers_create(Syscall *call)
{
    int index = INTERVAL_TIMERS;
    while (index < TIMERS_MAX && timers.all[index].exists)
        index++;
    if (index == TIMERS_MAX)
        return call_refuse(call, EAGAIN);
    int id = FIRST_TIMER_ID + index;
    struct sigevent event = {.sigev_signo = SIGALRM, .sigev_value.sival_int = id};
    if (call->args[1] && call_read(&event, call->args[1], sizeof event) < 0)
        return -EFAULT;
    bool is_silent = event.sigev_notify == SIGEV_NONE;
    if (SYS(clock_getres, call->args[0], NULL) < 0 ||
        (!is_silent && (event.sigev_signo < 1 || event.sigev_signo > SIGNAL_MAX)))
        return -EINVAL;
    Timer *timer = &timers.all[index];
    *timer = (Timer){.exists = true, .clock = (clockid_t)call->args[0], .value = event.sigev_value};
    if (!is_silent)
        timer->signal = event.sigev_signo;
    if (event.sigev_notify == SIGEV_THREAD_ID)
        timer->thread = process_real_thread(event._sigev_un._tid);
    note_change(timer);
    return call_write(call->args[2], &id, sizeof id);
}

/* The timer that the first argument names, or NULL. Those from before the point are lost. */
static Timer *find_timer(const Syscall *call)
{
    int index = (int)call->args[0] - FIRST_TIMER_ID;
    if (index < INTERVAL_TIMERS)
        call_note_inexact(call);
    else if (index < TIMERS_MAX && timers.all[index].exists)
        return &timers.all[index];
    return NULL;
}

static long give_times(Timer *timer, long address)
{
    struct itimerspec left = time_left(timer);
    return call_write(address, &left, sizeof left);
}

long timers_get(Syscall *call)
{
    Timer *timer = find_timer(call);
    return timer ? give_times(timer, call->args[1]) : -EINVAL;
}

long timers_set(Syscall *call)
{
    Timer *timer = find_timer(call);
    if (!timer)
        return -EINVAL;
    struct itimerspec wanted;
    if (call_read(&wanted, call->args[2], sizeof wanted) < 0)
        return -EFAULT;
    long result = call->args[3] ? give_times(timer, call->args[3]) : 0;
    start(timer, sys_nanoseconds(wanted.it_value), sys_nanoseconds(wanted.it_interval),
          call->args[1] & TIMER_ABSTIME);
    return result;
}

long timers_get_overrun(Syscall *call)
{
    const Timer *timer = find_timer(call);
    return timer ? timer->overrun : -EINVAL;
}

long timers_delete(Syscall *call)
{
    Timer *timer = find_timer(call);
    if (!timer)
        return -EINVAL;
    timer->exists = false;
    note_change(timer);
    return 0;
}
