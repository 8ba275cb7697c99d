/* Runs of bytes, and the edits from which mutants are made. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    uint8_t *data;
    size_t size;
    size_t room; /* what does not fit is cut off the end */
} Mutant;

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline bool byte_is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_';
}

void mutant_set(Mutant *mutant, Bytes bytes);

/* Makes the `old_size` bytes from `at`, or as many as there are, into `new_size` bytes for the
 * caller to fill. Returns how many of them fit. */
size_t mutant_resize_piece(Mutant *mutant, size_t at, size_t old_size, size_t new_size);

/* The same, and fills them. `piece` does not lie in the mutant. */
void mutant_replace(Mutant *mutant, size_t at, size_t old_size, Bytes piece);

bool bytes_equal(Bytes a, Bytes b);

/* Whether its start is nearly all printable. */
bool bytes_are_text(Bytes bytes);

/* Unsigned integers of 1 to 8 bytes. */
uint64_t integer_load(const uint8_t *from, size_t width, bool big_endian);
void integer_store(uint8_t *to, size_t width, bool big_endian, uint64_t value);
