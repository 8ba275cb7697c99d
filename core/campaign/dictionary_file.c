#include "core/campaign/dictionary_file.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

#define TOKEN_BYTES_MAX 128 /* AFL++'s own limit */

/* Blanks that come with pasted text count as blanks: a no-break space, a zero-width space, a byte
 * order mark, and the character with which DOS ends a file. */
#define BLANKS "(?:[ \\t\\f\\x0b\\x1a]|\\xc2\\xa0|\\xe2\\x80\\x8b|\\xef\\xbb\\xbf)*"
#define EMPTY_LINE "^" BLANKS "(?:#.*)?$"

/* The text goes up to the first plain quote, if only a comma or a comment follows that. Otherwise
 * it goes up to a quote that ends the line, as in AFL++ and libFuzzer. */
#define NAME "^(?:[^\"#]*=|" BLANKS "[\\w@]*)" BLANKS
#define PLAIN_TEXT "((?:[^\"\\\\]|\\\\.)*+)"
#define ENTRY NAME "\"(?|" PLAIN_TEXT "\"" BLANKS ",?" BLANKS "(?:#.*)?|(.*)\"" BLANKS ")$"

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

/* Returns UTF-8, or bytes of any 8-bit encoding. */
static char *decode(const char *path, const char *data, size_t size, GError **error)
{
    const char *problem;
    g_autofree char *text = text_decode(data, size, &problem);
    if (!problem)
        return g_steal_pointer(&text);
    error_set(error, VIVO_ERROR_USAGE,
              "%s holds %s; save it as UTF-8 text, and write a NUL byte as \\x00", path, problem);
    return NULL;
}

/* Reads what follows a backslash, and moves past it. */
static bool read_escape(const char **at, uint8_t *byte)
{
    static const char letters[] = "\\\"'nrt";
    static const char meanings[] = "\\\"'\n\r\t";
    const char *text = *at;
    if (text[0] == 'x' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2])) {
        *byte = (uint8_t)(g_ascii_xdigit_value(text[1]) * 16 + g_ascii_xdigit_value(text[2]));
        *at += 3;
        return true;
    }
    const char *letter = *text ? strchr(letters, *text) : NULL;
    if (!letter)
        return false;
    *byte = (uint8_t)meanings[letter - letters];
    *at += 1;
    return true;
}

/* Takes the token. */
static bool add_token(GPtrArray *tokens, GBytes *token, GError **error)
{
    g_autoptr(GBytes) owned = token;
    size_t size = g_bytes_get_size(owned);
    if (size > TOKEN_BYTES_MAX)
        return error_set(
            error, VIVO_ERROR_USAGE,
            "this token has %zu bytes, and AFL++ takes at most %d; split it, or make it a seed",
            size, TOKEN_BYTES_MAX);
    if (size > 0)
        g_ptr_array_add(tokens, g_steal_pointer(&owned));
    return true;
}

static bool read_entry(const GRegex *entry, const char *line, GPtrArray *tokens, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(entry, line, 0, &match)) {
        bool curly = strstr(line, "\u201c") || strstr(line, "\u201d");
        return error_set(error, VIVO_ERROR_USAGE,
                         "not a dictionary entry; write \"text\" or name=\"text\"%s",
                         curly ? ", with straight quotes in place of curly ones" : "");
    }
    g_autofree char *text = g_match_info_fetch(match, 1);
    g_autoptr(GByteArray) token = g_byte_array_new();
    for (const char *at = text; *at;) {
        uint8_t byte = (uint8_t)*at++;
        if (byte == '\\' && !read_escape(&at, &byte))
            return error_set(
                error, VIVO_ERROR_USAGE,
                "unknown escape; write a backslash as \\\\, a quote as \\\" and any byte as \\xNN");
        g_byte_array_append(token, &byte, 1);
    }
    return add_token(tokens, g_byte_array_free_to_bytes(g_steal_pointer(&token)), error);
}

bool dictionary_file_parse(const char *path, const char *data, size_t size, GPtrArray *tokens,
                           GError **error)
{
    g_autofree char *text = decode(path, data, size, error);
    if (!text)
        return false;
    g_autoptr(GRegex) empty = compile(EMPTY_LINE);
    g_autoptr(GRegex) entry = compile(ENTRY);
    g_autoptr(GRegex) line_end = compile("\\r\\r\\n|\\r\\n|\\r|\\n");
    g_auto(GStrv) lines = g_regex_split(line_end, text, 0);
    for (unsigned i = 0; lines[i]; i++) {
        if (!g_regex_match(empty, lines[i], 0, NULL) &&
            !read_entry(entry, lines[i], tokens, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
    }
    return true;
}

static FilesVerdict visit_token_file(const FilesEntry *entry, void *tokens, GError **error)
{
    if (entry->name[0] == '.')
        return FILES_SKIP;
    if (!g_file_test(entry->path, G_FILE_TEST_IS_REGULAR))
        return FILES_CONTINUE;
    size_t size;
    char *content = files_read(entry->path, &size, error);
    if (!content)
        return FILES_FAIL;
    if (add_token(tokens, g_bytes_new_take(content, size), error))
        return FILES_CONTINUE;
    g_prefix_error(error, "%s: ", entry->path);
    return FILES_FAIL;
}

bool dictionary_file_read(const char *path, GPtrArray *tokens, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return files_walk(path, visit_token_file, tokens, error);
    size_t size;
    g_autofree char *data = files_read(path, &size, error);
    return data && dictionary_file_parse(path, data, size, tokens, error);
}

GBytes *dictionary_file_format(const GPtrArray *tokens)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < tokens->len; i++) {
        size_t size;
        const uint8_t *bytes = g_bytes_get_data(tokens->pdata[i], &size);
        g_string_append_c(text, '"');
        for (size_t at = 0; at < size; at++)
            g_string_append_printf(text, "\\x%02x", bytes[at]);
        g_string_append(text, "\"\n");
    }
    return g_string_free_to_bytes(text);
}
