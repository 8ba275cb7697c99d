#include "core/findings/repro/source_places.h"

#include "core/base/c_tokens.h"

static size_t offset_after(const GString *text, const CToken *token)
{
    return (size_t)(token->text - text->str) + token->length;
}

/* Whether a new declaration can start after this token, if it is the last of its line. */
static bool ends_declaration(const CToken *token)
{
    return token->in_directive || c_token_is(token, ";") || c_token_is(token, "}") ||
           c_token_is(token, "{");
}

size_t source_find_definition(const GString *text, uint32_t line)
{
    CTokenizer tokenizer = c_tokenizer_start(text->str, text->len);
    CToken token;
    size_t start = 0;
    bool line_is_blank = true, line_ends_declaration = false;
    while (c_tokenizer_next(&tokenizer, &token) && token.line < line) {
        if (token.kind == C_TOKEN_NEWLINE) {
            if (line_is_blank || line_ends_declaration)
                start = offset_after(text, &token);
            line_is_blank = true;
            line_ends_declaration = false;
        } else if (token.kind != C_TOKEN_SPACE) {
            line_is_blank = false;
            if (c_token_is_code(&token))
                line_ends_declaration = ends_declaration(&token);
        }
    }
    return start;
}

size_t source_find_body(const GString *text, uint32_t line)
{
    CTokenizer tokenizer = c_tokenizer_start(text->str, text->len);
    CToken token;
    while (c_tokenizer_next_code(&tokenizer, &token)) {
        if (token.line >= line && !token.in_directive && c_token_is(&token, "{"))
            return offset_after(text, &token);
    }
    return 0;
}

/* The tokenizer is a copy, so the caller's stays where it is. */
static bool parenthesis_follows(CTokenizer tokenizer)
{
    CToken next;
    return c_tokenizer_next_code(&tokenizer, &next) && c_token_is(&next, "(");
}

size_t source_find_call(const GString *text, uint32_t line, const char *name)
{
    CTokenizer tokenizer = c_tokenizer_start(text->str, text->len);
    CToken token;
    bool is_member = false;
    while (c_tokenizer_next_code(&tokenizer, &token) && token.line <= line) {
        if (token.line == line && !is_member && c_token_is(&token, name) &&
            parenthesis_follows(tokenizer))
            return (size_t)(token.text - text->str);
        is_member = c_token_is(&token, ".") || c_token_is(&token, "->");
    }
    return 0;
}
