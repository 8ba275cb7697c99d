/* Splits the text of a C or C++ source into tokens, without preprocessing it. It takes any bytes,
 * and every byte belongs to exactly one token, so it also serves for sources that do not compile.
 *
 *     CTokenizer tokenizer = c_tokenizer_start(text, size);
 *     CToken token;
 *     while (c_tokenizer_next(&tokenizer, &token))
 *         ...
 *
 * A copy of a tokenizer goes on independently, which is the way to look ahead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    C_TOKEN_SPACE, /* blanks, and line breaks that a backslash hides */
    C_TOKEN_NEWLINE,
    C_TOKEN_COMMENT,
    C_TOKEN_WORD, /* an identifier or a keyword */
    C_TOKEN_NUMBER,
    C_TOKEN_STRING,      /* with its quotes; one that is not closed ends with its line */
    C_TOKEN_CHARACTER,   /* likewise */
    C_TOKEN_HASH,        /* the `#` that opens a directive */
    C_TOKEN_DIRECTIVE,   /* the word after that, such as `define` */
    C_TOKEN_HEADER_NAME, /* the `"name"` or `<name>` of an #include */
    C_TOKEN_PUNCTUATION, /* `->`, or any other single character */
} CTokenKind;

typedef struct {
    CTokenKind kind;
    const char *text; /* into the source, so not terminated */
    size_t length;
    uint32_t line;     /* of its first byte, counted from 1 */
    bool in_directive; /* from the `#` up to, but not including, the line break */
} CToken;

typedef struct {
    const char *at, *end;
    uint32_t line;
    /* Within a block comment. It stays set if the text ends there. To read a file line by line,
     * copy it from each line's tokenizer to the next one's. */
    bool in_comment;
    bool in_directive;
    CTokenKind expected; /* C_TOKEN_DIRECTIVE or C_TOKEN_HEADER_NAME, where one may come next */
} CTokenizer;

/* `text` is borrowed. */
CTokenizer c_tokenizer_start(const char *text, size_t size);

/* Returns false at the end of the text. */
bool c_tokenizer_next(CTokenizer *tokenizer, CToken *token);

/* The same, but skips white space and comments. */
bool c_tokenizer_next_code(CTokenizer *tokenizer, CToken *token);

/* Whether it is anything but white space or a comment. */
bool c_token_is_code(const CToken *token);

bool c_token_is(const CToken *token, const char *text);
bool c_token_has_prefix(const CToken *token, const char *prefix);

/* A new string. */
char *c_token_dup(const CToken *token);
