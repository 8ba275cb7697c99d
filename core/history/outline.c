#include "core/history/outline.h"

#include "core/base/c_tokens.h"

typedef struct {
    GArray *outline;
    GArray *depths; /* of braces, at each open #if */
    unsigned braces, parentheses;
    bool in_function;

    /* Of the declaration that is being read at the top level. */
    CToken previous; /* the last token that is not a literal */
    CToken word;     /* the last word */
    CToken name;     /* the word before the last parameter list */
    uint32_t first_line;
    uint32_t name_first_line; /* `first_line` as it was at the name */
    bool is_namespace;
} OutlineReader;

/* The branches of an #if may each open the same brace, so each starts at the same depth. */
static void read_directive(OutlineReader *reader, const CToken *name)
{
    GArray *depths = reader->depths;
    if (c_token_has_prefix(name, "if"))
        g_array_append_val(depths, reader->braces);
    else if (depths->len && c_token_has_prefix(name, "el"))
        reader->braces = g_array_index(depths, unsigned, depths->len - 1);
    else if (depths->len && c_token_is(name, "endif"))
        g_array_set_size(depths, depths->len - 1);
}

static void forget_declaration(OutlineReader *reader)
{
    reader->name = (CToken){0};
    reader->first_line = 0;
    reader->parentheses = 0;
    reader->is_namespace = false;
}

/* A body follows the parameters, or old-style declarations of them, or C++'s `const`. */
static bool is_before_body(const OutlineReader *reader)
{
    if (!reader->name.length || c_token_is(&reader->name, "__attribute__"))
        return false;
    return c_token_is(&reader->previous, ")") || c_token_is(&reader->previous, ";") ||
           c_token_is(&reader->word, "const") || c_token_is(&reader->word, "noexcept");
}

static void open_brace(OutlineReader *reader, uint32_t line)
{
    if (reader->is_namespace || c_token_is(&reader->word, "extern")) {
        forget_declaration(reader);
        return;
    }
    reader->braces = 1;
    reader->in_function = is_before_body(reader);
    if (reader->in_function) {
        Definition definition = {c_token_dup(&reader->name), reader->name_first_line, line};
        g_array_append_val(reader->outline, definition);
    }
    forget_declaration(reader);
}

static void read_in_body(OutlineReader *reader, const CToken *token)
{
    if (c_token_is(token, "{"))
        reader->braces++;
    else if (c_token_is(token, "}"))
        reader->braces--;
    if (reader->in_function)
        g_array_index(reader->outline, Definition, reader->outline->len - 1).last_line =
            token->line;
}

/* The last word before a parameter list is the name, also in `API(name)(int)` and `(name)(int)`. */
static void read_at_top(OutlineReader *reader, const CToken *token)
{
    if (token->kind == C_TOKEN_STRING || token->kind == C_TOKEN_CHARACTER)
        return;
    if (!reader->first_line)
        reader->first_line = token->line;
    if (token->kind == C_TOKEN_WORD || token->kind == C_TOKEN_NUMBER) {
        reader->word = *token;
        if (c_token_is(token, "namespace"))
            reader->is_namespace = true;
    } else if (c_token_is(token, "(")) {
        if (reader->parentheses == 0) {
            reader->name = reader->word;
            reader->name_first_line = reader->first_line;
        }
        reader->parentheses++;
    } else if (c_token_is(token, ")") && reader->parentheses) {
        reader->parentheses--;
    } else if (c_token_is(token, ";") || c_token_is(token, "}")) {
        reader->first_line = 0;
        reader->is_namespace = false;
    } else if (c_token_is(token, "{")) {
        open_brace(reader, token->line);
    }
    reader->previous = *token;
}

static void clear_definition(void *definition)
{
    g_free(((Definition *)definition)->name);
}

GArray *outline_new(const char *text, size_t size)
{
    g_autoptr(GArray) depths = g_array_new(false, false, sizeof(unsigned));
    GArray *outline = g_array_new(false, false, sizeof(Definition));
    g_array_set_clear_func(outline, clear_definition);
    OutlineReader reader = {.outline = outline, .depths = depths};
    CTokenizer tokenizer = c_tokenizer_start(text, size);
    CToken token;
    while (c_tokenizer_next_code(&tokenizer, &token)) {
        if (token.kind == C_TOKEN_DIRECTIVE)
            read_directive(&reader, &token);
        if (token.in_directive)
            continue;
        if (reader.braces)
            read_in_body(&reader, &token);
        else
            read_at_top(&reader, &token);
    }
    return outline;
}

const char *outline_function_at(const GArray *outline, uint32_t line)
{
    guint low = 0, high = outline->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const Definition *definition = &g_array_index(outline, Definition, middle);
        if (line < definition->first_line)
            high = middle;
        else if (line > definition->last_line)
            low = middle + 1;
        else
            return definition->name;
    }
    return NULL;
}
