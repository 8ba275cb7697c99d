/* What the drivers that vivo writes have in common: cutting an input into arguments. */
#pragma once

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUZZ_REST SIZE_MAX

/* A driver makes no use of what the library computes. Where the optimiser can see that, it removes
 * the reads and writes, and their bugs with them. */
#ifdef __clang__
#define FUZZ_ENTRY __attribute__((optnone, noinline))
#else
#define FUZZ_ENTRY __attribute__((optimize("O0")))
#endif
#define FUZZ_KEEP(call)                          \
    do {                                         \
        volatile __auto_type fuzz_kept = (call); \
        (void)fuzz_kept;                         \
    } while (0)

/* What is left of an input. */
typedef struct {
    const uint8_t *data;
    size_t size;
} FuzzInput;

/* Copies what fits, and pads with zeros. */
static inline void fuzz_fill(void *to, size_t room, const void *from, size_t size)
{
    memset(to, 0, room);
    if (size)
        memcpy(to, from, size < room ? size : room);
}

/* A block of exactly `room` bytes, so that the sanitizer sees any access beyond it. */
static inline void *fuzz_block(size_t room, const void *from, size_t size)
{
    void *block = malloc(room);
    if (room)
        fuzz_fill(block, room, from, size);
    return block;
}

/* The next bytes; zeros where the input has ended. */
static inline void fuzz_take(FuzzInput *input, void *value, size_t size)
{
    size_t taken = size < input->size ? size : input->size;
    fuzz_fill(value, size, input->data, taken);
    input->data += taken;
    input->size -= taken;
}

static inline long long fuzz_take_range(FuzzInput *input, long long low, long long high)
{
    uint64_t span = (uint64_t)high - (uint64_t)low;
    uint64_t number = 0;
    size_t width = sizeof number;
    if (span < 256)
        width = 1;
    else if (span < 65536)
        width = 2;
    fuzz_take(input, &number, width);
    if (span != UINT64_MAX)
        number %= span + 1;
    return (long long)((uint64_t)low + number);
}

/* How many elements a buffer gets, up to `limit`. The last one takes all that is left. */
static inline size_t fuzz_take_count(FuzzInput *input, size_t element, size_t limit, int is_last)
{
    size_t count;
    if (is_last) {
        count = input->size / element;
    } else {
        count = (size_t)fuzz_take_range(input, 0, 65535);
        count %= input->size / element + 1;
    }
    return count < limit ? count : limit;
}

/* Each of these two returns a block to free. */
static inline void *fuzz_take_block(FuzzInput *input, size_t size)
{
    void *block = malloc(size);
    if (size)
        fuzz_take(input, block, size);
    return block;
}

static inline void *fuzz_take_text(FuzzInput *input, int is_last)
{
    const uint8_t *end = input->size ? memchr(input->data, 0, input->size) : NULL;
    size_t length = end ? (size_t)(end - input->data) : input->size;
    if (!end && !is_last)
        length /= 2;
    void *text = fuzz_block(length + 1, input->data, length);
    input->data += length + (end != NULL);
    input->size -= length + (end != NULL);
    return text;
}

#define FUZZ_LINES_MAX 256

/* An input that is cut into lines, each of which gets a block of its own. */
typedef struct {
    FuzzInput rest;
    void *line;
    size_t length;
    void *blocks[FUZZ_LINES_MAX];
    size_t count;
} FuzzLines;

static inline void fuzz_lines_start(FuzzLines *lines, const void *data, size_t size)
{
    lines->rest.data = data;
    lines->rest.size = size;
}

/* Whether there is another. With `is_text`, its block ends in a NUL. */
static inline int fuzz_lines_next(FuzzLines *lines, int is_text)
{
    FuzzInput *rest = &lines->rest;
    if (!rest->size || lines->count == FUZZ_LINES_MAX)
        return 0;
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    lines->length = end ? (size_t)(end - rest->data) : rest->size;
    lines->line = fuzz_block(lines->length + (is_text != 0), rest->data, lines->length);
    lines->blocks[lines->count++] = lines->line;
    rest->data += lines->length + (end != NULL);
    rest->size -= lines->length + (end != NULL);
    return 1;
}

static inline void fuzz_lines_free(FuzzLines *lines)
{
    while (lines->count)
        free(lines->blocks[--lines->count]);
}

/* A temporary file, in the three forms in which a library may want it. */
typedef struct {
    FILE *stream;
    int descriptor;
    char path[4096];
} FuzzFile;

static inline FuzzFile fuzz_file_new(const void *data, size_t size)
{
    FuzzFile file;
    const char *folder = getenv("TMPDIR");
    snprintf(file.path, sizeof file.path, "%s/fuzz-XXXXXX", folder && *folder ? folder : "/tmp");
    file.descriptor = mkstemp(file.path);
    if (file.descriptor < 0 || pwrite(file.descriptor, data, size, 0) != (ssize_t)size ||
        !(file.stream = fdopen(file.descriptor, "rb"))) {
        perror(file.path);
        exit(1);
    }
    return file;
}

static inline FuzzFile fuzz_take_file(FuzzInput *input, int is_last)
{
    size_t size = fuzz_take_count(input, 1, FUZZ_REST, is_last);
    input->data += size;
    input->size -= size;
    return fuzz_file_new(input->data - size, size);
}

/* `is_closed` says that the library has closed the stream itself. */
static inline void fuzz_file_free(FuzzFile *file, int is_closed)
{
    if (!is_closed)
        fclose(file->stream);
    unlink(file->path);
}

/* A stream that discards what is written to it. */
static inline FILE *fuzz_sink(void)
{
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "wb");
    return sink;
}
