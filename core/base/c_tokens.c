#include "core/base/c_tokens.h"

#include <glib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The limit of C++ for the delimiter of a raw string. */
#define LONGEST_DELIMITER 16

static size_t remaining(const CTokenizer *tokenizer)
{
    return (size_t)(tokenizer->end - tokenizer->at);
}

/* The byte at `offset` from the current one, or 0 past the end. */
static char peek(const CTokenizer *tokenizer, size_t offset)
{
    if (offset >= remaining(tokenizer))
        return '\0';
    return tokenizer->at[offset];
}

static bool accept(CTokenizer *tokenizer, const char *text)
{
    size_t length = strlen(text);
    if (length > remaining(tokenizer) || memcmp(tokenizer->at, text, length) != 0)
        return false;
    tokenizer->at += length;
    return true;
}

static bool accept_hidden_line_break(CTokenizer *tokenizer)
{
    return accept(tokenizer, "\\\n") || accept(tokenizer, "\\\r\n");
}

static bool at_end_of_line(const CTokenizer *tokenizer)
{
    return remaining(tokenizer) == 0 || *tokenizer->at == '\n';
}

/* Goes past the next `closer`. If there is none, goes to the end and returns false. */
static bool skip_past(CTokenizer *tokenizer, const char *closer)
{
    const char *found = memmem(tokenizer->at, remaining(tokenizer), closer, strlen(closer));
    if (!found) {
        tokenizer->at = tokenizer->end;
        return false;
    }
    tokenizer->at = found + strlen(closer);
    return true;
}

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

static bool read_space(CTokenizer *tokenizer)
{
    const char *start = tokenizer->at;
    for (;;) {
        if (is_blank(peek(tokenizer, 0)))
            tokenizer->at++;
        else if (!accept_hidden_line_break(tokenizer) && !accept(tokenizer, BYTE_ORDER_MARK))
            return tokenizer->at > start;
    }
}

static bool read_comment(CTokenizer *tokenizer)
{
    if (tokenizer->in_comment || accept(tokenizer, "/*")) {
        tokenizer->in_comment = !skip_past(tokenizer, "*/");
        return true;
    }
    if (!accept(tokenizer, "//"))
        return false;
    while (!at_end_of_line(tokenizer)) {
        if (!accept_hidden_line_break(tokenizer))
            tokenizer->at++;
    }
    return true;
}

/* From the opening quote. A lone apostrophe, as in `#error don't`, spoils only its own line. */
static void read_quoted(CTokenizer *tokenizer, char closer, bool has_escapes)
{
    tokenizer->at++;
    while (!at_end_of_line(tokenizer)) {
        if (accept_hidden_line_break(tokenizer))
            continue;
        char c = *tokenizer->at++;
        if (c == closer)
            return;
        if (c == '\\' && has_escapes && !at_end_of_line(tokenizer))
            tokenizer->at++;
    }
}

/* R"delimiter(...)delimiter" */
static bool read_raw_string(CTokenizer *tokenizer)
{
    CTokenizer ahead = *tokenizer;
    if (!accept(&ahead, "u8") && !accept(&ahead, "u") && !accept(&ahead, "U"))
        accept(&ahead, "L");
    if (!accept(&ahead, "R\""))
        return false;
    int length = 0;
    while (length < LONGEST_DELIMITER && g_ascii_isgraph(peek(&ahead, length)) &&
           !strchr("()\\\"", peek(&ahead, length)))
        length++;
    if (peek(&ahead, length) != '(')
        return false;
    g_autofree char *closer = g_strdup_printf(")%.*s\"", length, ahead.at);
    skip_past(&ahead, closer);
    *tokenizer = ahead;
    return true;
}

/* As the preprocessor reads one: 1.5e+3f, 0x1p-2 and 1'000 are each one token. */
static void read_number(CTokenizer *tokenizer)
{
    for (tokenizer->at++;; tokenizer->at++) {
        char c = peek(tokenizer, 0);
        bool is_exponent_sign = (c == '+' || c == '-') && strchr("eEpP", tokenizer->at[-1]);
        bool is_separator = c == '\'' && g_ascii_isalnum(peek(tokenizer, 1));
        if (!is_word_part(c) && c != '.' && !is_exponent_sign && !is_separator)
            return;
    }
}

