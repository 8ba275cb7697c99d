#include "plugins/runtime/watchdog.h"

#include <stdio.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/sandbox.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

#define TICK_NS 4000000
#define SHORT_TICK_NS 500000 /* while the limit is below two usual ones */
#define BILLION 1000000000

static KEPT_STRUCT
{
    int timer;
    bool started;
    volatile uint64_t tick_ns; /* 0 while the timer is off */
    const Channel *channel;    /* or NULL */
    void *thread;
    uint64_t serial; /* of the execution that the last tick saw, and what it saw: */
    uint64_t cpu;
    uint64_t peak_bytes;
    uint64_t blocked;       /* in the current execution */
    uint64_t waiting_since; /* or 0 */
    uint64_t finish_at;     /* or 0 */
}
watchdog KEPT;

static void set_timer(uint64_t first_ns, uint64_t interval_ns)
{
    struct itimerspec times = {{0, (long)interval_ns},
                               {(time_t)(first_ns / BILLION), (long)(first_ns % BILLION)}};
    watchdog.tick_ns = interval_ns;
    SYS(timer_settime, watchdog.timer, 0, &times, NULL);
}

static uint64_t peak_bytes(void)
{
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss << 10;
}

uint64_t watchdog_blocked(void)
{
    uint64_t since = watchdog.waiting_since;
    return watchdog.blocked + (since ? sys_clock(CLOCK_MONOTONIC) - since : 0);
}

void watchdog_check_memory(uint64_t bytes)
{
    if (bytes <= runtime_request->memory_limit || faults_reporting())
        return;
    char detail[96];
    snprintf(detail, sizeof detail, "(%zu MiB; the limit is %zu MiB)", (size_t)(bytes >> 20),
             (size_t)(runtime_request->memory_limit >> 20));
    faults_fail(OUTCOME_EXHAUSTED, "out-of-memory", detail, 0);
}

void watchdog_check_growth(uint64_t bytes)
{
    watchdog_check_memory(bytes);
    uint64_t slow_bytes = watchdog.channel ? watchdog.channel->slow_bytes : 0;
    if (slow_bytes && bytes > slow_bytes && !faults_reporting())
        faults_fail(OUTCOME_SLOW, "timeout", "", 0);
}

static void check_time(uintptr_t address)
{
    if (watchdog.finish_at) {
        if (sys_clock(CLOCK_MONOTONIC) >= watchdog.finish_at)
            shadow_end(OUTCOME_FINISHED, 0);
        return;
    }
    uint64_t spent_us =
        (sys_clock(CLOCK_PROCESS_CPUTIME_ID) - watchdog.cpu + watchdog_blocked()) / 1000;
    uint64_t slow_us = watchdog.channel ? watchdog.channel->slow_us : 0;
    if (spent_us < runtime_request->timeout_us && (!slow_us || spent_us < slow_us))
        return;
    /* A host that has gone on to wait for more work has not hung. */
    if (shadow_has_returned() && watchdog.waiting_since)
        shadow_end(OUTCOME_FINISHED, 0);
    faults_fail(spent_us < runtime_request->timeout_us ? OUTCOME_SLOW : OUTCOME_HUNG, "timeout", "",
                address);
}

static void on_tick(int number, siginfo_t *info, void *data)
{
    (void)number;
    (void)info;
    if (shadow_held() && shadow_running())
        return;
    shadow_hold();
    bool same = watchdog.serial == shadow_serial();
    watchdog.serial = shadow_serial();
    if (!shadow_running()) {
        if (same)
            set_timer(0, 0);
    } else if (!faults_reporting()) {
        if (!same) {
            watchdog.cpu = sys_clock(CLOCK_PROCESS_CPUTIME_ID);
            watchdog.peak_bytes = peak_bytes();
        }
        watchdog_check_memory(peak_bytes() - watchdog.peak_bytes);
        check_time((uintptr_t)((ucontext_t *)data)->uc_mcontext.gregs[REG_RIP]);
        sandbox_tick(data);
    }
    shadow_release();
}

void watchdog_start(const Channel *channel)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WATCHDOG_SIGNAL};
    event._sigev_un._tid = (pid_t)SYS(gettid, 0);
    sys_handle(WATCHDOG_SIGNAL, on_tick, 0);
    watchdog.started = SYS(timer_create, CLOCK_MONOTONIC, &event, &watchdog.timer) == 0;
    watchdog.channel = channel;
    watchdog.thread = __builtin_thread_pointer();
}

void watchdog_wake(void)
{
    watchdog.blocked = 0;
    watchdog.waiting_since = 0;
    watchdog.finish_at = 0;
    uint64_t slow_us = watchdog.channel ? watchdog.channel->slow_us : 0;
    uint64_t tick_ns = slow_us && slow_us * 1000 < TICK_NS * 2 ? SHORT_TICK_NS : TICK_NS;
    if (watchdog.tick_ns != tick_ns && watchdog.started)
        set_timer(tick_ns, tick_ns);
}

void watchdog_finish_in(uint64_t microseconds)
{
    watchdog.finish_at = sys_clock(CLOCK_MONOTONIC) + microseconds * 1000;
    if (watchdog.started)
        set_timer(microseconds * 1000 + 1, TICK_NS);
}

void watchdog_set_waiting(bool waiting)
{
    if (watchdog.thread != __builtin_thread_pointer())
        return;
    shadow_hold();
    watchdog.blocked = watchdog_blocked();
    watchdog.waiting_since = waiting ? sys_clock(CLOCK_MONOTONIC) : 0;
    shadow_release();
}
