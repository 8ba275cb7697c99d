#include "plugins/runtime/sys.h"

#include <dirent.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define RESERVED_BYTES ((size_t)1 << 30)
#define BILLION 1000000000
#define SECONDS_MAX ((uint64_t)1 << 32)
#define RESTORER_FLAG 0x04000000

extern const char sys_signal_return[], sys_copy_start[], sys_copy_end[];
extern char __start_vivo_kept[], __stop_vivo_kept[];

static KEPT_STRUCT
{
    uintptr_t retry_at; /* first: the code below jumps through it */
    Span reserved;
    atomic_size_t used;
}
own KEPT __attribute__((used));

#define FUNCTION(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

// clang-format off
__asm__(".text\n"
        FUNCTION(sys_code_start)
        FUNCTION(sys_call)
        ".cfi_startproc\n"
        "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
        "mov %r8, %r10; mov %r9, %r8; mov 8(%rsp), %r9\n"
        "syscall; ret\n"
        ".cfi_endproc\n"
        FUNCTION(sys_retry_code)
        "syscall; jmp *own(%rip)\n"
        /* Unwinders know a signal frame by these very instructions. */
        "nop\n"
        FUNCTION(sys_signal_return)
        "movq $15, %rax; syscall; hlt\n"
        FUNCTION(sys_code_end)

        FUNCTION(sys_context_save)
        "mov %rbx, (%rdi); mov %rbp, 8(%rdi); mov %r12, 16(%rdi); mov %r13, 24(%rdi)\n"
        "mov %r14, 32(%rdi); mov %r15, 40(%rdi)\n"
        "lea 8(%rsp), %rax; mov %rax, 48(%rdi); mov (%rsp), %rax; mov %rax, 56(%rdi)\n"
        "stmxcsr 64(%rdi); fnstcw 68(%rdi)\n"
        "xor %eax, %eax; ret\n"

        FUNCTION(sys_context_jump)
        "mov (%rdi), %rbx; mov 8(%rdi), %rbp; mov 16(%rdi), %r12; mov 24(%rdi), %r13\n"
        "mov 32(%rdi), %r14; mov 40(%rdi), %r15; mov 48(%rdi), %rsp\n"
        "fnstsw %ax; test %ax, %ax; jz 1f; fninit\n"
        "1: fldcw 68(%rdi); ldmxcsr 64(%rdi)\n"
        "mov $1, %eax; jmp *56(%rdi)\n"

        FUNCTION(sys_copy_checked)
        "mov %rdx, %rcx\n"
        FUNCTION(sys_copy_start)
        "rep movsb\n"
        FUNCTION(sys_copy_end)
        "mov %rdx, %rax; sub %rcx, %rax; ret\n"

        FUNCTION(sys_call_on_stack)
        "mov %rsi, %rsp; xor %ebp, %ebp; call *%rdi; hlt\n");
// clang-format on

void sys_retry_at(uintptr_t address)
{
    own.retry_at = address;
}

void sys_exit(int status)
{
    for (;;)
        SYS(exit_group, status);
}

uint64_t sys_clock(clockid_t clock)
{
    struct timespec now = {0};
    SYS(clock_gettime, clock, &now);
    return sys_nanoseconds(now);
}

uint64_t sys_nanoseconds(struct timespec time)
{
    uint64_t seconds = (uint64_t)time.tv_sec < SECONDS_MAX ? (uint64_t)time.tv_sec : SECONDS_MAX;
    return seconds * BILLION + (uint64_t)time.tv_nsec;
}

struct timespec sys_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / BILLION), (long)(nanoseconds % BILLION)};
}

bool sys_recover_from_fault(ucontext_t *context)
{
    greg_t *next = &context->uc_mcontext.gregs[REG_RIP];
    if (*next != (greg_t)sys_copy_start)
        return false;
    *next = (greg_t)sys_copy_end;
    return true;
}

bool sys_readable(uintptr_t address)
{
    /* The kernel reads the mask before it finds the operation invalid. */
    return PAGE_DOWN(address) &&
           SYS(rt_sigprocmask, -1, PAGE_DOWN(address), NULL, sizeof(uint64_t)) == -EINVAL;
}

bool sys_writable(uintptr_t address)
{
    /* This adds 0 to a word, atomically. */
    uint32_t unused = 0;
    return SYS(futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, PAGE_DOWN(address),
               FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) >= 0;
}

bool sys_page_is_zero(uintptr_t page)
{
    const uint64_t *words = (const uint64_t *)page;
    uint64_t bits = 0;
    for (size_t i = 0; i < PAGE_BYTES / sizeof *words; i++)
        bits |= words[i];
    return bits == 0;
}

bool sys_has_other_threads(void)
{
    struct stat tasks = {0};
    SYS(stat, "/proc/self/task", &tasks);
    return tasks.st_nlink > 3; /* ".", ".." and a link for each thread */
}

void sys_list_numbers(int folder, void (*visit)(int number, void *data), void *data)
{
    _Alignas(8) char entries[4096];
    for (long size; (size = SYS(getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((struct dirent64 *)(entries + at))->d_name;
            if (name[0] != '.')
                visit((int)strtoul(name, NULL, 10), data);
        }
    }
}

void sys_handle(int number, void (*handler)(int, siginfo_t *, void *), uint64_t mask)
{
    SysAction action = {(void *)handler, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | RESTORER_FLAG,
                        sys_signal_return, mask};
    SYS(rt_sigaction, number, &action, NULL, sizeof action.mask);
}

Span sys_reserved_span(void)
{
    if (!own.reserved.start) {
        long start = SYS(mmap, NULL, RESERVED_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (sys_failed(start))
            sys_exit(127);
        own.reserved = (Span){(uintptr_t)start, (uintptr_t)start + RESERVED_BYTES};
    }
    return own.reserved;
}

void *sys_reserve(size_t size)
{
    uintptr_t base = sys_reserved_span().start;
    size_t offset = atomic_fetch_add(&own.used, PAGE_UP(size));
    if (offset + size > RESERVED_BYTES)
        sys_exit(127);
    return (void *)(base + offset);
}

Span sys_kept_span(void)
{
    return (Span){(uintptr_t)__start_vivo_kept, (uintptr_t)__stop_vivo_kept};
}

uint64_t sys_hash(uint64_t seed, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        uint64_t word;
        __builtin_memcpy(&word, bytes, sizeof word);
        seed = sys_mix(seed, word);
    }
    for (size_t i = 0; i < size; i++)
        seed = sys_mix(seed, bytes[i]);
    return seed;
}
