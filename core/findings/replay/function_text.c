#include "core/findings/replay/function_text.h"

#include <string.h>

#include "core/base/files.h"

FunctionText *function_text_read(const Function *function, const char *tree)
{
    size_t size = 0;
    char *source = files_read_in(tree, function->file, &size);
    if (!source)
        return NULL;
    FunctionText *text = g_new0(FunctionText, 1);
    text->source = source;
    text->tokens = g_array_new(false, false, sizeof(CToken));
    CTokenizer tokenizer = c_tokenizer_start(source, size);
    CToken token;
    while (c_tokenizer_next_code(&tokenizer, &token) && token.line <= function->last_line) {
        if (token.line >= function->line && !token.in_directive)
            g_array_append_val(text->tokens, token);
    }
    while (text->body < text->tokens->len && !text_is_at(text, text->body, "{"))
        text->body++;
    return text;
}

void function_text_free(FunctionText *text)
{
    if (!text)
        return;
    g_free(text->source);
    g_array_unref(text->tokens);
    g_free(text);
}

const CToken *text_token(const FunctionText *text, guint index)
{
    static const CToken none = {.kind = C_TOKEN_SPACE, .text = ""};
    return index < text->tokens->len ? &g_array_index(text->tokens, CToken, index) : &none;
}

bool text_is_at(const FunctionText *text, guint index, const char *word)
{
    return c_token_is(text_token(text, index), word);
}

bool text_is_sign_at(const FunctionText *text, guint index, const char *signs)
{
    const CToken *token = text_token(text, index);
    return token->kind == C_TOKEN_PUNCTUATION && token->length == 1 && *token->text &&
           strchr(signs, *token->text);
}

TokenRange text_range_until(const FunctionText *text, guint first, const char *signs)
{
    TokenRange range = {first, first};
    for (int depth = 0; range.end < text->tokens->len; range.end++) {
        depth += text_is_sign_at(text, range.end, "([") - text_is_sign_at(text, range.end, ")]");
        if (depth < 0 || (depth == 0 && text_is_sign_at(text, range.end, signs)))
            break;
    }
    return range;
}
