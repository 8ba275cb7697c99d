#include "vivo_lazy.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CHUNKS 64
#define CHUNK_BYTES ((size_t)64 << 10)
#define GAP_BYTES ((size_t)4 << 10) /* on either side, where a pointer that walks off is caught */
#define NULL_BYTES ((uintptr_t)64 << 10)
#define STRING_MAX 1024
#define ALLOCATION_MAX ((size_t)16 << 20)

/* Of one byte. */
enum {
    UNASSIGNED,
    ASSIGNED,
    INVENTED_NUMBER
};

typedef struct {
    _Alignas(64) uint8_t before[GAP_BYTES];
    uint8_t bytes[CHUNK_BYTES];
    uint8_t after[GAP_BYTES];
    uint8_t states[CHUNK_BYTES];
} LazyChunk;

jmp_buf vivo_lazy_exit;

static LazyChunk chunks[CHUNKS];
static struct {
    const uint8_t *data;
    size_t size;
    size_t n_chunks;
    size_t touched[CHUNKS]; /* how far each must be cleared */
    bool gave_null;
} lazy;

/* What instrumented code calls. `base` is the pointer that `address` was computed from. */
void __vivo_lazy_load(const void *base, void *address, size_t size);
void __vivo_lazy_load_pointer(const void *base, void *address, size_t size);
void __vivo_lazy_store(const void *base, void *address, size_t size);
void __vivo_lazy_string(const void *base, void *address, size_t limit);
void *__vivo_lazy_element(const void *array, void *address, size_t size, size_t array_size);
void *__vivo_lazy_block(void *block);
void *__vivo_lazy_stream(void *stream);
void *__vivo_lazy_callee(void *callee);
void __vivo_lazy_size(size_t size);

void vivo_lazy_begin(const void *data, size_t size)
{
    for (size_t i = 0; i < lazy.n_chunks; i++) {
        memset(chunks[i].bytes, 0, lazy.touched[i]);
        memset(chunks[i].states, UNASSIGNED, lazy.touched[i]);
    }
    memset(&lazy, 0, sizeof lazy);
    lazy.data = data;
    lazy.size = size;
}

void *vivo_lazy_new(void)
{
    if (lazy.n_chunks < CHUNKS)
        return chunks[lazy.n_chunks++].bytes;
    lazy.gave_null = true;
    return NULL;
}

static _Noreturn void give_up(void)
{
    longjmp(vivo_lazy_exit, 1);
}

static uint8_t next_byte(void)
{
    if (!lazy.size)
        return 0;
    lazy.size--;
    return *lazy.data++;
}

static LazyChunk *chunk_at(const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)chunks;
    if (offset >= sizeof chunks)
        return NULL;
    return &chunks[offset / sizeof *chunks];
}

static void check_null(const void *pointer)
{
    if (lazy.gave_null && (uintptr_t)pointer < NULL_BYTES)
        give_up();
}

/* The states of the bytes from `address` on, or NULL for memory that is not lazy. */
static uint8_t *states_of(const void *base, const void *address, size_t size)
{
    LazyChunk *chunk = chunk_at(base);
    if (!chunk) {
        check_null(base);
        return NULL;
    }
    size_t offset = (uintptr_t)address - (uintptr_t)chunk->bytes;
    if (offset >= CHUNK_BYTES || size > CHUNK_BYTES - offset)
        give_up();
    size_t *touched = &lazy.touched[chunk - chunks];
    if (*touched < offset + size)
        *touched = offset + size;
    return chunk->states + offset;
}

void __vivo_lazy_load(const void *base, void *address, size_t size)
{
    uint8_t *states = states_of(base, address, size);
    for (size_t i = 0; states && i < size; i++) {
        if (states[i] == UNASSIGNED) {
            ((uint8_t *)address)[i] = next_byte();
            states[i] = INVENTED_NUMBER;
        }
    }
}

void __vivo_lazy_load_pointer(const void *base, void *address, size_t size)
{
    uint8_t *states = states_of(base, address, size);
    if (!states || states[0] == ASSIGNED)
        return;
    /* A union that was read as a number before. */
    if (states[0] == INVENTED_NUMBER)
        give_up();
    /* Lists and trees have to end somewhere. */
    void *pointer = NULL;
    if (next_byte() % 4 != 3)
        pointer = vivo_lazy_new();
    lazy.gave_null |= !pointer;
    memcpy(address, &pointer, sizeof pointer);
    memset(states, ASSIGNED, size);
}

void __vivo_lazy_store(const void *base, void *address, size_t size)
{
    uint8_t *states = states_of(base, address, size);
    if (states)
        memset(states, ASSIGNED, size);
}

void __vivo_lazy_string(const void *base, void *address, size_t limit)
{
    char *text = address;
    for (size_t i = 0; i < limit && states_of(base, text + i, 1); i++) {
        if (i < STRING_MAX)
            __vivo_lazy_load(base, text + i, 1);
        else
            __vivo_lazy_store(base, text + i, 1);
        if (!text[i])
            return;
    }
}

/* An access that leaves an array is sent to the end of a real block, for the sanitizer to report
 * in the place where it is made. */
void *__vivo_lazy_element(const void *array, void *address, size_t size, size_t array_size)
{
    size_t offset = (uintptr_t)address - (uintptr_t)array;
    if (!chunk_at(array)) {
        check_null(array);
        return address;
    }
    if (offset <= array_size && size <= array_size - offset)
        return address;
    uint8_t *block = calloc(1, array_size);
    return block + (offset < array_size ? offset : array_size);
}

/* For free and realloc, which take NULL as they would an empty block. */
void *__vivo_lazy_block(void *block)
{
    return chunk_at(block) ? NULL : block;
}

void *__vivo_lazy_stream(void *stream)
{
    check_null(stream);
    if (chunk_at(stream))
        give_up();
    return stream;
}

static long do_nothing(void)
{
    return 0;
}

void *__vivo_lazy_callee(void *callee)
{
    check_null(callee);
    if (chunk_at(callee))
        return (void *)do_nothing;
    return callee;
}

void __vivo_lazy_size(size_t size)
{
    if (size > ALLOCATION_MAX)
        give_up();
}
