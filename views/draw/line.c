#include "views/draw/line.h"

#include "core/base/text.h"

#include <string.h>

enum {
    TAB_WIDTH = 4
};

Line *line_new(void)
{
    Line *line = g_new0(Line, 1);
    line->text = g_string_new(NULL);
    line->runs = g_array_new(false, false, sizeof(LineRun));
    return line;
}

void line_free(Line *line)
{
    if (!line)
        return;
    g_string_free(line->text, true);
    g_array_unref(line->runs);
    g_free(line->link.function);
    g_free(line->link.file);
    g_free(line);
}

static Line *end_run(Line *line, Style style)
{
    LineRun run = {line->text->len, style};
    g_array_append_val(line->runs, run);
    return line;
}

Line *line_add_text(Line *line, Style style, const char *text)
{
    g_autofree char *escaped = text_escape(text);
    g_string_append(line->text, escaped);
    return end_run(line, style);
}

G_GNUC_PRINTF(3, 0)
static Line *add_formatted(Line *line, Style style, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return line_add_text(line, style, text);
}

Line *line_add(Line *line, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(line, style, format, arguments);
    va_end(arguments);
    return line;
}

Line *line_repeat(Line *line, Style style, const char *text, int count)
{
    g_autofree char *escaped = text_escape(text);
    for (int i = 0; i < count; i++)
        g_string_append(line->text, escaped);
    return end_run(line, style);
}

Line *line_append(Line *line, const Line *more)
{
    line_append_part(line, more, 0, more->text->len);
    return line;
}

Line *line_pad(Line *line, int width)
{
    return line_repeat(line, ROLE_TEXT, " ", width - line_width(line));
}

Line *line_fit(Line *line, int width)
{
    if (line_width(line) <= MAX(width, 0))
        return line_pad(line, width);
    while (line->text->len > 0 && line_width(line) >= width) {
        const char *text = line->text->str;
        g_string_truncate(line->text, g_utf8_prev_char(text + line->text->len) - text);
    }
    /* The ellipsis has the style of the first character that it stands for. */
    unsigned kept = 0;
    while (g_array_index(line->runs, LineRun, kept).end <= line->text->len)
        kept++;
    Style style = g_array_index(line->runs, LineRun, kept).style;
    g_array_set_size(line->runs, kept);
    if (width > 0)
        g_string_append(line->text, "…");
    return line_pad(end_run(line, style), width);
}

void line_link(Line *line, const char *function, const char *file, unsigned number)
{
    g_free(line->link.function);
    g_free(line->link.file);
    line->link = (SourceLink){g_strdup(function), g_strdup(file), number};
}

int line_width(const Line *line)
{
    return (int)text_width(line->text->str);
}

char *line_expand_tabs(const char *text)
{
    GString *expanded = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '\t') {
            g_string_append_c(expanded, *at);
            continue;
        }
        do
            g_string_append_c(expanded, ' ');
        while (expanded->len % TAB_WIDTH);
    }
    return g_string_free(expanded, false);
}

Page *page_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
}

Line *page_line(Page *page)
{
    Line *line = line_new();
    g_ptr_array_add(page, line);
    return line;
}

Line *page_add(Page *page, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Line *line = add_formatted(page_line(page), style, format, arguments);
    va_end(arguments);
    return line;
}

/* The length of the longest beginning that fits, ending before a space where it can. */
static size_t break_offset(const char *text, int width)
{
    const char *at = text, *space = NULL;
    for (int used = 0; *at; at = g_utf8_next_char(at)) {
        if (*at == ' ' && at > text)
            space = at;
        used += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
        if (used > width && at > text)
            return (space ? space : at) - text;
    }
    return at - text;
}

static void add_wrapped(Page *page, Style style, int indent, int width, const char *text)
{
    g_autofree char *expanded = line_expand_tabs(text);
    g_autofree char *escaped = text_escape(expanded);
    const char *rest = escaped;
    do {
        size_t length;
        if (width > indent)
            length = break_offset(rest, width - indent);
        else
            length = strlen(rest);
        page_add(page, style, "%*s%.*s", indent, "", (int)length, rest);
        rest += length;
        rest += strspn(rest, " ");
    } while (*rest);
}

void page_add_text(Page *page, Style style, int indent, int width, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        if (*lines[i] || lines[i + 1])
            add_wrapped(page, style, indent, width, lines[i]);
    }
}

void line_append_part(Line *line, const Line *whole, size_t from, size_t to)
{
    for (unsigned i = 0; i < whole->runs->len && from < to; i++) {
        const LineRun *run = &g_array_index(whole->runs, LineRun, i);
        size_t end = MIN(run->end, to);
        if (end > from) {
            g_string_append_len(line->text, whole->text->str + from, (gssize)(end - from));
            end_run(line, run->style);
            from = end;
        }
    }
}

void page_add_folded(Page *page, const Line *line, int width, int rows)
{
    enum {
        HANGING = 2
    };
    const char *text = line->text->str;
    size_t at = 0;
    for (int row = 0; row < rows && (row == 0 || text[at]); row++) {
        int indent = row ? HANGING : 0;
        size_t end;
        if (row + 1 < rows)
            end = at + break_offset(text + at, width - indent);
        else
            end = strlen(text);
        line_append_part(line_pad(page_line(page), indent), line, at, end);
        at = end + strspn(text + end, " ");
    }
}
