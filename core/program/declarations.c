#include "core/program/declarations.h"

#include <stdbool.h>
#include <string.h>

static const char *skip_line(const char *at)
{
    for (; *at && *at != '\n'; at++) {
        if (at[0] == '\\' && at[1])
            at += at[1] == '\r' && at[2] ? 2 : 1;
        else if (at[0] == '/' && at[1] == '*' && strstr(at + 2, "*/"))
            at = strstr(at + 2, "*/") + 1;
    }
    return at;
}

static const char *skip_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

/* Skips white space, comments and directives. */
static const char *skip_gap(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '#') {
            at = skip_line(at);
        } else {
            return at;
        }
    }
}

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

GHashTable *declarations_scan(const char *text)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned depth = 0;
    bool after_literal = false;
    for (const char *at = skip_gap(text); *at; at = skip_gap(at)) {
        const char *start = at;
        if (is_word_part(*at)) {
            while (is_word_part(*at))
                at++;
            if (depth == 0)
                g_hash_table_add(names, g_strndup(start, at - start));
        } else if (*at == '"' || *at == '\'') {
            at = skip_literal(at);
        } else {
            /* The brace of extern "C" opens no scope. */
            depth += *at == '{' && !after_literal;
            depth -= *at == '}' && depth > 0;
            at++;
        }
        after_literal = *start == '"';
    }
    return names;
}
