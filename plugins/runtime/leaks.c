#include "plugins/runtime/leaks.h"

#include <stdlib.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"

/* More than the checker's own frames take. */
#define CLEARED_STACK_BYTES ((size_t)16 << 10)

/* Its `function` is 0 if the frame must stay visible. */
static StackFrame point;

/* A program that gives up does not clean up. Whether its variables are still found then is up to
 * the optimiser, since `exit` does not return. */
static void check_at_exit(int status, void *unused)
{
    (void)unused;
    if (status == 0)
        leaks_check();
}

void leaks_prepare(const void *parameters)
{
    if (!runtime_request->check_leaks)
        return;
    /* A test may give up on a strange input with any status. */
    if (runtime_request->until != REQUEST_UNTIL_RETURN &&
        runtime_request->host_role != HOST_ROLE_GUEST)
        on_exit(check_at_exit, NULL);
    if (!parameters || !runtime_request->point_owns_frame)
        return;
    /* The parameters lie in the frame of a helper that the point has called. */
    StackFrame helper = stack_frame_holding((uintptr_t)parameters);
    point = stack_frame_holding(helper.span.end);
}

/* What functions have left below the stack pointer would show through the checker's frames. */
static __attribute__((noinline)) void clear_unused_stack(void)
{
    char unused[CLEARED_STACK_BYTES];
    sys_fill(unused, 0, sizeof unused);
}

static bool has_leaked(void)
{
    clear_unused_stack();
    return __lsan_do_recoverable_leak_check() != 0;
}

/* An inverted pointer points at nothing. Doing it twice restores the words. */
static void invert(Span span)
{
    for (uintptr_t at = span.start; at < span.end; at += sizeof at)
        *(volatile uintptr_t *)at = ~*(volatile uintptr_t *)at;
}

static __attribute__((noinline)) bool has_leaked_without_frames(void)
{
    /* A frame ends with its caller's frame pointer and its return address. */
    uintptr_t own_end = (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t);
    Span stack = {own_end, point.span.end};
    invert(stack);
    bool leaked = has_leaked();
    invert(stack);
    return leaked;
}

/* The compiler saves the registers in this frame, which is then hidden with the others. */
static __attribute__((noinline)) bool has_leaked_without_registers(void)
{
    __asm__ volatile(".irp r,rbx,r12,r13,r14,r15\n xor %%\\r,%%\\r\n .endr\n"
                     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %%xmm\\n,%%xmm\\n\n .endr"
                     :
                     :
                     : "rbx", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",
                       "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
                       "xmm14", "xmm15", "cc");
    /* Volatile, since a tail call would restore them first. */
    volatile bool leaked = has_leaked_without_frames();
    return leaked;
}

/* After its return or a longjmp it is not. */
static bool point_is_on_stack(void)
{
    if (!point.function || shadow_has_returned())
        return false;
    StackFrame now = stack_frame_holding(point.span.end - 1);
    return now.function == point.function && now.span.end == point.span.end;
}

void leaks_check(void)
{
    if (!__lsan_do_recoverable_leak_check)
        return;
    /* The watchdog must not unwind frames that are hidden. */
    faults_set_reporting(true);
    if (point_is_on_stack() ? has_leaked_without_registers() : has_leaked())
        shadow_end(OUTCOME_CRASHED, 0);
    faults_set_reporting(false);
}
