#include "core/base/syntax.h"

#include <string.h>

bool syntax_is_identifier(const char *text)
{
    return *text && !g_ascii_isdigit(*text) && !text[strspn(text, SYNTAX_NAME_CHARACTERS)];
}

char *syntax_identifier(const char *prefix, const char *text)
{
    return g_strcanon(g_strconcat(prefix, text, NULL), SYNTAX_NAME_CHARACTERS, '_');
}

char *syntax_declaration(const char *type, const char *name)
{
    if (strpbrk(type, "(["))
        return g_strdup_printf("__typeof__(%s) %s", type, name);
    return g_strconcat(type, g_str_has_suffix(type, "*") ? "" : " ", name, NULL);
}

char *syntax_literal(const void *data, size_t size)
{
    GString *text = g_string_new("\"");
    for (const unsigned char *byte = data; size--; byte++) {
        if (*byte == '"' || *byte == '\\')
            g_string_append_c(text, '\\');
        /* Octal, since a hexadecimal escape swallows the digits after it; and no trigraphs. */
        if (g_ascii_isprint(*byte) && *byte != '?')
            g_string_append_c(text, (char)*byte);
        else
            g_string_append_printf(text, "\\%03o", *byte);
    }
    return g_string_free(g_string_append_c(text, '"'), false);
}

bool syntax_can_include(const char *path)
{
    return !strpbrk(path, "\"\\\n\r");
}

char *syntax_comment(const char *text)
{
    char *plain = g_strdup(text);
    for (char *at = plain; *at; at++) {
        if (!g_ascii_isprint(*at) || *at == '*' || *at == '\\')
            *at = '_';
    }
    return plain;
}

char *syntax_shell_word(const char *text)
{
    /* "=" is plain in an option only: elsewhere it could make the word an assignment. */
    const char *plain;
    if (*text == '-')
        plain = SYNTAX_NAME_CHARACTERS "./+-:=";
    else
        plain = SYNTAX_NAME_CHARACTERS "./+-:";
    if (*text && !text[strspn(text, plain)])
        return g_strdup(text);
    return g_shell_quote(text);
}
