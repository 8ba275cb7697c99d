#include "core/program/source_constants.h"

#include "core/base/c_tokens.h"

#include <string.h>

/* Of names and brackets in one expression. It also ends definitions that refer to themselves. */
#define MOST_STEPS 200

typedef struct {
    const char *name;
    const char *text; /* its expression, not terminated; NULL if that is unknown */
    size_t length;
    int64_t offset;            /* an enumerator's distance from the last one with an expression */
    const GPtrArray *siblings; /* of Definition: an enumerator's enum; NULL for a macro */
    bool has_params;
    bool is_ambiguous; /* the file has another definition of this name */
} Definition;

struct SourceConstants {
    char *text;
    GStringChunk *names;
    GPtrArray *definitions;
    GPtrArray *enums;
    GHashTable *by_name; /* the first definition of each */
};

static bool is_same(const Definition *a, const Definition *b)
{
    return a->text && b->text && a->length == b->length && a->offset == b->offset &&
           memcmp(a->text, b->text, a->length) == 0;
}

static Definition *define(SourceConstants *constants, const CToken *name, Definition definition)
{
    definition.name = g_string_chunk_insert_len(constants->names, name->text, (gssize)name->length);
    Definition *added = g_memdup2(&definition, sizeof definition);
    g_ptr_array_add(constants->definitions, added);
    Definition *first = g_hash_table_lookup(constants->by_name, added->name);
    if (!first)
        g_hash_table_insert(constants->by_name, (char *)added->name, added);
    else if (!is_same(first, added))
        first->is_ambiguous = true;
    return added;
}

/* Begins after the word `define`. */
static void read_macro(SourceConstants *constants, CTokenizer *tokenizer)
{
    CToken name, token;
    if (!c_tokenizer_next_code(tokenizer, &name) || name.kind != C_TOKEN_WORD)
        return;
    const char *start = name.text + name.length, *end = start;
    while (c_tokenizer_next(tokenizer, &token) && token.in_directive)
        end = token.text + token.length;
    define(constants, &name,
           (Definition){.text = start, .length = end - start, .has_params = *start == '('});
}

/* Reads up to the comma or the brace that ends an enumerator, and gives `next` its expression if it
 * has one. False if that was the end of the enum. */
static bool read_enumerator(CTokenizer *tokenizer, Definition *next)
{
    const char *start = NULL;
    int depth = 0;
    for (CToken token; c_tokenizer_next_code(tokenizer, &token);) {
        if (token.in_directive) {
            next->text = NULL;
            continue;
        }
        depth += c_token_is(&token, "(") - c_token_is(&token, ")");
        if (!start && c_token_is(&token, "="))
            start = token.text + 1;
        /* A macro that stands for several enumerators. */
        if (!start && depth > 0)
            next->text = NULL;
        if (depth > 0 || (!c_token_is(&token, ",") && !c_token_is(&token, "}")))
            continue;
        if (start)
            *next = (Definition){.text = start, .length = token.text - start};
        return c_token_is(&token, ",");
    }
    return false;
}

/* Begins after the word `enum`. */
static void read_enum(SourceConstants *constants, CTokenizer tokenizer)
{
    CToken token;
    bool more;
    do
        more = c_tokenizer_next_code(&tokenizer, &token);
    while (more && (token.kind == C_TOKEN_WORD || c_token_is(&token, ":")));
    if (!more || !c_token_is(&token, "{"))
        return;
    GPtrArray *siblings = g_ptr_array_new();
    g_ptr_array_add(constants->enums, siblings);
    Definition next = {.text = "0", .length = 1};
    while (more && c_tokenizer_next_code(&tokenizer, &token) && !c_token_is(&token, "}")) {
        /* Past a directive, it is unknown how many enumerators came before. */
        if (token.in_directive) {
            next.text = NULL;
            continue;
        }
        more = read_enumerator(&tokenizer, &next);
        next.siblings = siblings;
        g_ptr_array_add(siblings, define(constants, &token, next));
        next.offset++;
    }
}

SourceConstants *source_constants_new(char *text)
{
    SourceConstants *constants = g_new(SourceConstants, 1);
    *constants = (SourceConstants){
        .text = text,
        .names = g_string_chunk_new(4096),
        .definitions = g_ptr_array_new_with_free_func(g_free),
        .enums = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
    };
    /* Most of a large source comes after its last definition, and need not be split. */
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, "define")); at++)
        last = at;
    for (const char *at = last ? last : text; (at = strstr(at, "enum")); at++)
        last = at;
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    for (CToken token; last && tokenizer.at <= last && c_tokenizer_next_code(&tokenizer, &token);) {
        if (token.kind == C_TOKEN_DIRECTIVE && c_token_is(&token, "define"))
            read_macro(constants, &tokenizer);
        else if (token.kind == C_TOKEN_WORD && c_token_is(&token, "enum"))
            read_enum(constants, tokenizer);
    }
    return constants;
}

void source_constants_free(SourceConstants *constants)
{
    g_hash_table_unref(constants->by_name);
    g_ptr_array_unref(constants->enums);
    g_ptr_array_unref(constants->definitions);
    g_string_chunk_free(constants->names);
    g_free(constants->text);
    g_free(constants);
}

const char *source_constants_text(const SourceConstants *constants)
{
    return constants->text;
}

/* NULL also if the definitions of the name differ. */
static const Definition *look_up(const GPtrArray *scope, const char *name)
{
    const Definition *found = NULL;
    for (unsigned i = 0; i < scope->len; i++) {
        const SourceConstants *constants = scope->pdata[i];
        const Definition *definition = g_hash_table_lookup(constants->by_name, name);
        if (!definition)
            continue;
        if (definition->is_ambiguous || (found && !is_same(found, definition)))
            return NULL;
        found = definition;
    }
    return found;
}

