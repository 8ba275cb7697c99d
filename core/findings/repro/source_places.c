#include "core/findings/repro/source_places.h"

#include "core/base/c_tokens.h"

static size_t offset_after(const GString *text, const CToken *token)
{
    return (size_t)(token->text - text->str) + token->length;
}

static bool ends_declaration(const CToken *token)
{
    return c_token_is(token, ";") || c_token_is(token, "}") || c_token_is(token, "{");
}

/* A definition may begin within a conditional of its own, as with `extern "C"`. */
size_t source_find_definition(const GString *text, uint32_t line)
{
    CTokenizer tokenizer = c_tokenizer_start(text->str, text->len);
    CToken token;
    size_t start = 0, before_conditional = 0;
    bool line_is_blank = true, line_has_code = false, has_begun = false;
    while (c_tokenizer_next(&tokenizer, &token) && token.line < line) {
        if (token.kind == C_TOKEN_NEWLINE) {
            has_begun &= !line_is_blank;
            if (line_is_blank || (line_has_code && !has_begun))
                start = offset_after(text, &token);
            line_is_blank = true;
            line_has_code = false;
            continue;
        }
        line_is_blank &= token.kind == C_TOKEN_SPACE;
        line_has_code |= c_token_is_code(&token);
        if (c_token_is_code(&token) && !token.in_directive)
            has_begun = !ends_declaration(&token);
        else if (token.kind == C_TOKEN_DIRECTIVE && c_token_has_prefix(&token, "if"))
            before_conditional = start;
        else if (token.kind == C_TOKEN_DIRECTIVE && c_token_is(&token, "endif") && has_begun)
            start = before_conditional;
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
