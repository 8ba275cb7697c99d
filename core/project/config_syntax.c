#include "core/project/config_syntax.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/project/config.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_FILE = 4 << 20,
    LONGEST_LINE = 64 << 10,
    MOST_LINES = 100000
};

bool config_syntax_error(GError **error, unsigned line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(error, VIVO_ERROR_USAGE, CONFIG_FILE_NAME ":%u: %s", line, cause);
}

/* The length of the one of `marks` with which the text begins, or with `at_end` ends; or 0. */
static size_t match_mark(const char *text, size_t size, const char *const *marks, bool at_end)
{
    for (; *marks; marks++) {
        size_t length = strlen(*marks);
        if (length <= size && memcmp(text + (at_end ? size - length : 0), *marks, length) == 0)
            return length;
    }
    return 0;
}

/* Text pasted from a web page or a word processor brings blanks that cannot be seen. */
static char *trim(const char *text, size_t size)
{
    static const char *const blanks[] = {" ",      "\t",     "\f",     "\v",     "\x1a",
                                         "\u00a0", "\u200b", "\u202f", "\u3000", BYTE_ORDER_MARK,
                                         NULL};
    for (size_t length; (length = match_mark(text, size, blanks, false)); size -= length)
        text += length;
    for (size_t length; (length = match_mark(text, size, blanks, true));)
        size -= length;
    return g_strndup(text, size);
}

static char *unquote(const char *text, size_t size)
{
    static const char *const quotes[] = {"\"", "'", "\u201c", "\u201d", "\u2018", "\u2019", NULL};
    g_autofree char *bare = trim(text, size);
    size = strlen(bare);
    size_t opening = match_mark(bare, size, quotes, false);
    size_t closing = match_mark(bare + opening, size - opening, quotes, true);
    if (!opening != !closing)
        return NULL;
    return trim(bare + opening, size - opening - closing);
}

/* A word, and after it perhaps a name: `point "f"`, `run.thumbnail`. */
static bool read_head(ConfigLine *line, const char *text, size_t size)
{
    g_autofree char *head = trim(text, size);
    size_t length = strspn(head, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    line->word = g_strdelimit(g_ascii_strdown(head, (gssize)length), "-", '_');
    const char *rest = head + length + (head[length] == '.');
    if (*rest)
        line->name = unquote(rest, strlen(rest));
    return length > 0 && (!*rest || line->name);
}

static ConfigLineKind read_line(ConfigLine *line)
{
    g_autofree char *text = trim(line->raw, strlen(line->raw));
    size_t size = strlen(text);
    if (size == 0)
        return LINE_BLANK;
    if (*text == '#' || *text == ';')
        return LINE_COMMENT;
    if (*text == '[')
        return text[size - 1] == ']' && read_head(line, text + 1, size - 2) ? LINE_SECTION
                                                                            : LINE_INVALID;
    const char *equals = strchr(text, '=');
    if (!equals || !read_head(line, text, equals - text))
        return LINE_INVALID;
    line->value = trim(equals + 1, strlen(equals + 1));
    return LINE_SETTING;
}

ConfigLine *config_line_new(const char *raw, const char *ending)
{
    ConfigLine *line = g_new0(ConfigLine, 1);
    line->raw = g_strdup(raw);
    line->ending = ending;
    line->kind = read_line(line);
    return line;
}

static void line_free(void *data)
{
    ConfigLine *line = data;
    g_free(line->raw);
    g_free(line->word);
    g_free(line->name);
    g_free(line->value);
    g_free(line);
}

static bool check_size(size_t size, GError **error)
{
    return size <= LARGEST_FILE ||
           error_set(error, VIVO_ERROR_USAGE,
                     CONFIG_FILE_NAME ": it is larger than the limit of %d MiB",
                     LARGEST_FILE >> 20);
}

char *config_syntax_read(const char *path, size_t *size, GError **error)
{
    struct stat status = {.st_mode = S_IFREG};
    stat(path, &status);
    if (!S_ISREG(status.st_mode)) {
        error_set(error, VIVO_ERROR_USAGE, "%s is not a regular file", path);
        return NULL;
    }
    char *text = check_size(status.st_size, error) ? files_read(path, size, error) : NULL;
    if (!text && error && *error)
        (*error)->code = VIVO_ERROR_USAGE;
    return text;
}

static char *decode(const char *data, size_t size, GError **error)
{
    const char *problem;
    g_autofree char *text = text_decode(data, size, &problem);
    if (!problem)
        return g_steal_pointer(&text);
    error_set(error, VIVO_ERROR_USAGE, CONFIG_FILE_NAME ": it holds %s; save it as UTF-8 text",
              problem);
    return NULL;
}

static const char *ending_at(const char *at)
{
    if (*at != '\r')
        return *at ? "\n" : "";
    if (strncmp(at, "\r\r\n", 3) == 0) /* converted twice */
        return "\r\r\n";
    return at[1] == '\n' ? "\r\n" : "\r";
}

static bool check_line(unsigned line, size_t length, GError **error)
{
    if (length > LONGEST_LINE)
        return config_syntax_error(error, line, "this line is longer than the limit of %d KiB",
                                   LONGEST_LINE >> 10);
    return line <= MOST_LINES ||
           config_syntax_error(error, line, "the file is past the limit of %d lines", MOST_LINES);
}

GPtrArray *config_syntax_split(const char *text, size_t size, bool *marked, GError **error)
{
    g_autofree char *decoded = check_size(size, error) ? decode(text, size, error) : NULL;
    if (!decoded)
        return NULL;
    size_t mark = g_str_has_prefix(decoded, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (marked)
        *marked = mark > 0;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    for (const char *at = decoded + mark; *at;) {
        size_t length = strcspn(at, "\r\n");
        if (!check_line(lines->len + 1, length, error))
            return NULL;
        g_autofree char *raw = g_strndup(at, length);
        const char *ending = ending_at(at + length);
        g_ptr_array_add(lines, config_line_new(raw, ending));
        at += length + strlen(ending);
    }
    return g_steal_pointer(&lines);
}
