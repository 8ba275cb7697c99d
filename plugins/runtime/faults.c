#include "plugins/runtime/faults.h"

#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "plugins/runtime/arena_report.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/units.h"
#include "plugins/runtime/watchdog.h"

#define SIGNAL_STACK_BYTES ((size_t)512 << 10)
#define STACK_REACH 0x10000 /* a fault this near the stack pointer is an overflow */
#define FAULT_WAS_WRITE 2

/* How many frames tell one failure from another. It takes more where the first few are those of the
 * arena, of libc or of the sanitizer. */
#define FRAMES_OF_HANG 2
#define FRAMES_FROM_FAULT 6
#define FRAMES_FROM_ALLOCATOR 6
#define FRAMES_FROM_LIBRARY 9

typedef struct {
    Outcome outcome;
    const char *kind;
    char detail[128];
    uintptr_t code;       /* where the stack starts, or 0 for the caller */
    bool code_is_inexact; /* it only names the function */
    size_t n_frames;      /* that tell this failure from others */
    uintptr_t in_arena;   /* the address that was misused, or 0 */
} Failure;

static KEPT_STRUCT
{
    bool reporting;
    uint64_t failed_serial; /* of the last execution that failed, and how it did: */
    Failure failure;
    Stack stack;
}
faults KEPT;

bool faults_reporting(void)
{
    return faults.reporting;
}

void faults_set_reporting(bool reporting)
{
    faults.reporting = reporting;
}

static bool in_fresh_host(void)
{
    return runtime_request->mode == REQUEST_ONCE;
}

void faults_write_stack(const uintptr_t *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char line[4200];
        uintptr_t offset;
        const char *module = stack_locate(frames[i], &offset);
        snprintf(line, sizeof line, "    #%zu 0x%zx  (%s+0x%zx)\n", i, (size_t)frames[i],
                 *module ? module : "<unknown module>", (size_t)offset);
        descriptors_report(line, strlen(line));
    }
    descriptors_report("\n", 1);
}

