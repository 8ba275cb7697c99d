/* Functions that take the place of AddressSanitizer's, and pass on to them. They are an object of
 * their own, so that a program that defines one of them itself can be linked without. */

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/runtime/allocations.h"
#include "plugins/runtime/arena.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *block, size_t size);
void *__interceptor_reallocarray(void *block, size_t count, size_t size);
void *__interceptor_memalign(size_t alignment, size_t size);
void *__interceptor_aligned_alloc(size_t alignment, size_t size);
int __interceptor_posix_memalign(void **block, size_t alignment, size_t size);
void __interceptor_free(void *block);
size_t __interceptor_malloc_usable_size(const void *block);
char *__interceptor_strdup(const char *text);
char *__interceptor_strndup(const char *text, size_t limit);
int __interceptor_pthread_sigmask(int how, const sigset_t *set, sigset_t *old);
int __sanitizer_get_ownership(const void *block);
VIVO_EXPORT const char *__asan_default_options(void);

/* A build runs the tools that it has just made, and they need not free anything. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:detect_odr_violation=0";
}

/* Inlined, so that the return address is that of the function which the program has called. */
static inline __attribute__((always_inline)) bool is_to_fail(size_t size)
{
    return __vivo_counts_allocations &&
           __vivo_allocation_fails(size, (uintptr_t)__builtin_return_address(0));
}

static inline __attribute__((always_inline)) void *allocate(size_t size)
{
    void *block = __vivo_arena_allocate(size, ARENA_ANY_ALIGNMENT, false);
    return block ? block : __interceptor_malloc(size);
}

VIVO_EXPORT void *malloc(size_t size)
{
    return is_to_fail(size) ? NULL : allocate(size);
}

VIVO_EXPORT void *calloc(size_t nmemb, size_t size)
{
    if (is_to_fail(nmemb * size))
        return NULL;
    size_t total;
    void *block = NULL;
    if (!__builtin_mul_overflow(nmemb, size, &total))
        block = __vivo_arena_allocate(total, ARENA_ANY_ALIGNMENT, true);
    return block ? block : __interceptor_calloc(nmemb, size);
}

/* A wrong alignment is left to the sanitizer, which reports it. */
static void *allocate_aligned(size_t alignment, size_t size)
{
    if (__builtin_popcountl(alignment) != 1)
        return NULL;
    if (alignment < ARENA_ANY_ALIGNMENT)
        alignment = ARENA_ANY_ALIGNMENT;
    return __vivo_arena_allocate(size, alignment, false);
}

VIVO_EXPORT void *memalign(size_t alignment, size_t size)
{
    if (is_to_fail(size))
        return NULL;
    void *block = allocate_aligned(alignment, size);
    return block ? block : __interceptor_memalign(alignment, size);
}

VIVO_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    if (is_to_fail(size))
        return NULL;
    void *block = alignment && size % alignment == 0 ? allocate_aligned(alignment, size) : NULL;
    return block ? block : __interceptor_aligned_alloc(alignment, size);
}

VIVO_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (is_to_fail(size))
        return ENOMEM;
    void *block = alignment >= sizeof(void *) ? allocate_aligned(alignment, size) : NULL;
    if (!block)
        return __interceptor_posix_memalign(memptr, alignment, size);
    *memptr = block;
    return 0;
}

/* A fuzzed buffer is a copy of the host's. Whoever frees one of the two frees both. */
static void free_partners(const void *freed)
{
    for (void *partner; (partner = __vivo_next_to_free(freed));)
        free(partner);
}

VIVO_EXPORT void free(void *ptr)
{
    if (!__vivo_arena_free(ptr))
        __interceptor_free(ptr);
    free_partners(ptr);
}

static void *reallocate_in_sanitizer(void *ptr, size_t size)
{
    void *block = __interceptor_realloc(ptr, size);
    if (block || !size)
        free_partners(ptr);
    return block;
}

/* Not memcpy, which is checked: parts of a block may be poisoned. */
static void *move_block(void *to, size_t new_size, void *from, size_t old_size)
{
    sys_copy(to, from, old_size < new_size ? old_size : new_size);
    free(from);
    return to;
}

/* The old block and the new one can each be the arena's or the sanitizer's. */
static inline __attribute__((always_inline)) void *reallocate(void *ptr, size_t size)
{
    size_t old_size;
    if (__vivo_arena_size(ptr, true, &old_size)) {
        if (!size) {
            free(ptr);
            return NULL;
        }
        void *block = allocate(size);
        return block ? move_block(block, size, ptr, old_size) : NULL;
    }
    void *block = size || !ptr ? __vivo_arena_allocate(size, ARENA_ANY_ALIGNMENT, false) : NULL;
    if (block && !ptr)
        return block;
    if (!block || !__sanitizer_get_ownership(ptr))
        return reallocate_in_sanitizer(ptr, size);
    return move_block(block, size, ptr, __interceptor_malloc_usable_size(ptr));
}

/* For a size of 0, NULL would mean that the block has been freed. */
VIVO_EXPORT void *realloc(void *ptr, size_t size)
{
    return size && is_to_fail(size) ? NULL : reallocate(ptr, size);
}

VIVO_EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(nmemb, size, &total))
        return __interceptor_reallocarray(NULL, nmemb, size);
    return total && is_to_fail(total) ? NULL : reallocate(ptr, total);
}

VIVO_EXPORT size_t malloc_usable_size(void *ptr)
{
    size_t size;
    return __vivo_arena_size(ptr, false, &size) ? size : __interceptor_malloc_usable_size(ptr);
}

VIVO_EXPORT char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    if (is_to_fail(size))
        return NULL;
    char *copy = __vivo_arena_allocate(size, ARENA_ANY_ALIGNMENT, false);
    return copy ? memcpy(copy, s, size) : __interceptor_strdup(s);
}

VIVO_EXPORT char *strndup(const char *string, size_t n)
{
    size_t length = strnlen(string, n);
    if (is_to_fail(length + 1))
        return NULL;
    char *copy = __vivo_arena_allocate(length + 1, ARENA_ANY_ALIGNMENT, true);
    return copy ? memcpy(copy, string, length) : __interceptor_strndup(string, n);
}

/* The sandbox cannot confine a thread that blocks SIGSYS, as worker threads often do. */
VIVO_EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    if (!newmask || how == SIG_UNBLOCK)
        return __interceptor_pthread_sigmask(how, newmask, oldmask);
    sigset_t mask = *newmask;
    sigdelset(&mask, SIGSYS);
    return __interceptor_pthread_sigmask(how, &mask, oldmask);
}
