#include "core/engine/stored_value.h"

#include <inttypes.h>
#include <string.h>

static const size_t widths[] = {8, 4, 3, 2, 1};

typedef enum {
    DIGITS_OCTAL,
    DIGITS_DECIMAL,
    DIGITS_HEX,
    DIGITS_HEX_UPPER,
    DIGITS_KIND_COUNT
} Digits;

uint64_t comparison_integer(const CheckComparison *comparison, unsigned side)
{
    uint64_t value;
    memcpy(&value, comparison->operands[side], sizeof value);
    return value;
}

size_t comparison_size(const CheckComparison *comparison)
{
    if (!comparison->is_integer)
        return MAX(comparison->sizes[0], comparison->sizes[1]);
    uint64_t bits = comparison_integer(comparison, 0) | comparison_integer(comparison, 1);
    return (g_bit_storage(bits) + 7) / 8;
}

bool comparisons_agree(const CheckComparison *a, const CheckComparison *b, unsigned side)
{
    return a->sizes[side] == b->sizes[side] &&
           memcmp(a->operands[side], b->operands[side], a->sizes[side]) == 0;
}

/* The spellings that follow are patches with no offset yet. */
static Patch spell_binary(const uint8_t *bytes, size_t size, bool is_reversed)
{
    Patch spelt = {.size = size};
    for (size_t i = 0; i < size; i++)
        spelt.bytes[i] = bytes[is_reversed ? size - 1 - i : i];
    return spelt;
}

static Patch spell_integer(uint64_t value, Digits digits, size_t least_size)
{
    Patch spelt = {0};
    char *text = (char *)spelt.bytes;
    int width = (int)least_size;
    if (digits == DIGITS_OCTAL)
        g_snprintf(text, sizeof spelt.bytes, "%0*" PRIo64, width, value);
    else if (digits == DIGITS_DECIMAL)
        g_snprintf(text, sizeof spelt.bytes, "%0*" PRIu64, width, value);
    else if (digits == DIGITS_HEX)
        g_snprintf(text, sizeof spelt.bytes, "%0*" PRIx64, width, value);
    else
        g_snprintf(text, sizeof spelt.bytes, "%0*" PRIX64, width, value);
    spelt.size = strlen(text);
    return spelt;
}

/* Empty if the operand cannot be written with such digits. */
static Patch spell_text(const CheckComparison *comparison, unsigned side, Digits digits,
                        size_t least_size)
{
    if (comparison->is_integer)
        return spell_integer(comparison_integer(comparison, side), digits, least_size);
    Patch spelt = {0};
    if (digits < DIGITS_HEX || (size_t)2 * comparison->sizes[side] > sizeof spelt.bytes)
        return spelt;
    for (size_t i = 0; i < comparison->sizes[side]; i++, spelt.size += 2)
        memcpy(spelt.bytes + spelt.size,
               spell_integer(comparison->operands[side][i], digits, 2).bytes, 2);
    return spelt;
}

static bool has_patch(const GArray *patches, const Patch *patch)
{
    for (unsigned i = 0; i < patches->len; i++) {
        const Patch *known = &g_array_index(patches, Patch, i);
        if (known->offset == patch->offset && known->size == patch->size &&
            memcmp(known->bytes, patch->bytes, patch->size) == 0)
            return true;
    }
    return false;
}

/* It is to end just before `end`. */
static void add_patch(GArray *patches, const GByteArray *input, Patch patch, size_t end)
{
    if (patch.size == 0 || patch.size > end || end > input->len)
        return;
    patch.offset = end - patch.size;
    if (!has_patch(patches, &patch))
        g_array_append_val(patches, patch);
}

typedef struct {
    GArray *patches;
    const GByteArray *input;
    unsigned most;
} Search;

