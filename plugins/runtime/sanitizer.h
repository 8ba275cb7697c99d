/* The parts of the sanitizers' interfaces that the runtime uses. Each function is NULL in a host
 * that was built without its sanitizer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugins/wire/unit.h"

#define OPTIONAL __attribute__((weak, visibility("default")))

OPTIONAL void *__asan_get_report_pc(void);
OPTIONAL const char *__asan_get_report_description(void);
OPTIONAL void __lsan_disable(void);
OPTIONAL void __lsan_enable(void);
OPTIONAL int __lsan_do_recoverable_leak_check(void);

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

static inline uint8_t *asan_shadow(uintptr_t address)
{
    return (uint8_t *)(address / ASAN_GRANULE + ASAN_SHADOW_OFFSET);
}
