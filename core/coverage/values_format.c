#include "core/coverage/values_format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/strings.h"

#define VALUES_KEPT 32
#define DECIMAL_MAX 99999

/* One of the distinct pairs of operands. */
typedef struct {
    char *sides[2];
    long double left; /* of numbers */
    long double distance;
} Pair;

static void clear_pair(void *data)
{
    Pair *pair = data;
    g_free(pair->sides[0]);
    g_free(pair->sides[1]);
}

static uint64_t keep_width(const ModelCondition *condition, uint64_t value)
{
    if (condition->bits == 0 || condition->bits >= 64)
        return value;
    return value & UINT64_MAX >> (64 - condition->bits);
}

static int64_t extend_sign(const ModelCondition *condition, uint64_t value)
{
    uint64_t sign = (uint64_t)1 << (CLAMP(condition->bits, 1, 64) - 1);
    return (int64_t)((keep_width(condition, value) ^ sign) - sign);
}

static long double number_of(const ModelCondition *condition, uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    if (condition->type == OPERANDS_ARE_REALS)
        return real;
    if (condition->type == OPERANDS_ARE_SIGNED)
        return extend_sign(condition, bits);
    return keep_width(condition, bits);
}

/* Tags such as "IHDR" are compared as numbers. */
static void append_letters(GString *text, uint64_t value)
{
    char letters[5] = {0};
    for (int i = 0; i < 4; i++) {
        letters[i] = (char)(value >> (24 - 8 * i));
        if (!g_ascii_isalnum(letters[i]) || value > UINT32_MAX)
            return;
    }
    g_string_append_printf(text, " '%s'", letters);
}

static char *format_number(const ModelCondition *condition, uint64_t bits)
{
    long double number = number_of(condition, bits);
    bool is_exact =
        condition->relation <= RELATION_UNEQUAL || condition->relation == RELATION_SWITCH;
    if (condition->type == OPERANDS_ARE_REALS)
        return g_strdup_printf("%g", (double)number);
    if (condition->flags & CONDITION_IS_OF_BYTE && is_exact && number > ' ' && number <= '~')
        return g_strdup_printf("%d '%c'", (int)number, (char)number);
    if (fabsl(number) <= DECIMAL_MAX || !is_exact)
        return g_strdup_printf("%.0Lf", number);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "0x%" PRIx64, keep_width(condition, bits));
    append_letters(text, keep_width(condition, bits));
    return g_string_free(text, false);
}

static char *format_bytes(const uint8_t *bytes, size_t size)
{
    GString *text = g_string_new("\"");
    for (size_t i = 0; i < size; i++) {
        if (g_ascii_isprint(bytes[i]) && !strchr("\"\\", bytes[i]))
            g_string_append_c(text, (char)bytes[i]);
        else
            g_string_append_printf(text, "\\x%02x", bytes[i]);
    }
    g_string_append(text, size == OBSERVED_BYTES ? "\"..." : "\"");
    return g_string_free(text, false);
}

static Pair read_pair(const ModelCondition *condition, const Observation *observation)
{
    Pair pair = {0};
    if (condition->type == OPERANDS_ARE_BYTES) {
        size_t sizes[2], common = 0;
        for (int i = 0; i < 2; i++) {
            sizes[i] = MIN(observation->sizes[i], OBSERVED_BYTES);
            pair.sides[i] = format_bytes(observation->operands[i], sizes[i]);
        }
        while (common < MIN(sizes[0], sizes[1]) &&
               observation->operands[0][common] == observation->operands[1][common])
            common++;
        pair.distance = -(long double)common;
        return pair;
    }
    uint64_t bits[2];
    for (int i = 0; i < 2; i++)
        memcpy(&bits[i], observation->operands[i], sizeof bits[i]);
    bits[0] &= condition->mask;
    for (int i = 0; i < 2; i++)
        pair.sides[i] = format_number(condition, bits[i]);
    pair.left = number_of(condition, bits[0]);
    pair.distance = fabsl(pair.left - number_of(condition, bits[1]));
    if (isnan(pair.distance))
        pair.distance = INFINITY;
    return pair;
}

static int compare_pairs(const void *left, const void *right)
{
    const Pair *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    int order = strcmp(a->sides[0], b->sides[0]);
    return order ? order : strcmp(a->sides[1], b->sides[1]);
}

static GArray *read_pairs(const ModelCondition *condition, GHashTable *observations)
{
    GArray *pairs = g_array_new(false, false, sizeof(Pair));
    g_array_set_clear_func(pairs, clear_pair);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, observations);
    for (void *bytes; g_hash_table_iter_next(&iterator, &bytes, NULL);) {
        Pair pair = read_pair(condition, g_bytes_get_data(bytes, NULL));
        g_array_append_val(pairs, pair);
    }
    g_array_sort(pairs, compare_pairs);
    for (unsigned i = pairs->len; i-- > 1;) {
        if (compare_pairs(&g_array_index(pairs, Pair, i), &g_array_index(pairs, Pair, i - 1)) == 0)
            g_array_remove_index(pairs, i);
    }
    return pairs;
}

