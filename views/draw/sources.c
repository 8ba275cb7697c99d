#include "views/draw/sources.h"

#include "core/base/c_tokens.h"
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
        if (length > 0 && start[length - 1] == '\r')
            length--;
        start[length] = '\0';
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
    if (number < 1 || number > lines->len)
        return "";
    return lines->pdata[number - 1];
}

static bool is_keyword(const CToken *word)
{
    static const char *const keywords[] = {
        "break",  "case",   "const",   "continue", "default",  "do",     "else",   "enum",
        "extern", "for",    "goto",    "if",       "inline",   "return", "sizeof", "static",
        "struct", "switch", "typedef", "union",    "volatile", "while",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (c_token_is(word, keywords[i]))
            return true;
    }
    return false;
}

static Style token_style(const CToken *token)
{
    switch (token->kind) {
    case C_TOKEN_COMMENT:
        return ROLE_FAINT;
    case C_TOKEN_NUMBER:
    case C_TOKEN_STRING:
    case C_TOKEN_CHARACTER:
    case C_TOKEN_HEADER_NAME:
        return ROLE_LITERAL;
    case C_TOKEN_HASH:
    case C_TOKEN_DIRECTIVE:
        return ROLE_KEYWORD;
    case C_TOKEN_WORD:
        return is_keyword(token) ? ROLE_KEYWORD : ROLE_TEXT;
    default:
        return ROLE_TEXT;
    }
}

static bool ends_in_comment(const char *text, bool starts_in_one)
{
    /* Only a line with a star can open or close a block comment. */
    if (!strchr(text, '*'))
        return starts_in_one;
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    tokenizer.in_comment = starts_in_one;
    CToken token;
    while (c_tokenizer_next(&tokenizer, &token))
        continue;
    return tokenizer.in_comment;
}

static bool starts_in_comment(const SourceFile *file, unsigned index)
{
    while (file->in_comment->len <= index) {
        unsigned last = file->in_comment->len - 1;
        uint8_t in_comment =
            ends_in_comment(file->lines->pdata[last], file->in_comment->data[last]);
        g_byte_array_append(file->in_comment, &in_comment, 1);
    }
    return file->in_comment->data[index];
}

void sources_add_line(Sources *sources, Line *line, const char *file, unsigned number, bool trim)
{
    g_autofree char *raw = g_strndup(sources_text(sources, file, number), LONGEST_LINE);
    if (!*raw)
        return;
    if (trim)
        g_strstrip(raw);
    g_autofree char *text = line_expand_tabs(raw);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    tokenizer.in_comment = starts_in_comment(find_file(sources, file), number - 1);
    CToken token;
    while (c_tokenizer_next(&tokenizer, &token))
        line_add(line, token_style(&token), "%.*s", (int)token.length, token.text);
}
