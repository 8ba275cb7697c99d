#include "core/project/c_sources.h"

#include <string.h>

#include "core/base/c_tokens.h"
#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/project/names.h"

/* After a function's name: whether parameters and a body follow. */
static bool body_follows(CTokenizer tokenizer)
{
    CToken token;
    if (!c_tokenizer_next_code(&tokenizer, &token) || !c_token_is(&token, "("))
        return false;
    for (int depth = 1; depth > 0 && c_tokenizer_next_code(&tokenizer, &token);)
        depth += c_token_is(&token, "(") - c_token_is(&token, ")");
    while (c_tokenizer_next_code(&tokenizer, &token)) {
        /* A word begins the declarations of an old-style definition. */
        if (!token.in_directive)
            return c_token_is(&token, "{") || token.kind == C_TOKEN_WORD;
    }
    return false;
}

CSourceRole c_source_role(const char *path)
{
    if (name_is_header(path))
        return C_SOURCE_HEADER;
    size_t size = 0;
    g_autofree char *text = files_read(path, &size, NULL);
    if (!text || (!strstr(text, "main") && !strstr(text, HARNESS_FUNCTION)))
        return C_SOURCE_PLAIN;
    CSourceRole role = C_SOURCE_PLAIN;
    CTokenizer tokenizer = c_tokenizer_start(text, size);
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);) {
        if (token.kind != C_TOKEN_WORD || token.in_directive)
            continue;
        if (c_token_is(&token, HARNESS_FUNCTION) && body_follows(tokenizer))
            return C_SOURCE_HARNESS;
        if (c_token_is(&token, "main") && body_follows(tokenizer))
            role = C_SOURCE_PROGRAM;
    }
    return role;
}

/* After the name of a directive that opens a conditional: the one macro that it wants defined, or
 * NULL. Those with a leading underscore are the compiler's to define. */
static char *wanted_macro(const CToken *directive, CTokenizer tokenizer)
{
    CToken token;
    while (!c_token_is(directive, "ifndef") && c_tokenizer_next_code(&tokenizer, &token) &&
           token.line == directive->line) {
        if (c_token_is(&token, "defined") || c_token_is(&token, "("))
            continue;
        bool is_macro = token.kind == C_TOKEN_WORD && *token.text != '_';
        return is_macro ? c_token_dup(&token) : NULL;
    }
    return NULL;
}

/* `open` has a macro or NULL for each conditional that encloses the directive. */
static void follow_conditionals(GPtrArray *open, const CToken *directive, CTokenizer tokenizer)
{
    bool is_alternative = c_token_has_prefix(directive, "el");
    if (open->len > 0 && (is_alternative || c_token_is(directive, "endif")))
        g_ptr_array_remove_index(open, open->len - 1);
    if (is_alternative)
        g_ptr_array_add(open, NULL);
    else if (c_token_has_prefix(directive, "if"))
        g_ptr_array_add(open, wanted_macro(directive, tokenizer));
}

GStrv c_source_entry_macros(const char *path)
{
    const char *entry = c_source_role(path) == C_SOURCE_HARNESS ? HARNESS_FUNCTION : "main";
    size_t size = 0;
    g_autofree char *text = files_read(path, &size, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) macros = g_strv_builder_new();
    CTokenizer tokenizer = c_tokenizer_start(text ? text : "", size);
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);) {
        if (token.kind == C_TOKEN_DIRECTIVE)
            follow_conditionals(open, &token, tokenizer);
        if (token.in_directive || !c_token_is(&token, entry) || !body_follows(tokenizer))
            continue;
        for (unsigned i = 0; i < open->len; i++) {
            if (open->pdata[i])
                g_strv_builder_add(macros, open->pdata[i]);
        }
        break;
    }
    return g_strv_builder_end(macros);
}

static void source_free(void *data)
{
    g_free(((CSource *)data)->path);
    g_free(data);
}

static FilesVerdict add_source(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    static const char *const wanted[] = {"*.[ch]", "*.cc", "*.hh", "*.[ch]pp", "*.[ch]xx", NULL};
    if (S_ISDIR(entry->status.st_mode) && name_is_foreign_folder(entry->name))
        return FILES_SKIP;
    if (S_ISREG(entry->status.st_mode) && name_matches(entry->name, wanted) &&
        name_fits_a_command(entry->relative)) {
        CSource *source = g_new(CSource, 1);
        *source = (CSource){g_strdup(entry->relative), c_source_role(entry->path),
                            (size_t)entry->status.st_size};
        g_ptr_array_add(data, source);
    }
    return FILES_CONTINUE;
}

GPtrArray *c_sources_scan(const char *folder)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(source_free);
    files_walk(folder, add_source, sources, NULL);
    return sources;
}

static char *header_folder(const char *path)
{
    char *folder = g_path_get_dirname(path);
    char *below_include = strstr(folder, "include/");
    if (below_include && (below_include == folder || below_include[-1] == '/'))
        below_include[strlen("include")] = '\0';
    return folder;
}

static int compare_depths(const void *a, const void *b)
{
    return name_depth(*(char *const *)a) - name_depth(*(char *const *)b);
}

GPtrArray *c_sources_header_folders(const GPtrArray *sources, unsigned limit)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (source->role != C_SOURCE_HEADER || name_is_for_other_system(source->path))
            continue;
        g_autofree char *folder = header_folder(source->path);
        if (g_str_has_prefix(folder, "src/"))
            strings_add_once(folders, g_strdup("src"));
        else if (!strchr(folder, '/') && !g_str_equal(folder, "src") &&
                 !g_str_equal(folder, "include"))
            strings_add_once(folders, g_strdup("."));
        strings_add_once(folders, g_steal_pointer(&folder));
    }
    g_ptr_array_sort(folders, compare_depths);
    g_ptr_array_set_size(folders, (int)MIN(folders->len, limit));
    return folders;
}
