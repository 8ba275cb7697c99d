/* Functions that take the place of AddressSanitizer's, and pass on to them. They are an object of
 * their own, so that a program that defines one of them itself can be linked without. */

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/runtime/arena.h"
#include "plugins/runtime/shadow.h"

void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *block, size_t size);
void *__interceptor_reallocarray(void *block, size_t count, size_t size);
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

VIVO_EXPORT void *malloc(size_t size)
{
    void *block = __vivo_arena_allocate(size, false);
    return block ? block : __interceptor_malloc(size);
}

VIVO_EXPORT void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    void *block =
        __builtin_mul_overflow(nmemb, size, &total) ? NULL : __vivo_arena_allocate(total, true);
    return block ? block : __interceptor_calloc(nmemb, size);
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

VIVO_EXPORT void *realloc(void *ptr, size_t size)
{
    size_t old_size = 0;
    bool in_arena = __vivo_arena_size(ptr, &old_size);
    void *block = size || !ptr ? __vivo_arena_allocate(size, false) : NULL;
    if (!in_arena && (!block || (ptr && !__sanitizer_get_ownership(ptr))))
        return reallocate_in_sanitizer(ptr, size);
    if (!block && size && !(block = __interceptor_malloc(size)))
        return NULL;
    if (ptr && !in_arena)
        old_size = __interceptor_malloc_usable_size(ptr);
    /* Not memcpy: the byte of an empty argument is poisoned. */
    void *to = block;
    const void *from = ptr;
    size_t count = old_size < size ? old_size : size;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    free(ptr);
    return block;
}

VIVO_EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(nmemb, size, &total))
        return __interceptor_reallocarray(NULL, nmemb, size);
    return realloc(ptr, total);
}

VIVO_EXPORT size_t malloc_usable_size(void *ptr)
{
    size_t size;
    return __vivo_arena_size(ptr, &size) ? size : __interceptor_malloc_usable_size(ptr);
}

VIVO_EXPORT char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = __vivo_arena_allocate(size, false);
    return copy ? memcpy(copy, s, size) : __interceptor_strdup(s);
}

VIVO_EXPORT char *strndup(const char *string, size_t n)
{
    size_t length = strnlen(string, n);
    char *copy = __vivo_arena_allocate(length + 1, true);
    return copy ? memcpy(copy, string, length) : __interceptor_strndup(string, n);
}

/* The sandbox cannot take in a thread that has SIGSYS blocked, as worker threads often have. */
VIVO_EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    if (!newmask || how == SIG_UNBLOCK)
        return __interceptor_pthread_sigmask(how, newmask, oldmask);
    sigset_t mask = *newmask;
    sigdelset(&mask, SIGSYS);
    return __interceptor_pthread_sigmask(how, &mask, oldmask);
}