static void write_report(const Failure *failure)
{
    char line[256];
    snprintf(line, sizeof line, "\n==1==ERROR: vivo: %s%s%s\n", failure->kind,
             *failure->detail ? " " : "", failure->detail);
    descriptors_report(line, strlen(line));
    faults_write_stack(faults.stack.frames, faults.stack.count);
    if (failure->in_arena)
        arena_report_write(failure->in_arena);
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

static _Noreturn void fail(const Failure *failure)
{
    shadow_hold();
    /* A ruined stack can make the unwinder fault, which leads here again. */
    const Failure *first = &faults.failure;
    if (faults.failed_serial != shadow_serial()) {
        faults.failed_serial = shadow_serial();
        faults.failure = *failure;
        size_t limit = in_fresh_host() ? STACK_FRAMES_MAX : failure->n_frames;
        if (failure->code_is_inexact)
            stack_capture_from_function(&faults.stack, failure->code, limit);
        else
            stack_capture(&faults.stack, failure->code, limit);
    }
    if (in_fresh_host())
        write_report(first);
    if (faults.stack.count > first->n_frames)
        faults.stack.count = first->n_frames;
    bool by_function = first->outcome == OUTCOME_SLOW || first->outcome == OUTCOME_HUNG ||
                       strcmp(first->kind, "stack-overflow") == 0;
    shadow_end(first->outcome, signature_of(first->kind, by_function));
}

static Failure crash(const char *kind, uintptr_t code, size_t n_frames)
{
    return (Failure){.outcome = OUTCOME_CRASHED, .kind = kind, .code = code, .n_frames = n_frames};
}

void faults_fail(Outcome outcome, const char *kind, const char *detail, uintptr_t address)
{
    bool timed_out = outcome == OUTCOME_SLOW || outcome == OUTCOME_HUNG;
    Failure failure = crash(kind, address, timed_out ? FRAMES_OF_HANG : FRAMES_FROM_LIBRARY);
    failure.outcome = outcome;
    if (in_fresh_host())
        snprintf(failure.detail, sizeof failure.detail, "%s", detail);
    fail(&failure);
}

void faults_fail_by_signal(int number, uintptr_t address)
{
    const char *name = sigabbrev_np(number);
    faults_fail(OUTCOME_CRASHED, name ? name : "signal", "", address);
}

void faults_fail_on_block(const char *kind, uintptr_t address)
{
    Failure failure = crash(kind, (uintptr_t)__builtin_return_address(0), FRAMES_FROM_ALLOCATOR);
    failure.in_arena = address;
    fail(&failure);
}

/* If the access was to the arena, names the failure as the sanitizer would for its own heap.
 * `size` is 0 if it is unknown. */
static bool describe_arena_access(Failure *failure, uintptr_t address, bool writing, size_t size)
{
    ArenaBlock block;
    if (!arena_find(address, &block))
        return false;
    bool after_free = block.freed && address - block.start < block.size;
    failure->kind = after_free ? "heap-use-after-free" : "heap-buffer-overflow";
    failure->in_arena = address;
    const char *access = writing ? "WRITE" : "READ";
    if (in_fresh_host() && size)
        snprintf(failure->detail, sizeof failure->detail, "on address 0x%012zx\n%s of size %zu",
                 (size_t)address, access, size);
    else if (in_fresh_host())
        snprintf(failure->detail, sizeof failure->detail,
                 "on address 0x%012zx\nIt is caused by a %s memory access.", (size_t)address,
                 access);
    return true;
}

/* After a call through a bad pointer, no unwinder knows the frame. So the call is taken back. */
static void return_to_caller(greg_t *registers)
{
    uintptr_t caller = *(const uintptr_t *)registers[REG_RSP];
    if (!stack_module_span(caller).end)
        return;
    registers[REG_RIP] = (greg_t)(caller - 1);
    registers[REG_RSP] += (greg_t)sizeof caller;
}

static void on_fault(int number, siginfo_t *info, void *data)
{
    greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    bool writing = registers[REG_ERR] & FAULT_WAS_WRITE;
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR && writing && rewind_on_fault(address))
        return;
    if (sys_recover_from_fault(data))
        return;
    if (!shadow_running())
        sys_exit(1);
    if (number == SIGSEGV && address == (uintptr_t)registers[REG_RIP])
        return_to_caller(registers);
    uintptr_t code = (uintptr_t)registers[REG_RIP];
    Failure failure = crash(sigabbrev_np(number), code, FRAMES_FROM_FAULT);
    if (number != SIGSEGV && number != SIGBUS)
        fail(&failure);
    if (address + STACK_REACH - (uintptr_t)registers[REG_RSP] < 2 * STACK_REACH)
        failure = crash("stack-overflow", code, FRAMES_FROM_LIBRARY);
    else if (!describe_arena_access(&failure, address, writing, 0) && in_fresh_host())
        snprintf(failure.detail, sizeof failure.detail, "on unknown address 0x%012zx (a %s%s)",
                 (size_t)address, writing ? "WRITE" : "READ",
                 address < PAGE_BYTES && info->si_code != SI_KERNEL ? " near NULL" : "");
    fail(&failure);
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
    if (sanitizer_let_allocations_fail)
        sanitizer_let_allocations_fail(false);
    /* A run in the arena must be like a rewound one. */
    if (in_fresh_host() && !runtime_request->use_arena)
        asan_detect_use_after_return();
}

/* In a fresh host the sanitizer goes on to its report and exits, which the sandbox then sees. */
static void on_sanitizer_error(const Failure *failure)
{
    if (runtime_request && runtime_request->mode == REQUEST_SURVEY) {
        /* The sanitizer ends the process without its exit handlers, which would log the hits. */
        units_log_hits(false);
        request_log(LOG_CRASHED, NULL, 0);
    }
    if (!shadow_running())
        return;
    if (in_fresh_host() && !failure->in_arena)
        faults.reporting = true;
    else
        fail(failure);
}

void __asan_on_error(void)
{
    const char *kind = __asan_get_report_description();
    Failure failure =
        crash(kind ? kind : "address", (uintptr_t)__builtin_return_address(0), FRAMES_FROM_LIBRARY);
    /* Only a bad access comes with its place. */
    if (__asan_get_report_pc()) {
        failure.code = (uintptr_t)__asan_get_report_pc();
        failure.code_is_inexact = true;
        failure.n_frames = FRAMES_FROM_FAULT;
    }
    if (failure.code_is_inexact && strncmp(failure.kind, "heap-", strlen("heap-")) == 0)
        describe_arena_access(&failure, (uintptr_t)__asan_get_report_address(),
                              __asan_get_report_access_type(), __asan_get_report_access_size());
    on_sanitizer_error(&failure);
}

void __ubsan_on_report(void)
{
    Failure failure = crash("undefined", 0, FRAMES_FROM_LIBRARY);
    on_sanitizer_error(&failure);
}