static bool is_steady(const GArray *pairs, int side)
{
    for (unsigned i = 1; i < pairs->len; i++) {
        if (!g_str_equal(g_array_index(pairs, Pair, i).sides[side],
                         g_array_index(pairs, Pair, 0).sides[side]))
            return false;
    }
    return true;
}

static char *format_range(const GArray *pairs)
{
    const Pair *least = &g_array_index(pairs, Pair, 0), *most = least;
    for (unsigned i = 1; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (pair->left < least->left)
            least = pair;
        if (pair->left > most->left)
            most = pair;
    }
    return g_strdup_printf("%s to %s", least->sides[0], most->sides[0]);
}

/* The side that differs from pair to pair, or -1 if both are to be shown. */
static int varying_side(const ModelCondition *condition, const GArray *pairs)
{
    bool is_of_bytes = condition->type == OPERANDS_ARE_BYTES;
    if (condition->relation == RELATION_SWITCH ||
        (condition->flags & CONDITION_HAS_CONSTANT && !is_of_bytes))
        return 0;
    if (pairs->len > 1 && is_steady(pairs, 1))
        return 0;
    if (pairs->len > 1 && condition->relation <= RELATION_UNEQUAL && is_steady(pairs, 0))
        return 1;
    return -1;
}

static void format_pairs(ValuesSeen *seen, const ModelCondition *condition, Relation needed,
                         const GArray *pairs)
{
    static const char *const signs[RELATION_COUNT] = {"==", "!=", "<", ">=", ">", "<="};
    int side = varying_side(condition, pairs);
    GPtrArray *values = g_ptr_array_new();
    for (unsigned i = 0; i < MIN(pairs->len, VALUES_KEPT); i++) {
        char *const *sides = g_array_index(pairs, Pair, i).sides;
        g_ptr_array_add(values, side < 0 ? g_strconcat(sides[0], " vs ", sides[1], NULL)
                                         : g_strdup(sides[side]));
    }
    seen->values = strings_end(values);
    seen->n_values = pairs->len;
    if (condition->relation == RELATION_SWITCH)
        return;
    if (side < 0)
        seen->needed = g_strdup(signs[needed]);
    else
        seen->needed =
            g_strconcat(signs[needed], " ", g_array_index(pairs, Pair, 0).sides[1 - side], NULL);
    if (side == 0 && needed > RELATION_UNEQUAL && condition->type != OPERANDS_ARE_BYTES)
        seen->range = format_range(pairs);
}

/* A test for zero has no hook, as the side that it takes tells enough. */
static char *describe_zero_test(const ModelCondition *condition, Relation needed)
{
    if (!(condition->flags & CONDITION_HAS_CONSTANT) || condition->constant != 0 ||
        needed > RELATION_UNEQUAL || condition->type == OPERANDS_ARE_BYTES)
        return NULL;
    const char *how_often = needed == RELATION_EQUAL ? "never" : "always";
    if (condition->mask != UINT64_MAX)
        return g_strdup_printf("%s 0 under the mask 0x%" PRIx64, how_often,
                               keep_width(condition, condition->mask));
    return g_strdup_printf("%s %s", how_often,
                           condition->type == OPERANDS_ARE_POINTERS ? "NULL" : "0");
}

/* NULL if the switch has no case for the value. */
static const char *find_case_name(const Program *program, const Block *block,
                                  const ModelCondition *condition, long double value)
{
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        for (uint32_t j = 0; j < edge->n_cases; j++) {
            if (number_of(condition, (uint64_t)edge->cases[j]) == value)
                return program_case_name(program, edge, j);
        }
    }
    return NULL;
}

static void name_cases(GArray *pairs, const Program *program, const Block *block,
                       const ModelCondition *condition)
{
    for (unsigned i = 0; i < pairs->len; i++) {
        Pair *pair = &g_array_index(pairs, Pair, i);
        const char *name = find_case_name(program, block, condition, pair->left);
        if (!name)
            continue;
        g_free(pair->sides[0]);
        pair->sides[0] = g_strdup(name);
    }
}

bool values_format(ValuesSeen *seen, const Program *program, const ModelCondition *condition,
                   EdgeKind side, GHashTable *observations)
{
    Relation needed = condition->relation;
    if (side == EDGE_FALSE && needed != RELATION_SWITCH)
        needed ^= 1;
    g_autoptr(GArray) pairs = read_pairs(condition, observations);
    if (condition->relation == RELATION_SWITCH)
        name_cases(pairs, program, seen->compared, condition);
    if (pairs->len > 0) {
        format_pairs(seen, condition, needed, pairs);
        return true;
    }
    seen->values = g_new0(char *, 2);
    seen->values[0] = describe_zero_test(condition, needed);
    seen->n_values = 1;
    return seen->values[0] != NULL;
}
