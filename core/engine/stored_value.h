/* The ways in which an input may hold one operand of a comparison, and the changes to it that would
 * put the other operand there. Private to core/engine.
 *
 * An integer may be held in either byte order, or as octal, decimal or hexadecimal digits. Bytes
 * may be held as they are, reversed, or as hexadecimal digits. */
#pragma once

#include <glib.h>

#include "plugins/wire/checks.h"

typedef struct {
    size_t offset;
    size_t size;
    uint8_t bytes[CHECK_OPERAND_MAX];
} Patch;

/* The operand on side `stored` of `comparison` is to be replaced by the other. */
typedef struct {
    const CheckComparison *comparison;
    unsigned stored;
} Replacement;

/* Of Patch, the likeliest first: one for each place where the input holds the stored operand. It
 * stops after `most`. */
GArray *stored_value_search(Replacement replacement, const GByteArray *input, unsigned most);

/* The same where the last byte on which the stored operand depends is known. This also serves if
 * the program masks what it reads, or takes an empty field for 0. */
GArray *stored_value_guess(Replacement replacement, const GByteArray *input, size_t last);

/* The bytes that the larger operand needs. */
size_t comparison_size(const CheckComparison *comparison);

uint64_t comparison_integer(const CheckComparison *comparison, unsigned side);

/* Whether the operand on one side is the same in both. */
bool comparisons_agree(const CheckComparison *a, const CheckComparison *b, unsigned side);
