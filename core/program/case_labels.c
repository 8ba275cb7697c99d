#include "core/program/case_labels.h"

#include "core/base/c_tokens.h"
#include "core/program/source_constants.h"

#include <string.h>

typedef struct {
    const GPtrArray *scope;
    GArray *labels;
    GHashTable *seen_words; /* that were looked up as macros */
    uint32_t lines_before;  /* the text */
    uint32_t run;
    unsigned run_start; /* its first label */
    int open_ifs;       /* directives, since the body began */
} LabelReader;

/* Skips directives, but not the code that they enclose. */
static bool next_token(CTokenizer *tokenizer, CToken *token)
{
    while (c_tokenizer_next_code(tokenizer, token)) {
        if (!token->in_directive)
            return true;
    }
    return false;
}

/* Begins after the word `case`. */
static char *read_label(CTokenizer *tokenizer)
{
    GString *text = g_string_new(NULL);
    const char *end = NULL;
    for (CToken token; next_token(tokenizer, &token); end = token.text + token.length) {
        bool is_scope = g_str_has_prefix(token.text, "::") ||
                        (token.text == end && g_str_has_suffix(text->str, ":") &&
                         !g_str_has_suffix(text->str, "::"));
        if (c_token_is(&token, ":") && !is_scope)
            break;
        if (end && token.text != end)
            g_string_append_c(text, ' ');
        g_string_append_len(text, token.text, (gssize)token.length);
    }
    return g_string_free(text, false);
}

/* Begins after the word `switch`, and ends after the brace that opens its body. */
static void skip_operand(CTokenizer *tokenizer)
{
    int depth = 0;
    for (CToken token; next_token(tokenizer, &token);) {
        depth += c_token_is(&token, "(") - c_token_is(&token, ")");
        if (depth == 0 && (c_token_is(&token, "{") || c_token_is(&token, ";")))
            return;
    }
}

static void skip_switch(CTokenizer *tokenizer)
{
    skip_operand(tokenizer);
    CToken token;
    for (int depth = 1; depth > 0 && next_token(tokenizer, &token);)
        depth += c_token_is(&token, "{") - c_token_is(&token, "}");
}

/* If the word is a macro, adds the labels in it and in the macros that it uses. */
static void read_macro(LabelReader *reader, const CToken *word, bool into_switches)
{
    char *name = c_token_dup(word);
    if (!g_hash_table_add(reader->seen_words, name))
        return;
    g_autofree char *body = source_constants_macro(reader->scope, name);
    CTokenizer tokenizer = c_tokenizer_start(body ? body : "", body ? strlen(body) : 0);
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);) {
        if (c_token_is(&token, "case")) {
            CaseLabel label = {.text = read_label(&tokenizer)};
            g_array_append_val(reader->labels, label);
        } else if (c_token_is(&token, "switch") && !into_switches) {
            skip_switch(&tokenizer);
        } else if (token.kind == C_TOKEN_WORD) {
            read_macro(reader, &token, into_switches);
        }
    }
}

static void end_run(LabelReader *reader, uint32_t last_line)
{
    for (unsigned i = reader->run_start; i < reader->labels->len; i++) {
        CaseLabel *label = &g_array_index(reader->labels, CaseLabel, i);
        if (label->run)
            label->last_line = reader->lines_before + last_line;
    }
    reader->run++;
    reader->run_start = reader->labels->len;
}

/* As next_token, and counts the #if directives that it passes. */
static bool next_body_token(LabelReader *reader, CTokenizer *tokenizer, CToken *token)
{
    while (c_tokenizer_next_code(tokenizer, token)) {
        if (!token->in_directive)
            return true;
        if (token->kind == C_TOKEN_DIRECTIVE)
            reader->open_ifs += c_token_has_prefix(token, "if") - c_token_is(token, "endif");
    }
    return false;
}

static void read_body(LabelReader *reader, CTokenizer *tokenizer)
{
    bool in_run = false;
    uint32_t last_line = 0;
    CToken token;
    for (int depth = 1; depth > 0 && next_body_token(reader, tokenizer, &token);
         last_line = tokenizer->line) {
        bool is_case = c_token_is(&token, "case");
        if ((is_case && !in_run) || c_token_is(&token, "default"))
            end_run(reader, last_line);
        in_run = is_case;
        depth += c_token_is(&token, "{") - c_token_is(&token, "}");
        if (is_case) {
            CaseLabel label = {read_label(tokenizer), reader->run,
                               reader->lines_before + token.line, 0, reader->open_ifs > 0};
            g_array_append_val(reader->labels, label);
        } else if (c_token_is(&token, "switch")) {
            skip_switch(tokenizer);
        } else if (token.kind == C_TOKEN_WORD) {
            unsigned before = reader->labels->len;
            read_macro(reader, &token, false);
            if (reader->labels->len > before)
                end_run(reader, last_line);
        }
    }
    end_run(reader, last_line);
}

static void clear_label(void *label)
{
    g_free(((CaseLabel *)label)->text);
}

GArray *case_labels_read(const GPtrArray *scope, const char *text, uint32_t first_line,
                         uint32_t line, unsigned nth)
{
    g_autoptr(GHashTable) seen_words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LabelReader reader = {.scope = scope,
                          .labels = g_array_new(false, false, sizeof(CaseLabel)),
                          .seen_words = seen_words,
                          .lines_before = first_line - 1};
    g_array_set_clear_func(reader.labels, clear_label);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    for (CToken token;
         next_token(&tokenizer, &token) && reader.lines_before + token.line <= line;) {
        if (reader.lines_before + token.line < line || token.kind != C_TOKEN_WORD)
            continue;
        if (c_token_is(&token, "switch") && nth-- == 0) {
            skip_operand(&tokenizer);
            read_body(&reader, &tokenizer);
            break;
        }
        /* The whole switch may be within a macro. */
        read_macro(&reader, &token, true);
    }
    return reader.labels;
}
