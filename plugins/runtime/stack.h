/* Call stacks, and the modules that code addresses lie in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "plugins/runtime/sys.h"
#include "plugins/wire/request.h"

#define STACK_FRAMES_MAX 64

typedef struct {
    size_t count;
    uintptr_t frames[STACK_FRAMES_MAX]; /* innermost first; each lies within its instruction */
    uintptr_t functions[STACK_FRAMES_MAX];
} Stack;

/* Up to `limit` frames from the one that runs at, or returns to, `start`; from the caller if that
 * is 0 or not found. It sees through signal handlers and code without frame pointers. */
void stack_capture(Stack *stack, uintptr_t start, size_t limit);

/* As stack_capture, for an address within a function that is still running but has left that
 * place: the sanitizer gives such for errors in functions of libc. */
void stack_capture_from_function(Stack *stack, uintptr_t inside, size_t limit);

/* Up to `limit` frames from the caller on, by frame pointers, in a fraction of the time. It loses
 * its way in code that has none. Only after maps_freeze. Returns how many there are. */
size_t stack_capture_quickly(uintptr_t *frames, size_t limit);

typedef struct {
    uintptr_t function; /* where it starts */
    Span span;          /* up to and including the return address */
} StackFrame;

/* The frame of this thread that holds `address`; all zeros if there is none. */
StackFrame stack_frame_holding(uintptr_t address);

/* The path of the module that holds `address`, or "", and the address as the module's file has
 * it. */
const char *stack_locate(uintptr_t address, uintptr_t *offset);

/* All that is loaded of the module that holds `address`. */
Span stack_module_span(uintptr_t address);

/* Says where an indirect call went. */
void stack_describe_call(LogIndirect *out, uint64_t unit, uint32_t call, const void *target);
