#include "core/program/declarations.h"

#include <string.h>

#include "core/base/c_tokens.h"

GHashTable *declarations_scan(const char *text)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    CToken token;
    unsigned depth = 0;
    bool after_string = false;
    while (c_tokenizer_next_code(&tokenizer, &token)) {
        if (token.in_directive)
            continue;
        if (token.kind == C_TOKEN_WORD && depth == 0)
            g_hash_table_add(names, c_token_dup(&token));
        else if (c_token_is(&token, "{") && !after_string) /* extern "C" { opens no scope */
            depth++;
        else if (c_token_is(&token, "}") && depth > 0)
            depth--;
        after_string = token.kind == C_TOKEN_STRING;
    }
    return names;
}

GHashTable *declarations_scan_stems(const char *text)
{
    GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    CToken before = {.text = ""};
    CToken word = before;
    unsigned depth = 0;
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);) {
        bool is_argument = (c_token_is(&before, "(") || c_token_is(&before, ",")) &&
                           (c_token_is(&token, ")") || c_token_is(&token, ","));
        if (word.kind == C_TOKEN_WORD && depth == 0 && (is_argument || c_token_is(&token, "(")))
            g_hash_table_add(stems, c_token_dup(&word));
        if (c_token_is(&token, "{") && word.kind != C_TOKEN_STRING)
            depth++;
        else if (c_token_is(&token, "}") && depth > 0)
            depth--;
        before = word;
        word = token;
    }
    return stems;
}
