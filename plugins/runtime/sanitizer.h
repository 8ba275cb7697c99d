/* The parts of the sanitizers' interfaces that the runtime uses. Each function is NULL in a host
 * that was built without its sanitizer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugins/runtime/sys.h"
#include "plugins/wire/unit.h"

#define OPTIONAL __attribute__((weak, visibility("default")))

OPTIONAL void *__asan_get_report_pc(void);
OPTIONAL const char *__asan_get_report_description(void);
OPTIONAL void *__asan_get_report_address(void);
OPTIONAL int __asan_get_report_access_type(void); /* 1 for a write */
OPTIONAL size_t __asan_get_report_access_size(void);
OPTIONAL void __lsan_disable(void);
OPTIONAL void __lsan_enable(void);
OPTIONAL int __lsan_do_recoverable_leak_check(void);

/* While it is not 0, functions keep their variables where a use after their return is seen. */
extern OPTIONAL int __asan_option_detect_stack_use_after_return;

/* Changes the option allocator_may_return_null in a running program. It has no public name. */
OPTIONAL void sanitizer_let_allocations_fail(bool may_fail) __asm__(
    "_ZN11__sanitizer25SetAllocatorMayReturnNullEb");

/* The sanitizers call these. */
VIVO_EXPORT void __asan_on_error(void);
VIVO_EXPORT void __ubsan_on_report(void);

/* AddressSanitizer keeps a shadow byte for each granule: 0 if all of it may be used, else the
 * number of its first bytes that may, else a negative reason. */
#define ASAN_GRANULE 8
#define ASAN_SHADOW_OFFSET ((uintptr_t)0x7fff8000)
#define ASAN_SHADOW_END ((uintptr_t)0x10007fff8000)
#define ASAN_HEAP_REDZONE 0xfa
#define ASAN_HEAP_FREED 0xfd

static inline bool asan_present(void)
{
    return __asan_get_report_pc != NULL;
}

/* For the functions that are entered from here on. It writes to too many pages for a rewind. */
static inline void asan_detect_use_after_return(void)
{
    if (&__asan_option_detect_stack_use_after_return)
        __asan_option_detect_stack_use_after_return = 1;
}

static inline uint8_t *asan_shadow(uintptr_t address)
{
    return (uint8_t *)(address / ASAN_GRANULE + ASAN_SHADOW_OFFSET);
}

/* A string instruction takes long to start, and the end of a loop is hard to predict. So a short
 * run is filled from both ends, by stores that may overlap. */
static inline void asan_fill_shadow(uint8_t *shadow, uint8_t byte, size_t count)
{
    if (count > 32) {
        sys_fill(shadow, byte, count);
    } else if (count >= 16) {
        __builtin_memset(shadow, byte, 16);
        __builtin_memset(shadow + count - 16, byte, 16);
    } else if (count >= 8) {
        __builtin_memset(shadow, byte, 8);
        __builtin_memset(shadow + count - 8, byte, 8);
    } else if (count >= 4) {
        __builtin_memset(shadow, byte, 4);
        __builtin_memset(shadow + count - 4, byte, 4);
    } else if (count > 0) {
        shadow[0] = byte;
        shadow[count / 2] = byte;
        shadow[count - 1] = byte;
    }
}

/* These two take the start of a granule. The first rounds `size` up to whole granules. */
static inline void asan_poison(uintptr_t start, size_t size, uint8_t reason)
{
    asan_fill_shadow(asan_shadow(start), reason, (size + ASAN_GRANULE - 1) / ASAN_GRANULE);
}

static inline void asan_unpoison(uintptr_t start, size_t size)
{
    asan_fill_shadow(asan_shadow(start), 0, size / ASAN_GRANULE);
    if (size % ASAN_GRANULE)
        *asan_shadow(start + size) = size % ASAN_GRANULE;
}
