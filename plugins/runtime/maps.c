#include "plugins/runtime/maps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "plugins/runtime/request.h"

#define MAPPINGS_MAX 65536
#define TEXT_MAX ((size_t)16 << 20)
#define STACK_GROWTH_MAX ((size_t)256 << 20)

static KEPT_STRUCT
{
    Mapping *all;
    size_t count;
}
maps KEPT;

typedef struct {
    Mapping mapping;
    bool shared;
    uint64_t offset;
    uint64_t inode;
    const char *path;
} Line;

static char *read_maps(void)
{
    char *text = sys_reserve(TEXT_MAX);
    int fd = (int)SYS(open, "/proc/self/maps", O_RDONLY);
    size_t size = 0;
    for (long got; (got = SYS(read, fd, text + size, TEXT_MAX - 1 - size)) > 0;)
        size += (size_t)got;
    SYS(close, fd);
    return text;
}

/* Takes "start-end rwxp offset device inode path" off the text. */
static bool next_line(char **text, Line *line)
{
    char *end = strchr(*text, '\n');
    if (!end)
        return false;
    *end = '\0';
    char *at = *text;
    *text = end + 1;
    line->mapping.span.start = strtoull(at, &at, 16);
    line->mapping.span.end = strtoull(at + 1, &at, 16);
    line->mapping.protection = (at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) |
                               (at[3] == 'x' ? PROT_EXEC : 0);
    line->shared = at[4] == 's';
    line->offset = strtoull(at + 5, &at, 16);
    line->inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
    line->path = at + strspn(at, " ");
    return true;
}

static bool remap_file(const Line *line)
{
    Span span = line->mapping.span;
    int fd = (int)SYS(open, line->path, O_RDONLY | O_NONBLOCK);
    struct stat status = {0};
    bool done = SYS(fstat, fd, &status) == 0 && S_ISREG(status.st_mode) &&
                status.st_ino == line->inode &&
                !sys_failed(SYS(mmap, span.start, span.end - span.start, line->mapping.protection,
                                MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, line->offset));
    SYS(close, fd);
    return done;
}

static void replace_by_copy(const Mapping *mapping)
{
    uintptr_t start = mapping->span.start;
    size_t size = mapping->span.end - start;
    long copy = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sys_failed(copy))
        return;
    SYS(mprotect, start, size, PROT_READ);
    for (size_t at = 0; at < size; at += PAGE_BYTES) {
        if (sys_readable(start + at) && !sys_page_is_zero(start + at))
            sys_copy((char *)copy + at, (const char *)start + at, PAGE_BYTES);
    }
    SYS(mprotect, copy, size, mapping->protection);
    SYS(mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
}

/* A stack that grew later would take on the protection that a rewind gives its lowest page. */
static void grow_stack(Span *stack)
{
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    size_t size = limit.rlim_cur < STACK_GROWTH_MAX ? limit.rlim_cur : STACK_GROWTH_MAX;
    uintptr_t bottom = stack->end - PAGE_DOWN(size);
    if (bottom < stack->start && sys_readable(bottom))
        stack->start = bottom;
    limit.rlim_cur = stack->end - stack->start;
    SYS(prlimit64, 0, RLIMIT_STACK, &limit, NULL);
}

bool maps_freeze(void)
{
    maps.all = sys_reserve(MAPPINGS_MAX * sizeof *maps.all);
    char *text = read_maps();
    for (Line line; maps.count < MAPPINGS_MAX && next_line(&text, &line);) {
        if (line.mapping.span.start == (uintptr_t)runtime_request)
            continue;
        if (line.shared && !remap_file(&line))
            replace_by_copy(&line.mapping);
        if (strcmp(line.path, "[stack]") == 0)
            grow_stack(&line.mapping.span);
        maps.all[maps.count++] = line.mapping;
    }
    return maps.count > 0;
}

const Mapping *maps_find(uintptr_t address)
{
    size_t low = 0;
    size_t high = maps.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address < maps.all[middle].span.start)
            high = middle;
        else if (address >= maps.all[middle].span.end)
            low = middle + 1;
        else
            return &maps.all[middle];
    }
    return NULL;
}

const Mapping *maps_all(size_t *count)
{
    *count = maps.count;
    return maps.all;
}