/* A longer value grows to the left, where text has its padding. */
static void search_for(const Search *search, Patch stored, Patch computed)
{
    const uint8_t *data = search->input->data;
    size_t at = 0;
    while (stored.size && at < search->input->len && search->patches->len < search->most) {
        const uint8_t *found =
            memmem(data + at, search->input->len - at, stored.bytes, stored.size);
        if (!found)
            return;
        at = (size_t)(found - data);
        add_patch(search->patches, search->input, computed, at + stored.size);
        at++;
    }
}

static void search_binary(const Search *search, Replacement replacement, size_t stored_size,
                          size_t computed_size)
{
    const CheckComparison *comparison = replacement.comparison;
    for (int is_reversed = 0; is_reversed < 2; is_reversed++)
        search_for(
            search,
            spell_binary(comparison->operands[replacement.stored], stored_size, is_reversed),
            spell_binary(comparison->operands[!replacement.stored], computed_size, is_reversed));
}

GArray *stored_value_search(Replacement replacement, const GByteArray *input, unsigned most)
{
    const CheckComparison *comparison = replacement.comparison;
    Search search = {g_array_new(false, false, sizeof(Patch)), input, most};
    if (!comparison->is_integer)
        search_binary(&search, replacement, comparison->sizes[replacement.stored],
                      comparison->sizes[!replacement.stored]);
    /* A wider field holds the narrowest spelling too. */
    size_t size = comparison_size(comparison);
    if (comparison->is_integer)
        search_binary(&search, replacement, size, size);
    for (Digits digits = 0; digits < DIGITS_KIND_COUNT; digits++) {
        Patch stored = spell_text(comparison, replacement.stored, digits, 0);
        search_for(&search, stored,
                   spell_text(comparison, !replacement.stored, digits, stored.size));
    }
    return search.patches;
}

/* Flipping the bits in which the operands differ also does for a value that is stored with a mask.
 */
static void guess_binary(GArray *patches, const CheckComparison *comparison,
                         const GByteArray *input, size_t last, size_t size)
{
    uint8_t difference[CHECK_OPERAND_MAX];
    for (size_t i = 0; i < size; i++)
        difference[i] = comparison->operands[0][i] ^ comparison->operands[1][i];
    for (int is_reversed = 0; is_reversed < 2 && size <= last + 1; is_reversed++) {
        Patch patch = spell_binary(difference, size, is_reversed);
        for (size_t i = 0; i < size; i++)
            patch.bytes[i] ^= input->data[last + 1 - size + i];
        add_patch(patches, input, patch, last + 1);
    }
}

/* Digits that follow in the input would be read as part of the number, so it is also tried with a
 * NUL after it. */
static void guess_text_at(GArray *patches, const GByteArray *input, Patch text, size_t start)
{
    add_patch(patches, input, text, start + text.size);
    if (text.size == 0 || text.size == sizeof text.bytes)
        return;
    text.bytes[text.size++] = 0;
    add_patch(patches, input, text, start + text.size);
}

GArray *stored_value_guess(Replacement replacement, const GByteArray *input, size_t last)
{
    const CheckComparison *comparison = replacement.comparison;
    GArray *patches = g_array_new(false, false, sizeof(Patch));
    size_t size = comparison_size(comparison);
    if (!comparison->is_integer)
        guess_binary(patches, comparison, input, last, size);
    for (size_t i = 0; comparison->is_integer && i < G_N_ELEMENTS(widths); i++) {
        if (widths[i] >= size)
            guess_binary(patches, comparison, input, last, widths[i]);
    }
    /* The last byte that counts may be a digit, the one after the digits, or the first of an empty
     * field. */
    for (Digits digits = 0; digits < DIGITS_KIND_COUNT; digits++) {
        size_t stored_size = spell_text(comparison, replacement.stored, digits, 0).size;
        Patch text = spell_text(comparison, !replacement.stored, digits, stored_size);
        add_patch(patches, input, text, last + 1);
        add_patch(patches, input, text, last);
        guess_text_at(patches, input, text, last);
        if (stored_size <= last)
            guess_text_at(patches, input, text, last - stored_size);
    }
    return patches;
}