static CTokenKind read_word(CTokenizer *tokenizer)
{
    if (read_raw_string(tokenizer))
        return C_TOKEN_STRING;
    while (is_word_part(peek(tokenizer, 0)))
        tokenizer->at++;
    if (tokenizer->expected == C_TOKEN_DIRECTIVE)
        return C_TOKEN_DIRECTIVE;
    return C_TOKEN_WORD;
}

static CTokenKind read_token(CTokenizer *tokenizer)
{
    if (read_comment(tokenizer))
        return C_TOKEN_COMMENT;
    if (read_space(tokenizer))
        return C_TOKEN_SPACE;
    if (accept(tokenizer, "\n"))
        return C_TOKEN_NEWLINE;
    if (!tokenizer->in_directive && accept(tokenizer, "#"))
        return C_TOKEN_HASH;

    char first = *tokenizer->at;
    if (tokenizer->expected == C_TOKEN_HEADER_NAME && (first == '<' || first == '"')) {
        read_quoted(tokenizer, first == '<' ? '>' : '"', false);
        return C_TOKEN_HEADER_NAME;
    }
    if (first == '"') {
        read_quoted(tokenizer, first, true);
        return C_TOKEN_STRING;
    }
    if (first == '\'') {
        read_quoted(tokenizer, first, true);
        return C_TOKEN_CHARACTER;
    }
    if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(peek(tokenizer, 1)))) {
        read_number(tokenizer);
        return C_TOKEN_NUMBER;
    }
    if (is_word_part(first))
        return read_word(tokenizer);
    if (!accept(tokenizer, "->"))
        tokenizer->at++;
    return C_TOKEN_PUNCTUATION;
}

static void follow_directive(CTokenizer *tokenizer, const CToken *token)
{
    if (token->kind == C_TOKEN_SPACE || token->kind == C_TOKEN_COMMENT)
        return;
    tokenizer->expected = C_TOKEN_SPACE;
    if (token->kind == C_TOKEN_NEWLINE) {
        tokenizer->in_directive = false;
    } else if (token->kind == C_TOKEN_HASH) {
        tokenizer->in_directive = true;
        tokenizer->expected = C_TOKEN_DIRECTIVE;
    } else if (token->kind == C_TOKEN_DIRECTIVE && c_token_has_prefix(token, "include")) {
        tokenizer->expected = C_TOKEN_HEADER_NAME;
    }
}

CTokenizer c_tokenizer_start(const char *text, size_t size)
{
    return (CTokenizer){.at = text, .end = text + size, .line = 1};
}

bool c_tokenizer_next(CTokenizer *tokenizer, CToken *token)
{
    if (remaining(tokenizer) == 0)
        return false;
    token->text = tokenizer->at;
    token->line = tokenizer->line;
    token->kind = read_token(tokenizer);
    token->length = (size_t)(tokenizer->at - token->text);
    for (size_t i = 0; i < token->length; i++) {
        if (token->text[i] == '\n')
            tokenizer->line++;
    }
    follow_directive(tokenizer, token);
    token->in_directive = tokenizer->in_directive;
    return true;
}

bool c_tokenizer_next_code(CTokenizer *tokenizer, CToken *token)
{
    while (c_tokenizer_next(tokenizer, token)) {
        if (c_token_is_code(token))
            return true;
    }
    return false;
}

bool c_token_is_code(const CToken *token)
{
    return token->kind != C_TOKEN_SPACE && token->kind != C_TOKEN_NEWLINE &&
           token->kind != C_TOKEN_COMMENT;
}

bool c_token_is(const CToken *token, const char *text)
{
    return token->length == strlen(text) && c_token_has_prefix(token, text);
}

bool c_token_has_prefix(const CToken *token, const char *prefix)
{
    size_t length = strlen(prefix);
    return token->length >= length && memcmp(token->text, prefix, length) == 0;
}

char *c_token_dup(const CToken *token)
{
    return g_strndup(token->text, token->length);
}
