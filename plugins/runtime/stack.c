#include "plugins/runtime/stack.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unwind.h>

#include "plugins/runtime/maps.h"
#include "plugins/runtime/sys.h"

/* How many frames of the runtime and the sanitizer may lie above the start. */
#define SEARCH_DEPTH 24

typedef struct {
    Stack *stack;
    uintptr_t start;
    size_t limit;
    size_t skipped;
    bool by_function; /* `start` is that of a function */
} Walk;

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    uintptr_t place = walk->by_function ? _Unwind_GetRegionStart(context) : address;
    if (walk->start && place != walk->start)
        return ++walk->skipped < SEARCH_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
    walk->start = 0;
    if (!address)
        return _URC_END_OF_STACK;
    Stack *stack = walk->stack;
    stack->frames[stack->count] = interrupted ? address : address - 1;
    stack->functions[stack->count++] = _Unwind_GetRegionStart(context);
    return stack->count < walk->limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void capture(Walk walk)
{
    Walk from_caller = {.stack = walk.stack, .limit = walk.limit};
    bool has_start = walk.start != 0;
    walk.stack->count = 0;
    _Unwind_Backtrace(take_frame, &walk);
    if (!walk.stack->count && has_start)
        _Unwind_Backtrace(take_frame, &from_caller);
}

void stack_capture(Stack *stack, uintptr_t start, size_t limit)
{
    capture((Walk){.stack = stack, .start = start, .limit = limit});
}

void stack_capture_from_function(Stack *stack, uintptr_t inside, size_t limit)
{
    uintptr_t function = (uintptr_t)_Unwind_FindEnclosingFunction((void *)inside);
    capture((Walk){.stack = stack, .start = function, .limit = limit, .by_function = true});
}

size_t stack_capture_quickly(uintptr_t *frames, size_t limit)
{
    /* A frame starts with its caller's frame pointer and its return address. */
    const uintptr_t *frame = __builtin_frame_address(0);
    const Mapping *stack = maps_find((uintptr_t)frame);
    size_t count = 0;
    while (stack && count < limit && frame[1] >= PAGE_BYTES) {
        frames[count++] = frame[1] - 1;
        uintptr_t next = frame[0];
        if (next <= (uintptr_t)frame || next > stack->span.end - 2 * sizeof next ||
            next % sizeof next)
            break;
        frame = (const uintptr_t *)next;
    }
    return count;
}

typedef struct {
    uintptr_t address;
    StackFrame frame;
} FrameSearch;

/* A frame's end is known only at its caller. */
static _Unwind_Reason_Code check_frame(struct _Unwind_Context *context, void *data)
{
    FrameSearch *search = data;
    uintptr_t stack_pointer = _Unwind_GetCFA(context);
    if (stack_pointer > search->address) {
        search->frame.span.end = stack_pointer;
        return _URC_END_OF_STACK;
    }
    search->frame = (StackFrame){_Unwind_GetRegionStart(context), {stack_pointer, 0}};
    return _URC_NO_REASON;
}

StackFrame stack_frame_holding(uintptr_t address)
{
    FrameSearch search = {.address = address};
    _Unwind_Backtrace(check_frame, &search);
    if (!search.frame.function || !search.frame.span.end)
        return (StackFrame){0};
    return search.frame;
}

typedef struct {
    uintptr_t address;
    uintptr_t base;
    const char *path;
    uintptr_t end;
} Search;

static uintptr_t module_end(const struct dl_phdr_info *module)
{
    uintptr_t end = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    return end;
}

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
            search->end = module_end(module);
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
    Search search = {.address = address};
    dl_iterate_phdr(check_module, &search);
    *offset = address - search.base;
    if (!search.path)
        return "";
    return search.path[0] ? search.path : program_path();
}

Span stack_module_span(uintptr_t address)
{
    Search search = {.address = address};
    dl_iterate_phdr(check_module, &search);
    return (Span){search.base, search.end};
}

void stack_describe_call(LogIndirect *out, uint64_t unit, uint32_t call, const void *target)
{
    uintptr_t offset;
    const char *module = stack_locate((uintptr_t)target, &offset);
    *out = (LogIndirect){.unit = unit, .offset = offset, .call = call};
    snprintf(out->module, sizeof out->module, "%s", module);
}
