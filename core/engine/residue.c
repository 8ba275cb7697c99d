#include "core/engine/residue.h"

#include "core/program/checks.h"
#include "core/program/conditions.h"

#define BITS_MAX 64

bool residue_is_tested_by(const Program *program, uint32_t check)
{
    const ModelCondition *condition =
        program_condition(program, program_check(program, check)->block);
    return condition && condition->flags & CONDITION_HAS_CONSTANT &&
           condition->type != OPERANDS_ARE_BYTES;
}

typedef struct {
    size_t offset;
    size_t size;
    bool is_big_endian;
} Word;

static size_t shift_of(Word word, size_t index)
{
    return 8 * (word.is_big_endian ? word.size - 1 - index : index);
}

static void add_value(GArray *patches, Word word, uint64_t value)
{
    Patch patch = {word.offset, word.size, {0}};
    for (size_t i = 0; i < word.size; i++)
        patch.bytes[i] = (uint8_t)(value >> shift_of(word, i));
    g_array_append_val(patches, patch);
}

/* In ones' complement the carry comes back in at the bottom. */
static void add_sum(GArray *patches, const GByteArray *input, Word word, uint64_t change)
{
    uint64_t value = 0;
    for (size_t i = 0; i < word.size; i++)
        value |= (uint64_t)input->data[word.offset + i] << shift_of(word, i);
    add_value(patches, word, value + change);
    if (word.size == 2) {
        add_value(patches, word, value + change + 1);
        add_value(patches, word, value + change - 1);
    }
}

GArray *residue_solve_sum(const GByteArray *input, const CheckComparison *seen, size_t last)
{
    GArray *patches = g_array_new(false, false, sizeof(Patch));
    uint64_t missing = comparison_integer(seen, 1) - comparison_integer(seen, 0);
    for (size_t size = 1; size <= 4 && size <= last + 1; size *= 2) {
        for (int is_big = 0; size >= comparison_size(seen) && is_big < (size > 1 ? 2 : 1);
             is_big++) {
            Word word = {last + 1 - size, size, is_big};
            add_sum(patches, input, word, missing);
            add_sum(patches, input, word, -missing); /* for a sum that is negated at the end */
        }
    }
    return patches;
}

/* Flipping the input's bits in `flips`, counted back from its last byte, changes the sum's bits in
 * `effect`. */
typedef struct {
    uint64_t effect;
    uint64_t flips;
} Change;

/* Gaussian elimination: `basis` has at most one change for each highest bit of an effect. */
static Change reduce(const Change *basis, Change change)
{
    for (int bit = BITS_MAX - 1; bit >= 0; bit--) {
        if (change.effect >> bit & 1 && basis[bit].effect)
            change = (Change){change.effect ^ basis[bit].effect, change.flips ^ basis[bit].flips};
    }
    return change;
}

static Patch patch_of_flips(const GByteArray *input, uint64_t flips, size_t last, size_t size)
{
    Patch patch = {last + 1 - size, size, {0}};
    for (size_t back = 0; back < size; back++)
        patch.bytes[size - 1 - back] = input->data[last - back] ^ (uint8_t)(flips >> 8 * back);
    return patch;
}

GArray *residue_solve_bits(ComparisonProbe *probe, const GByteArray *input, Occurrence occurrence,
                           const CheckComparison *seen, size_t last)
{
    GArray *patches = g_array_new(false, false, sizeof(Patch));
    g_autoptr(GByteArray) flipped =
        g_byte_array_append(g_byte_array_new(), input->data, input->len);
    uint64_t sum = comparison_integer(seen, 0);
    Change basis[BITS_MAX] = {0};
    for (size_t bit = 0; bit < BITS_MAX && bit / 8 <= last; bit++) {
        flipped->data[last - bit / 8] ^= (uint8_t)(1U << bit % 8);
        g_autoptr(GArray) log = comparison_probe_run(probe, flipped);
        flipped->data[last - bit / 8] = input->data[last - bit / 8];
        const CheckComparison *now = comparison_log_find(log, occurrence);
        if (!now)
            break;
        Change change =
            reduce(basis, (Change){comparison_integer(now, 0) ^ sum, (uint64_t)1 << bit});
        if (change.effect)
            basis[g_bit_storage(change.effect) - 1] = change;
        Change rest = reduce(basis, (Change){comparison_integer(seen, 1) ^ sum, 0});
        if (rest.effect == 0) {
            Patch patch = patch_of_flips(input, rest.flips, last, bit / 8 + 1);
            g_array_append_val(patches, patch);
            break;
        }
    }
    return patches;
}
