#include "plugins/runtime/sandbox/sandbox.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/resource.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/files.h"
#include "plugins/runtime/sandbox/filter.h"
#include "plugins/runtime/sandbox/mappings.h"
#include "plugins/runtime/sandbox/places.h"
#include "plugins/runtime/sandbox/process.h"
#include "plugins/runtime/sandbox/shortcuts.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/sandbox/table.h"
#include "plugins/runtime/sandbox/timers.h"

/* Shortcuts share one stack, and cannot deliver a signal. */
static void decide_on_shortcuts(void)
{
    shortcuts_allow(!call_has_threads() && !timers_any());
}

static void on_trap(int number, siginfo_t *info, void *data)
{
    (void)number;
    ucontext_t *context = data;
    greg_t *registers = context->uc_mcontext.gregs;
    if (info->si_arch != AUDIT_ARCH_X86_64) {
        registers[REG_RAX] = -ENOSYS;
        return;
    }
    Syscall call = {
        .number = info->si_syscall,
        .args = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                 registers[REG_R8], registers[REG_R9]},
        .context = context,
    };
    call_lock();
    if (!table_needs_context(call.number))
        shortcuts_count((uintptr_t)registers[REG_RIP] - SYSCALL_INSTRUCTION_BYTES);
    long result = table_handle(&call);
    if (result == CALL_RESTART) {
        registers[REG_RIP] -= SYSCALL_INSTRUCTION_BYTES;
        result = info->si_syscall;
    }
    registers[REG_RAX] = result;
    timers_fire(context);
    decide_on_shortcuts();
    call_unlock();
}

void sandbox_tick(ucontext_t *context)
{
    /* On the runtime's own stack a call is being handled, which sees to the timers itself. */
    uintptr_t stack = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    if (!timers_any() || span_holds(sys_reserved_span(), stack))
        return;
    call_lock();
    timers_fire(context);
    call_unlock();
}

const char *sandbox_enter(bool threaded)
{
    if (threaded)
        call_note_thread();
    process_prepare();
    /* Stand-ins for files are memory, so they count against the same limit. */
    struct rlimit file_size = {runtime_request->memory_limit, runtime_request->memory_limit};
    SYS(prlimit64, 0, RLIMIT_FSIZE, &file_size, NULL);
    files_prepare();
    places_prepare();
    mappings_prepare();
    signals_prepare();
    timers_prepare();
    shortcuts_prepare();
    sys_handle(SIGSYS, on_trap, 0);
    filter_install_backstop();
    if (!filter_install(threaded))
        return "the kernel refuses a seccomp filter";
    return NULL;
}

void sandbox_undo(bool abruptly)
{
    bool made_calls = call_reset();
    descriptors_undo();
    files_undo();
    if (made_calls || abruptly)
        signals_undo(abruptly);
    if (!made_calls)
        return;
    mappings_undo();
    places_undo();
    process_undo();
    timers_undo();
    shortcuts_install();
    decide_on_shortcuts();
}
