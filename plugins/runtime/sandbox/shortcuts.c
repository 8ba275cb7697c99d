#include "plugins/runtime/sandbox/shortcuts.h"

#include <sys/mman.h>

#include "plugins/runtime/code.h"
#include "plugins/runtime/maps.h"
#include "plugins/runtime/sandbox/table.h"

#define SITES_MAX 64
#define TRAPS_TO_PAY 32 /* changing the code costs about as much as this many */
#define STACK_BYTES ((size_t)256 << 10)
#define STUB_BYTES 64
#define STUB_SEARCH_STEP ((uintptr_t)16 << 20)
#define STUB_SEARCH_STEPS 100
#define BRANCH_REACH 2048 /* no function that makes a system call is longer */

typedef struct {
    uintptr_t address;
    uint32_t traps;
    bool settled; /* changed, or found unfit */
} Site;

static KEPT_STRUCT
{
    /* The code below knows where these three are. */
    uintptr_t stack_top;
    uintptr_t host_stack;
    bool allowed;

    bool any_due;
    uintptr_t stubs; /* a page near the first site, or 0 */
    Site sites[SITES_MAX];
    size_t n_sites;
}
shortcuts KEPT __attribute__((used));

/* As the code below pushes them. */
typedef struct {
    long number_and_result;
    long args[6];
    uintptr_t resume;
} SavedRegisters;

extern const char shortcut_entry[];

__attribute__((used)) static void handle_shortcut(SavedRegisters *saved)
{
    Syscall call = {.number = saved->number_and_result};
    if (table_needs_context(call.number))
        return;
    for (size_t i = 0; i < COUNT_OF(call.args); i++)
        call.args[i] = saved->args[i];
    call_lock();
    saved->number_and_result = table_handle(&call);
    saved->resume += SYSCALL_INSTRUCTION_BYTES;
    call_unlock();
}

/* A stub jumps here with its own `syscall` in rcx and the site in r11. A system call spoils those
 * two and keeps all other registers, so this must too. An unwinder sees a call from the site. */
// clang-format off
__asm__(".text\n"
        "shortcut_entry:\n"
        "cmpb $0, shortcuts+16(%rip); jne 1f; jmp *%rcx\n"
        "1: movb $0, shortcuts+16(%rip)\n"
        "mov %rsp, shortcuts+8(%rip); mov shortcuts(%rip), %rsp\n"
        "push %rbx; push %r12; mov shortcuts+8(%rip), %rbx; mov %r11, %r12\n"
        ".cfi_startproc; .cfi_def_cfa %rbx, 0; .cfi_register %rip, %r12\n"
        "push %rcx; push %r9; push %r8; push %r10; push %rdx; push %rsi; push %rdi; push %rax\n"
        "mov %rsp, %rdi; sub $256, %rsp\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n movaps %xmm\\n, 16*\\n(%rsp)\n .endr\n"
        "call handle_shortcut\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n movaps 16*\\n(%rsp), %xmm\\n\n .endr\n"
        "add $256, %rsp\n"
        "pop %rax; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9; pop %rcx\n"
        ".cfi_endproc\n"
        "pop %r12; pop %rbx; mov shortcuts+8(%rip), %rsp\n"
        "movb $1, shortcuts+16(%rip); jmp *%rcx\n");
// clang-format on

typedef struct __attribute__((packed)) {
    uint8_t load_site[2];
    uint64_t site;
    uint8_t load_resume[7];
    uint8_t jump_to_entry[6];
    uint64_t entry;
    uint8_t rest[8 + CODE_JUMP_BYTES]; /* the site's two instructions, and a jump back */
} Stub;

_Static_assert(sizeof(Stub) <= STUB_BYTES && SITES_MAX * STUB_BYTES <= PAGE_BYTES, "stubs fit");

void shortcuts_prepare(void)
{
    shortcuts.stack_top = (uintptr_t)sys_reserve(STACK_BYTES) + STACK_BYTES;
}

void shortcuts_allow(bool allowed)
{
    shortcuts.allowed = allowed;
}

