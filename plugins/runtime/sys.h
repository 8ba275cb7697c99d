/* The runtime's own access to the kernel and the processor. It passes by libc, errno, the
 * sanitizers' interceptors and the sandbox, and so leaves the host's state as it is. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#define PAGE_BYTES ((uintptr_t)4096)
#define PAGE_DOWN(address) ((uintptr_t)(address) & ~(PAGE_BYTES - 1))
#define PAGE_UP(address) PAGE_DOWN((uintptr_t)(address) + PAGE_BYTES - 1)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `static KEPT_STRUCT {...} name KEPT;` is state that a rewind leaves alone. */
#define KEPT_STRUCT struct __attribute__((aligned(4096)))
#define KEPT __attribute__((section("vivo_kept")))

typedef struct {
    uintptr_t start;
    uintptr_t end;
} Span;

static inline bool span_holds(Span span, uintptr_t address)
{
    return address >= span.start && address < span.end;
}

/* A system call, which the sandbox lets through. A failure is a negative errno. */
long sys_call(long number, long a, long b, long c, long d, long e, long f);
#define SYS_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(name, ...) SYS_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline bool sys_failed(long result)
{
    return result < 0 && result > -4096;
}

/* The code from which system calls pass. */
extern const char sys_code_start[], sys_code_end[];

/* Code that makes the system call which the registers hold, then goes on at the address given. */
extern const char sys_retry_code[];
void sys_retry_at(uintptr_t address);

_Noreturn void sys_exit(int status);
uint64_t sys_clock(clockid_t clock); /* in nanoseconds */

/* A duration of more than a century counts as one. */
uint64_t sys_nanoseconds(struct timespec time);
struct timespec sys_timespec(uint64_t nanoseconds);

/* Whether the page that holds `address` may be read, or written, as it is protected now. */
bool sys_readable(uintptr_t address);
bool sys_writable(uintptr_t address);

bool sys_page_is_zero(uintptr_t page);

bool sys_has_other_threads(void);

/* Visits the numbered entries of an open folder of /proc. */
void sys_list_numbers(int folder, void (*visit)(int number, void *data), void *data);

/* The kernel's struct sigaction. */
typedef struct {
    void *handler;
    unsigned long flags;
    const void *restorer;
    uint64_t mask;
} SysAction;

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

/* The handler runs on the alternate stack, with `mask` blocked, but not its own signal. */
void sys_handle(int number, void (*handler)(int, siginfo_t *, void *), uint64_t mask);

/* Zeroed memory that a rewind leaves alone, and that is never given back. */
void *sys_reserve(size_t size);

/* All that a rewind must leave alone: the KEPT state, and what sys_reserve hands out. */
Span sys_kept_span(void);
Span sys_reserved_span(void);

static inline void sys_copy(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* The same where either address may be bad. Returns how many bytes were copied. */
size_t sys_copy_checked(void *to, const void *from, size_t size);

/* For the handler of faults: true if this one was within sys_copy_checked, which now goes on. */
bool sys_recover_from_fault(ucontext_t *context);

static inline void sys_fill(void *to, uint8_t byte, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

uint64_t sys_hash(uint64_t seed, const void *data, size_t size);

static inline uint64_t sys_mix(uint64_t seed, uint64_t value)
{
    uint64_t mixed = (seed ^ value) * 0x9e3779b97f4a7c15U;
    return (mixed ^ mixed >> 29) + 1;
}

/* The registers that a call preserves, with the floating-point environment. */
typedef struct {
    uint64_t registers[8];
    uint32_t mxcsr;
    uint16_t x87_control;
} SysContext;

/* As setjmp and longjmp. */
__attribute__((returns_twice)) int sys_context_save(SysContext *context);
_Noreturn void sys_context_jump(const SysContext *context);

_Noreturn void sys_call_on_stack(void (*function)(void), void *top);
