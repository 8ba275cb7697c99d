/* Bytes <-> typed arguments <-> a function's frame, under a point's constraints.
 *
 * The runtime links this folder, so it needs libc alone, and the functions here never allocate.
 * An ArgSpec and an ArgValues are each one 8-aligned block without pointers: copy it anywhere. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A point's `fuzz` list and constraints, compiled against its signature. */
typedef struct ArgSpec ArgSpec;

/* The named, typed values of what a spec fuzzes or refers to. It describes itself, and is the
 * versioned format in which seeds and findings are stored. Equal values have equal bytes. */
typedef struct ArgValues ArgValues;

/* No ArgValues is larger. */
#define ARG_VALUES_MAX ((size_t)4 << 20)

/* The process in which a call takes place. */
typedef struct {
    /* How many bytes from `address`, up to `limit`, may be read. `exact` tells whether the object
     * is known to end there. */
    size_t (*extent)(const void *address, size_t limit, bool *exact);
    bool (*writable)(const void *address, size_t size);
    /* A block of exactly `size` bytes, 0 too, that the callee may free or keep. */
    void *(*allocate)(size_t size);
    /* Reads up to `limit` bytes of a file; negative if it cannot be read. */
    long (*read_file)(const char *path, void *data, size_t limit);
    /* Makes a file with the same suffix as `like`, which may be NULL, and returns its name. */
    char *(*make_file)(const char *like, const void *data, size_t size);
} ArgMemory;

size_t arg_spec_size(const ArgSpec *spec);
size_t arg_values_size(const ArgValues *values);

/* The name in a `fuzz` list for the files and the standard input that a host reads. Such a spec has
 * a frame of its own: one pointer to the bytes. */
#define ARG_INPUT_NAME "@input"
bool arg_spec_is_input(const ArgSpec *spec);

/* The bytes that values of such a spec hold. */
const uint8_t *args_input_bytes(const ArgValues *values, size_t *size);

/* With stream() an input holds the arguments of several calls, with this between them. */
#define ARG_STREAM_SEPARATOR "<|\036>"
#define ARG_STREAM_SEPARATOR_SIZE (sizeof ARG_STREAM_SEPARATOR - 1)
bool arg_spec_is_stream(const ArgSpec *spec);

/* The first separator from `start` on, or else `end`. */
const uint8_t *args_find_separator(const uint8_t *start, const uint8_t *end);

/* The longest input of which every byte counts; at most 1 MiB. */
size_t arg_spec_max_input(const ArgSpec *spec, const ArgValues *host);

/* In all that follows, `out` has room for ARG_VALUES_MAX, and `host` comes from args_read. */

/* Reads the values that the host passed. False if a path runs through a bad pointer, so that this
 * call cannot be fuzzed. */
bool args_read(const ArgSpec *spec, const void *frame, const ArgMemory *memory, ArgValues *out);

/* Turns any bytes into values that satisfy the constraints. False if no such values follow from
 * these bytes and this call; the input is then skipped. */
bool args_decode(const ArgSpec *spec, const ArgValues *host, const uint8_t *input, size_t size,
                 ArgValues *out);

/* The inverse, for values in this spec's shape. Returns the size, at most `capacity`. */
size_t args_encode(const ArgSpec *spec, const ArgValues *values, uint8_t *input, size_t capacity);

/* Brings values from any spec or revision into this spec's shape: matched by name, else by
 * position and type, else the host's. Constraints are not enforced. Returns how many of the
 * fuzzed values in `values` found no place. */
size_t args_adapt(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                  ArgValues *out);

/* A buffer of the host's, and the copy that the callee got in its place. */
typedef struct {
    void *host;
    void *shadow; /* NULL once the two have been freed */
    size_t host_size;
    size_t shadow_size;
    bool is_const;
    bool returnable;       /* the result may point into it */
    const void *end_param; /* so may the pointer that the callee stores here; or NULL */
} ArgSwap;

/* What args_apply replaced. */
typedef struct {
    /* Set by the caller: the host runs on after the return. The callee then gets the host's own
     * buffer wherever that hides nothing. */
    bool host_goes_on;
    size_t count;
    ArgSwap buffers[64];
} ArgSwaps;

/* Puts values of this spec's shape into the frame, and into what it points at. */
void args_apply(const ArgSpec *spec, const ArgValues *host, const ArgValues *values, void *frame,
                const ArgMemory *memory, ArgSwaps *swaps);

/* After the return: lets the host see what the callee wrote into the replaced buffers. */
void args_copy_back(const ArgSwaps *swaps, const ArgMemory *memory);

/* Whether the callee has handed back a pointer into a copy. The host cannot go on with that, since
 * it would take it for a pointer into its own buffer. */
bool args_hand_back_copy(const ArgSwaps *swaps, uint64_t result, const ArgMemory *memory);

/* A buffer and its copy stand for one block. After `freed` has been freed, this returns another
 * block that must go with it, for as long as there is one; then NULL. */
void *args_next_to_free(ArgSwaps *swaps, const void *freed, const ArgMemory *memory);