void shortcuts_count(uintptr_t address)
{
    size_t i = 0;
    while (i < shortcuts.n_sites && shortcuts.sites[i].address != address)
        i++;
    if (i == SITES_MAX)
        return;
    if (i == shortcuts.n_sites)
        shortcuts.sites[shortcuts.n_sites++].address = address;
    if (++shortcuts.sites[i].traps == TRAPS_TO_PAY)
        shortcuts.any_due = true;
}

/* The length of the `syscall` and of a `cmp $constant, %rax` or `%eax` after it; or 0. */
static size_t replaceable_length(const uint8_t *code)
{
    if (code[0] != 0x0f || code[1] != 0x05)
        return 0;
    if (code[2] == 0x48 && code[3] == 0x3d)
        return 8;
    return code[2] == 0x3d ? 7 : 0;
}

/* Where the bytes lead if they are a jump, or else 0. They may be no instruction at all. */
static uintptr_t possible_target(const uint8_t *code)
{
    if (code[0] == 0xeb || (code[0] & 0xf0) == 0x70)
        return (uintptr_t)code + 2 + (int8_t)code[1];
    if (code[0] != 0xe9 && !(code[-1] == 0x0f && (code[0] & 0xf0) == 0x80))
        return 0;
    int32_t distance;
    __builtin_memcpy(&distance, code + 1, sizeof distance);
    return (uintptr_t)code + CODE_JUMP_BYTES + distance;
}

/* A jump to the `cmp` would land within the new instruction. Code that was loaded after the point
 * is gone by now. */
static bool is_safe_to_change(uintptr_t site)
{
    const Mapping *mapping = maps_find(site);
    if (!mapping || mapping->protection != (PROT_READ | PROT_EXEC) ||
        site - mapping->span.start <= BRANCH_REACH ||
        mapping->span.end - site <= BRANCH_REACH + CODE_JUMP_BYTES)
        return false;
    for (uintptr_t at = site - BRANCH_REACH; at < site + BRANCH_REACH; at++) {
        if (possible_target((const uint8_t *)at) == site + SYSCALL_INSTRUCTION_BYTES)
            return false;
    }
    return true;
}

/* Libraries lie just below a gap, above which is the stack. */
static uintptr_t map_page_near(uintptr_t site)
{
    for (uintptr_t step = 1; step <= STUB_SEARCH_STEPS; step++) {
        long page =
            SYS(mmap, PAGE_DOWN(site) + step * STUB_SEARCH_STEP, PAGE_BYTES, PROT_READ | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (!sys_failed(page))
            return (uintptr_t)page;
    }
    return 0;
}

static void install(uintptr_t site, size_t index)
{
    if (!is_safe_to_change(site))
        return;
    size_t length = replaceable_length((const uint8_t *)site);
    if (length && !shortcuts.stubs)
        shortcuts.stubs = map_page_near(site);
    if (!length || !shortcuts.stubs)
        return;
    Stub stub = {
        .load_site = {0x49, 0xbb}, /* movabs $site, %r11 */
        .site = site + SYSCALL_INSTRUCTION_BYTES,
        .load_resume = {0x48, 0x8d, 0x0d, 14, 0, 0, 0}, /* lea rest(%rip), %rcx */
        .jump_to_entry = {0xff, 0x25, 0, 0, 0, 0},      /* jmp *entry(%rip) */
        .entry = (uintptr_t)shortcut_entry,
    };
    uintptr_t address = shortcuts.stubs + index * STUB_BYTES;
    uintptr_t jump_back = address + offsetof(Stub, rest) + length;
    uint8_t jump[CODE_JUMP_BYTES];
    sys_copy(stub.rest, (const void *)site, length);
    if (code_encode_jump(stub.rest + length, jump_back, site + length) &&
        code_encode_jump(jump, site, address) && code_write(address, &stub, sizeof stub))
        code_write(site, jump, sizeof jump);
}

void shortcuts_install(void)
{
    for (size_t i = 0; shortcuts.any_due && i < shortcuts.n_sites; i++) {
        Site *site = &shortcuts.sites[i];
        if (site->traps >= TRAPS_TO_PAY && !site->settled) {
            site->settled = true;
            install(site->address, i);
        }
    }
    shortcuts.any_due = false;
}
