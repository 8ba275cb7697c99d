#include "plugins/runtime/stack.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unwind.h>

#include "plugins/runtime/sys.h"

/* How many frames of the runtime and the sanitizer may lie above the start. */
#define SEARCH_DEPTH 24

typedef struct {
    Stack *stack;
    uintptr_t start;
    size_t limit;
    size_t skipped;
} Walk;

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (walk->start && address != walk->start)
        return ++walk->skipped < SEARCH_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
    walk->start = 0;
    if (!address)
        return _URC_END_OF_STACK;
    Stack *stack = walk->stack;
    stack->frames[stack->count] = interrupted ? address : address - 1;
    stack->functions[stack->count++] = _Unwind_GetRegionStart(context);
    return stack->count < walk->limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_capture(Stack *stack, uintptr_t start, size_t limit)
{
    stack->count = 0;
    _Unwind_Backtrace(take_frame, &(Walk){stack, start, limit, 0});
    if (!stack->count && start)
        _Unwind_Backtrace(take_frame, &(Walk){stack, 0, limit, 0});
}

typedef struct {
    uintptr_t address;
    uintptr_t base;
    const char *path;
} Search;

static int check_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    Search *search = data;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->base = module->dlpi_addr;
            search->path = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static const char *program_path(void)
{
    static char path[PATH_MAX];
    if (!path[0])
        SYS(readlink, "/proc/self/exe", path, sizeof path - 1);
    return path;
}

const char *stack_locate(uintptr_t address, uintptr_t *offset)
{
    Search search = {address, 0, NULL};
    dl_iterate_phdr(check_module, &search);
    *offset = address - search.base;
    if (!search.path)
        return "";
    return search.path[0] ? search.path : program_path();
}

void stack_describe_call(LogIndirect *out, uint64_t unit, uint32_t call, const void *target)
{
    uintptr_t offset;
    const char *module = stack_locate((uintptr_t)target, &offset);
    *out = (LogIndirect){.unit = unit, .offset = offset, .call = call};
    snprintf(out->module, sizeof out->module, "%s", module);
}
