#include "core/base/strings.h"

void strings_add_format(GStrvBuilder *strings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(strings, text);
}

bool strings_contain(const GPtrArray *strings, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)strings, text, g_str_equal, NULL);
}

void strings_add_once(GPtrArray *strings, char *text)
{
    if (strings_contain(strings, text))
        g_free(text);
    else
        g_ptr_array_add(strings, text);
}

GStrv strings_end(GPtrArray *strings)
{
    g_ptr_array_add(strings, NULL);
    return (GStrv)g_ptr_array_free(strings, false);
}

void strings_append(GStrv *strings, const char *text)
{
    guint count = 0;
    if (*strings)
        count = g_strv_length(*strings);
    *strings = g_renew(char *, *strings, count + 2);
    (*strings)[count] = g_strdup(text);
    (*strings)[count + 1] = NULL;
}

GStrv strings_find(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return strings_end(found);
}
