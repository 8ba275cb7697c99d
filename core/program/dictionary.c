#include "core/program/dictionary.h"

#include <string.h>

#define MAX_TOKEN 128
#define MIN_WORD 3
#define MAX_WORD 6

/* Strings, then integers by their width. */
static const uint32_t ranks[] = {0, 8, 4, 2, 1};

/* C widens what it compares, so the data likely holds the number in the fewest bytes. */
static uint32_t narrowest(const Constant *constant)
{
    uint64_t bits = 0;
    memcpy(&bits, constant->bytes, constant->size);
    for (uint32_t size = 1; size < sizeof bits; size *= 2) {
        if (bits >> 8 * size == 0)
            return size;
    }
    return sizeof bits;
}

static void add(GPtrArray *tokens, GHashTable *seen, const void *bytes, size_t size)
{
    g_autoptr(GBytes) token = g_bytes_new(bytes, MIN(size, MAX_TOKEN));
    if (!g_hash_table_contains(seen, token)) {
        g_hash_table_add(seen, token);
        g_ptr_array_add(tokens, g_bytes_ref(token));
    }
}

static void add_constant(GPtrArray *tokens, GHashTable *seen, const Constant *constant,
                         uint32_t rank)
{
    if (!constant->is_integer && !constant->is_in_table && rank == 0)
        add(tokens, seen, constant->bytes, constant->size);
    /* Every fuzzer tries 0, 1 and -1 unprompted. */
    if (!constant->is_integer || constant->is_bit || narrowest(constant) != rank ||
        (constant->value >= -1 && constant->value <= 1))
        return;
    uint64_t little = GUINT64_TO_LE(constant->value), big = GUINT64_TO_BE(constant->value);
    add(tokens, seen, &little, rank);
    add(tokens, seen, (const uint8_t *)&big + sizeof big - rank, rank);
}

/* Code that checks a signature a letter at a time spells it out. Where the letters stop being a
 * sequence and become alternatives is not known, so each beginning is a token. */
static void add_words(GPtrArray *tokens, GHashTable *seen, const Function *function)
{
    char word[MAX_WORD];
    size_t length = 0;
    for (uint32_t i = 0; i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        if (constant->is_in_table)
            continue;
        if (!constant->is_integer || constant->value != (char)constant->value ||
            !g_ascii_isalnum(constant->value)) {
            length = 0;
        } else if (length < MAX_WORD) {
            word[length++] = (char)constant->value;
            if (length >= MIN_WORD)
                add(tokens, seen, word, length);
        }
    }
}

static void add_tables(GPtrArray *tokens, GHashTable *seen, const Function *function)
{
    for (uint32_t i = 0; i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        if (constant->is_in_table)
            add(tokens, seen, constant->bytes, constant->size);
    }
}

GPtrArray *program_dictionary(const Program *program, const uint32_t *functions, size_t n_functions)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (size_t rank = 0; rank < G_N_ELEMENTS(ranks); rank++) {
        for (size_t i = 0; i < n_functions; i++) {
            const Function *function = program_function(program, functions[i]);
            for (uint32_t j = 0; j < function->n_constants; j++)
                add_constant(tokens, seen, &function->constants[j], ranks[rank]);
            if (ranks[rank] == 0)
                add_words(tokens, seen, function);
        }
    }
    for (size_t i = 0; i < n_functions; i++)
        add_tables(tokens, seen, program_function(program, functions[i]));
    return tokens;
}
