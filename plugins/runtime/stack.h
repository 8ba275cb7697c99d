/* Syscall stacks, and the modules that code addresses lie in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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

/* The path of the module that holds `address`, or "", and the address as the module's file has
 * it. */
const char *stack_locate(uintptr_t address, uintptr_t *offset);

/* Says where an indirect call went. */
void stack_describe_call(LogIndirect *out, uint64_t unit, uint32_t call, const void *target);