/* Arithmetic is unsigned, so that it wraps. */
typedef struct {
    const GPtrArray *scope;
    CTokenizer tokenizer;
    unsigned steps;
    bool failed;
} Evaluation;

/* From the one that binds least. The tokenizer splits `<<` and `>>` in two. */
static const char *const binary_operators[] = {"|", "^", "&", "<>", "+-", "*"};

static uint64_t read_operation(Evaluation *evaluation, size_t level);

/* The next token if it is one of these signs, or else 0. */
static char accept_sign(Evaluation *evaluation, const char *signs)
{
    CTokenizer ahead = evaluation->tokenizer;
    CToken token;
    if (!c_tokenizer_next_code(&ahead, &token) || token.kind != C_TOKEN_PUNCTUATION ||
        token.length != 1 || !strchr(signs, *token.text))
        return 0;
    evaluation->tokenizer = ahead;
    return *token.text;
}

static uint64_t value_of_text(Evaluation *evaluation, const char *text, size_t length)
{
    CTokenizer outer = evaluation->tokenizer;
    evaluation->tokenizer = c_tokenizer_start(text, length);
    uint64_t value = read_operation(evaluation, 0);
    CToken rest;
    evaluation->failed |= c_tokenizer_next_code(&evaluation->tokenizer, &rest);
    evaluation->tokenizer = outer;
    return value;
}

static uint64_t value_of_definition(Evaluation *evaluation, const Definition *definition)
{
    evaluation->failed |= !definition || !definition->text || definition->has_params;
    if (evaluation->failed)
        return 0;
    return value_of_text(evaluation, definition->text, definition->length) + definition->offset;
}

static uint64_t value_of_number(Evaluation *evaluation, const char *text)
{
    char *end;
    uint64_t value = g_ascii_strtoull(text, &end, 0);
    evaluation->failed |= end[strspn(end, "uUlL")] != '\0';
    return value;
}

static uint64_t value_of_character(Evaluation *evaluation, const char *quoted)
{
    size_t length = strlen(quoted);
    if (g_str_has_prefix(quoted, "'\\x"))
        return g_ascii_strtoull(quoted + strlen("'\\x"), NULL, 16);
    if (g_str_equal(quoted, "'\\a'"))
        return '\a';
    evaluation->failed |=
        length < 3 || quoted[length - 1] != '\'' || (quoted[1] == '\\' ? length == 3 : length > 3);
    if (evaluation->failed)
        return 0;
    g_autofree char *plain = g_strcompress(quoted + 1);
    return (uint8_t)*plain;
}

static uint64_t read_operand(Evaluation *evaluation)
{
    CToken token;
    evaluation->failed |=
        ++evaluation->steps > MOST_STEPS || !c_tokenizer_next_code(&evaluation->tokenizer, &token);
    if (evaluation->failed)
        return 0;
    g_autofree char *text = c_token_dup(&token);
    if (token.kind == C_TOKEN_NUMBER)
        return value_of_number(evaluation, text);
    if (token.kind == C_TOKEN_CHARACTER)
        return value_of_character(evaluation, text);
    if (c_token_is(&token, "-"))
        return -read_operand(evaluation);
    if (c_token_is(&token, "~"))
        return ~read_operand(evaluation);
    if (c_token_is(&token, "(")) {
        uint64_t value = read_operation(evaluation, 0);
        evaluation->failed |= !accept_sign(evaluation, ")");
        return value;
    }
    /* A C++ scope is passed over. */
    if (accept_sign(evaluation, ":")) {
        evaluation->failed |= !accept_sign(evaluation, ":");
        return read_operand(evaluation);
    }
    return value_of_definition(evaluation, look_up(evaluation->scope, text));
}

static uint64_t apply(char sign, uint64_t left, uint64_t right)
{
    switch (sign) {
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case '<':
        return left << (right % 64);
    case '>':
        return left >> (right % 64);
    case '+':
        return left + right;
    case '-':
        return left - right;
    default:
        return left * right;
    }
}

static uint64_t read_operation(Evaluation *evaluation, size_t level)
{
    if (level == G_N_ELEMENTS(binary_operators))
        return read_operand(evaluation);
    uint64_t value = read_operation(evaluation, level + 1);
    for (char sign;
         !evaluation->failed && (sign = accept_sign(evaluation, binary_operators[level]));) {
        if (sign == '<' || sign == '>')
            evaluation->failed |= accept_sign(evaluation, "<>") != sign;
        value = apply(sign, value, read_operation(evaluation, level + 1));
    }
    return value;
}

bool source_constants_evaluate(const GPtrArray *scope, const char *expression, int64_t *value)
{
    Evaluation evaluation = {.scope = scope};
    *value = (int64_t)value_of_text(&evaluation, expression, strlen(expression));
    return !evaluation.failed;
}

char *source_constants_macro(const GPtrArray *scope, const char *name)
{
    for (unsigned i = 0; i < scope->len; i++) {
        const SourceConstants *constants = scope->pdata[i];
        const Definition *definition = g_hash_table_lookup(constants->by_name, name);
        if (definition && !definition->siblings)
            return g_strndup(definition->text, definition->length);
    }
    return NULL;
}

const char *source_constants_sibling(const GPtrArray *scope, const char *sibling, int64_t value)
{
    const Definition *known = look_up(scope, sibling);
    for (unsigned i = 0; known && known->siblings && i < known->siblings->len; i++) {
        const Definition *definition = known->siblings->pdata[i];
        Evaluation evaluation = {.scope = scope};
        if ((int64_t)value_of_definition(&evaluation, definition) == value && !evaluation.failed)
            return definition->name;
    }
    return NULL;
}
