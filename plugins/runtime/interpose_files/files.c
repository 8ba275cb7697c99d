/* Functions that take the place of libc's, tell the runtime which file the host is about to use,
 * and pass on. In the executable they also serve its shared libraries, instrumented or not. They
 * are an object of their own, so that a program that defines one of them can be linked without. */

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "plugins/wire/unit.h"

#define CALLER() ((uintptr_t)__builtin_return_address(0))

/* A function that is passed on to. It is looked up at its first call. */
typedef struct {
    const char *name;
    void *sanitizers; /* the sanitizer's own version, which must not be passed by; or NULL */
    void *next;
} Original;

#define ORIGINAL(function)                                            \
    extern void __interceptor_##function(void) __attribute__((weak)); \
    static Original original_##function = {#function, __interceptor_##function, NULL}

ORIGINAL(openat);
ORIGINAL(fopen);
ORIGINAL(freopen);
ORIGINAL(stat);

VIVO_EXPORT int __open_2(const char *path, int flags);
VIVO_EXPORT int __openat_2(int folder, const char *path, int flags);

static void *find(Original *original)
{
    if (!original->next)
        original->next = original->sanitizers;
    if (!original->next)
        original->next = dlsym(RTLD_NEXT, original->name);
    return original->next;
}

/* A lookup within a shadow execution would be undone, and made again by each. */
__attribute__((constructor)) static void find_all(void)
{
    find(&original_openat);
    find(&original_fopen);
    find(&original_freopen);
    find(&original_stat);
}

static VivoFileUse use_of_flags(int flags)
{
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC))
        return VIVO_FILE_READ;
    if ((flags & O_ACCMODE) == O_RDWR && !(flags & (O_TRUNC | O_CREAT | O_APPEND)))
        return VIVO_FILE_UPDATE;
    return VIVO_FILE_WRITTEN;
}

static int open_file(int folder, const char *path, int flags, mode_t mode, uintptr_t caller)
{
    int (*next)(int, const char *, int, ...) = find(&original_openat);
    VivoFileUse use = use_of_flags(flags);
    if (use != VIVO_FILE_WRITTEN && !(flags & (O_DIRECTORY | O_PATH)))
        __vivo_file(use, folder, path, caller);
    int fd = next(folder, path, flags, mode);
    if (use == VIVO_FILE_WRITTEN)
        __vivo_file(use, folder, path, caller);
    return fd;
}

static bool has_mode(int flags)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

VIVO_EXPORT int open(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    mode_t mode = has_mode(oflag) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_file(AT_FDCWD, file, oflag, mode, CALLER());
}

VIVO_EXPORT int openat(int fd, const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    mode_t mode = has_mode(oflag) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_file(fd, file, oflag, mode, CALLER());
}

VIVO_EXPORT int creat(const char *file, mode_t mode)
{
    return open_file(AT_FDCWD, file, O_WRONLY | O_CREAT | O_TRUNC, mode, CALLER());
}

/* Fortified code calls these two. */
int __open_2(const char *path, int flags)
{
    return open_file(AT_FDCWD, path, flags, 0, CALLER());
}

int __openat_2(int folder, const char *path, int flags)
{
    return open_file(folder, path, flags, 0, CALLER());
}

static VivoFileUse use_of_modes(const char *modes)
{
    if (modes[0] != 'r')
        return VIVO_FILE_WRITTEN;
    return strchr(modes, '+') ? VIVO_FILE_UPDATE : VIVO_FILE_READ;
}

VIVO_EXPORT FILE *fopen(const char *filename, const char *modes)
{
    FILE *(*next)(const char *, const char *) = find(&original_fopen);
    VivoFileUse use = use_of_modes(modes);
    if (use != VIVO_FILE_WRITTEN)
        __vivo_file(use, AT_FDCWD, filename, CALLER());
    FILE *stream = next(filename, modes);
    if (use == VIVO_FILE_WRITTEN)
        __vivo_file(use, AT_FDCWD, filename, CALLER());
    return stream;
}

VIVO_EXPORT FILE *freopen(const char *filename, const char *modes, FILE *stream)
{
    FILE *(*next)(const char *, const char *, FILE *) = find(&original_freopen);
    VivoFileUse use = use_of_modes(modes);
    if (use != VIVO_FILE_WRITTEN)
        __vivo_file(use, AT_FDCWD, filename, CALLER());
    stream = next(filename, modes, stream);
    if (use == VIVO_FILE_WRITTEN)
        __vivo_file(use, AT_FDCWD, filename, CALLER());
    return stream;
}

VIVO_EXPORT int stat(const char *file, struct stat *buf)
{
    int (*next)(const char *, struct stat *) = find(&original_stat);
    __vivo_file(VIVO_FILE_MEASURE, AT_FDCWD, file, CALLER());
    return next(file, buf);
}

/* On x86-64 the functions for large files are the same ones. */
#define SAME_AS(name, function) \
    __asm__(".globl " #name "\n.type " #name ",@function\n.set " #name "," #function)

SAME_AS(open64, open);
SAME_AS(openat64, openat);
SAME_AS(creat64, creat);
SAME_AS(__open64_2, __open_2);
SAME_AS(__openat64_2, __openat_2);
SAME_AS(fopen64, fopen);
SAME_AS(freopen64, freopen);
SAME_AS(stat64, stat);
