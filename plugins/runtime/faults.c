#include "plugins/runtime/faults.h"

#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/watchdog.h"

#define SIGNAL_STACK_BYTES ((size_t)512 << 10)
#define FRAMES_FROM_FAULT 4   /* tell one failure from another */
#define FRAMES_FROM_LIBRARY 9 /* the same, where the first few are libc's or the sanitizer's */
#define STACK_REACH 0x10000   /* a fault this near the stack pointer is an overflow */
#define FAULT_WAS_WRITE 2

static KEPT_STRUCT
{
    bool reporting;
    uint64_t unwinding; /* the serial of the execution whose stack is being read */
    Outcome outcome;
    Stack stack;
}
faults KEPT;

bool faults_reporting(void)
{
    return faults.reporting;
}

static void write_report(const char *kind, const char *detail)
{
    char line[4200];
    snprintf(line, sizeof line, "\n==1==ERROR: vivo: %s%s%s\n", kind, *detail ? " " : "", detail);
    descriptors_report(line, strlen(line));
    for (size_t i = 0; i < faults.stack.count; i++) {
        uintptr_t offset;
        const char *module = stack_locate(faults.stack.frames[i], &offset);
        snprintf(line, sizeof line, "    #%zu 0x%zx  (%s+0x%zx)\n", i,
                 (size_t)faults.stack.frames[i], *module ? module : "<unknown module>",
                 (size_t)offset);
        descriptors_report(line, strlen(line));
    }
    descriptors_report("\n", 1);
}

/* Where a loop or a recursion is stopped is chance, so only the function counts there. */
static uint64_t signature_of(const char *kind, bool by_function)
{
    uint64_t signature = sys_hash(shadow_has_returned(), kind, strlen(kind));
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < faults.stack.count; i++) {
        if (!by_function)
            signature = sys_mix(signature, faults.stack.frames[i]);
        else if (faults.stack.functions[i] < lowest)
            lowest = faults.stack.functions[i];
    }
    return sys_mix(signature, lowest);
}

static _Noreturn void fail(Outcome outcome, const char *kind, const char *detail, uintptr_t address,
                           size_t frames)
{
    static KEPT_STRUCT
    {
        const char *kind;
        char detail[128];
    }
    first KEPT;
    shadow_hold();
    bool once = runtime_request->mode == REQUEST_ONCE;
    /* A ruined stack can make the unwinder fault, which leads here again. */
    if (faults.unwinding != shadow_serial()) {
        faults.unwinding = shadow_serial();
        faults.outcome = outcome;
        first.kind = kind;
        if (once)
            snprintf(first.detail, sizeof first.detail, "%s", detail);
        stack_capture(&faults.stack, address, once ? STACK_FRAMES_MAX : frames);
    }
    if (once)
        write_report(first.kind, first.detail);
    if (faults.stack.count > frames)
        faults.stack.count = frames;
    bool wanders = faults.outcome == OUTCOME_SLOW || faults.outcome == OUTCOME_HUNG ||
                   strcmp(first.kind, "stack-overflow") == 0;
    shadow_end(faults.outcome, signature_of(first.kind, wanders));
}

void faults_fail(Outcome outcome, const char *kind, const char *detail, uintptr_t address)
{
    bool timed_out = outcome == OUTCOME_SLOW || outcome == OUTCOME_HUNG;
    fail(outcome, kind, detail, address, timed_out ? 2 : FRAMES_FROM_LIBRARY);
}

void faults_fail_by_signal(int number, uintptr_t address)
{
    const char *name = sigabbrev_np(number);
    fail(OUTCOME_CRASHED, name ? name : "signal", "", address, FRAMES_FROM_LIBRARY);
}

static void on_fault(int number, siginfo_t *info, void *data)
{
    const greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    bool writing = registers[REG_ERR] & FAULT_WAS_WRITE;
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR && writing && rewind_on_fault(address))
        return;
    if (!shadow_running())
        sys_exit(1);
    uintptr_t code = (uintptr_t)registers[REG_RIP];
    if (number != SIGSEGV && number != SIGBUS)
        fail(OUTCOME_CRASHED, sigabbrev_np(number), "", code, FRAMES_FROM_FAULT);
    if (address + STACK_REACH - (uintptr_t)registers[REG_RSP] < 2 * STACK_REACH)
        fail(OUTCOME_CRASHED, "stack-overflow", "", code, FRAMES_FROM_LIBRARY);
    char detail[128] = "";
    if (runtime_request->mode == REQUEST_ONCE)
        snprintf(detail, sizeof detail, "on unknown address 0x%012zx (a %s%s)", (size_t)address,
                 writing ? "WRITE" : "READ",
                 address < PAGE_BYTES && info->si_code != SI_KERNEL ? " near NULL" : "");
    fail(OUTCOME_CRASHED, sigabbrev_np(number), detail, code, FRAMES_FROM_FAULT);
}

void faults_take_over(void)
{
    stack_t stack = {.ss_sp = sys_reserve(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    SYS(sigaltstack, &stack, NULL);
    for (int number = 1; number < SIGSYS; number++) {
        if (SIGNALS_FAULTS & SIGNAL_BIT(number))
            sys_handle(number, on_fault, SIGNAL_BIT(WATCHDOG_SIGNAL));
    }
    signals_restore_mask();
}

/* In a fresh host the sanitizer goes on to its report and exits, which the sandbox then sees. */
static void on_sanitizer_error(const char *kind, uintptr_t address)
{
    if (!shadow_running())
        return;
    if (runtime_request->mode == REQUEST_ONCE)
        faults.reporting = true;
    else
        fail(OUTCOME_CRASHED, kind, "", address, address ? FRAMES_FROM_FAULT : FRAMES_FROM_LIBRARY);
}

void __asan_on_error(void)
{
    const char *kind = __asan_get_report_description();
    on_sanitizer_error(kind ? kind : "address", (uintptr_t)__asan_get_report_pc());
}

void __ubsan_on_report(void)
{
    on_sanitizer_error("undefined", 0);
}

void faults_check_leaks(void)
{
    if (!__lsan_do_recoverable_leak_check)
        return;
    faults.reporting = true;
    if (__lsan_do_recoverable_leak_check())
        shadow_end(OUTCOME_CRASHED, 0);
    faults.reporting = false;
}
