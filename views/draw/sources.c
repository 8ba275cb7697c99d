#include "views/draw/sources.h"

#include "core/base/files.h"

#include <string.h>

/* More than any screen scrolls to; generated files have lines of megabytes. */
enum {
    LONGEST_LINE = 2000
};

typedef struct {
    char *content;
    GPtrArray *lines;       /* into the content */
    GByteArray *in_comment; /* at the start of each line, as far as it has been needed */
} SourceFile;

struct Sources {
    char *root;
    GHashTable *files;
};

static void free_file(void *data)
{
    SourceFile *file = data;
    g_free(file->content);
    g_ptr_array_unref(file->lines);
    g_byte_array_unref(file->in_comment);
    g_free(file);
}

Sources *sources_new(const char *root)
{
    Sources *sources = g_new0(Sources, 1);
    sources->root = g_strdup(root);
    sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
    return sources;
}

void sources_free(Sources *sources)
{
    if (!sources)
        return;
    g_hash_table_unref(sources->files);
    g_free(sources->root);
    g_free(sources);
}

static SourceFile *read_file(const char *path)
{
    SourceFile *file = g_new0(SourceFile, 1);
    size_t size = 0;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file->content = files_read(path, &size, NULL);
    file->lines = g_ptr_array_new();
    file->in_comment = g_byte_array_append(g_byte_array_new(), &(uint8_t){false}, 1);
    for (size_t at = 0; file->content && at < size;) {
        char *start = file->content + at, *end = memchr(start, '\n', size - at);
        size_t length = end ? (size_t)(end - start) : size - at;
        at += length + 1;
        start[length - (length > 0 && start[length - 1] == '\r')] = '\0';
        g_ptr_array_add(file->lines, start);
    }
    return file;
}

static SourceFile *find_file(Sources *sources, const char *name)
{
    SourceFile *file = g_hash_table_lookup(sources->files, name);
    if (!file) {
        g_autofree char *path = g_canonicalize_filename(name, sources->root);
        file = read_file(path);
        g_hash_table_insert(sources->files, g_strdup(name), file);
    }
    return file;
}

unsigned sources_line_count(Sources *sources, const char *file)
{
    return find_file(sources, file)->lines->len;
}

const char *sources_text(Sources *sources, const char *file, unsigned number)
{
    const GPtrArray *lines = find_file(sources, file)->lines;
    return number >= 1 && number <= lines->len ? lines->pdata[number - 1] : "";
}

static bool is_keyword(const char *word, size_t length)
{
    static const char keywords[] =
        " break case const continue default do else enum extern for goto if inline return sizeof "
        "static struct switch typedef union volatile while ";
    for (const char *at = keywords; (at = memmem(at, strlen(at), word, length)); at++) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

/* Returns the end of the token at `at`. Keywords are left to the caller, as ROLE_NAME. */
static const char *scan_token(const char *at, bool *in_comment, Style *style)
{
    *style = ROLE_FAINT;
    if (*in_comment || (at[0] == '/' && at[1] == '*')) {
        const char *end = strstr(*in_comment ? at : at + 2, "*/");
        *in_comment = !end;
        return end ? end + 2 : at + strlen(at);
    }
    if (at[0] == '/' && at[1] == '/')
        return at + strlen(at);
    *style = ROLE_LITERAL;
    if (*at == '"' || *at == '\'')
        return skip_quoted(at);
    const char *end = at + 1;
    bool word = is_word_part(*at) || *at == '#';
    while (word ? is_word_part(*end) : *end == ' ')
        end++;
    if (!g_ascii_isdigit(*at))
        *style = *at == '#' ? ROLE_KEYWORD : word ? ROLE_NAME : ROLE_TEXT;
    return end;
}

static bool starts_in_comment(const SourceFile *file, unsigned index)
{
    while (file->in_comment->len <= index) {
        unsigned last = file->in_comment->len - 1;
        bool in_comment = file->in_comment->data[last];
        const char *at = file->lines->pdata[last];
        Style style;
        for (at = strchr(at, '*') ? at : ""; *at;)
            at = scan_token(at, &in_comment, &style);
        g_byte_array_append(file->in_comment, &(uint8_t){in_comment}, 1);
    }
    return file->in_comment->data[index];
}

void sources_add_line(Sources *sources, Line *line, const char *file, unsigned number, bool trim)
{
    g_autofree char *raw = g_strndup(sources_text(sources, file, number), LONGEST_LINE);
    if (!*raw)
        return;
    g_autofree char *text = line_expand_tabs(trim ? g_strstrip(raw) : raw);
    bool in_comment = starts_in_comment(find_file(sources, file), number - 1);
    for (const char *at = text, *end; *at; at = end) {
        Style style;
        end = scan_token(at, &in_comment, &style);
        if (style == ROLE_NAME)
            style = is_keyword(at, end - at) ? ROLE_KEYWORD : ROLE_TEXT;
        line_add(line, style, "%.*s", (int)(end - at), at);
    }
}
