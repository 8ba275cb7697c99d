#include "core/base/text.h"

#include <string.h>

static bool is_unsafe(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *out, gunichar c)
{
    if (c == '\n')
        g_string_append(out, "\\n");
    else if (c == '\t')
        g_string_append(out, "\\t");
    else if (c < 0x80)
        g_string_append_printf(out, "\\x%02x", c);
    else
        g_string_append_printf(out, "\\u%04x", c);
}

static char *escape(const char *text, bool keep_layout)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text ? text : ""; *at;) {
        gunichar c = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        if (is_unsafe(c) && !(keep_layout && (c == '\n' || c == '\t')))
            append_escaped(out, c);
        else
            g_string_append_unichar(out, c);
        at = g_utf8_next_char(at);
    }
    return g_string_free(out, false);
}

char *text_escape(const char *text)
{
    return escape(text, false);
}

char *text_escape_lines(const char *text)
{
    return escape(text, true);
}

char *text_decode(const char *data, size_t size, const char **problem)
{
    char *text;
    if (size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
        text = g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
    else
        text = g_strndup(size ? data : "", size);
    if (!text) {
        *problem = "damaged UTF-16";
        return g_strdup("");
    }
    *problem = strlen(text) < size ? "NUL bytes" : NULL;
    return text;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (g_ascii_isprint(text[width]))
        width++;
    g_autofree char *rest = NULL;
    if (text[width])
        rest = text_escape(text + width);
    for (const char *at = rest; at && *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

char *text_last_lines(const char *text, unsigned count)
{
    const char *end = text + strlen(text);
    while (end > text && end[-1] == '\n')
        end--;
    const char *start = end;
    for (; start > text && count > 0; start--) {
        if (start[-1] == '\n')
            count--;
        if (count == 0)
            break;
    }
    return g_strndup(start, end - start);
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_format_in(GStringChunk *texts, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return g_string_chunk_insert(texts, text);
}
