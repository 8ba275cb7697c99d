#include "core/project/includes.h"

#include <string.h>

#include "core/base/c_tokens.h"
#include "core/base/files.h"
#include "core/project/names.h"

/* Stands for the name in `#include MACRO`. */
#define ANY_NAME "/"

typedef struct {
    GStringChunk *paths;
    GHashTable *includers; /* a name -> a GPtrArray of paths */
    GPtrArray *units;
} IncludeGraph;

static void add_edge(IncludeGraph *graph, const char *name, char *includer)
{
    GPtrArray *includers = g_hash_table_lookup(graph->includers, name);
    if (!includers) {
        includers = g_ptr_array_new();
        g_hash_table_insert(graph->includers, g_strdup(name), includers);
    }
    g_ptr_array_add(includers, includer);
}

static void read_directives(IncludeGraph *graph, const char *text, size_t size, char *path)
{
    CTokenizer tokenizer = c_tokenizer_start(text, size);
    CToken token;
    bool after_include = false;
    while (c_tokenizer_next_code(&tokenizer, &token)) {
        if (token.kind == C_TOKEN_HEADER_NAME) {
            g_autofree char *quoted = c_token_dup(&token);
            g_autofree char *included = g_strndup(quoted + 1, strcspn(quoted + 1, "\">"));
            g_autofree char *name = g_path_get_basename(included);
            add_edge(graph, name, path);
        } else if (after_include && token.in_directive && token.kind == C_TOKEN_WORD) {
            add_edge(graph, ANY_NAME, path);
        }
        after_include = token.kind == C_TOKEN_DIRECTIVE && c_token_has_prefix(&token, "include");
    }
}

static FilesVerdict read_file(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    IncludeGraph *graph = data;
    if (!name_is_code(entry->name) || !S_ISREG(entry->status.st_mode))
        return FILES_CONTINUE;
    size_t size;
    g_autofree char *text = files_read(entry->path, &size, NULL);
    if (!text)
        return FILES_CONTINUE;
    char *path = g_string_chunk_insert(graph->paths, entry->path);
    read_directives(graph, text, size, path);
    if (name_is_unit(entry->name))
        g_ptr_array_add(graph->units, path);
    return FILES_CONTINUE;
}

static void add_dependents(GPtrArray *found, GHashTable *seen, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++) {
        if (g_hash_table_add(seen, paths->pdata[i]))
            g_ptr_array_add(found, g_strdup(paths->pdata[i]));
    }
}

static void follow(const IncludeGraph *graph, const char *path, GPtrArray *found, GHashTable *seen)
{
    g_autofree char *name = g_path_get_basename(path);
    const GPtrArray *includers = g_hash_table_lookup(graph->includers, name);
    add_dependents(found, seen, includers);
    if (name_is_header(name)) {
        add_dependents(found, seen, g_hash_table_lookup(graph->includers, ANY_NAME));
        if (!includers)
            add_dependents(found, seen, graph->units);
    }
}

GPtrArray *includes_find_dependents(const char *tree, const GPtrArray *changed)
{
    g_autoptr(GStringChunk) paths = g_string_chunk_new(4096);
    g_autoptr(GHashTable) includers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    IncludeGraph graph = {paths, includers, units};
    if (changed->len > 0)
        files_walk(tree, read_file, &graph, NULL);

    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < changed->len; i++)
        follow(&graph, changed->pdata[i], found, seen);
    for (guint i = 0; i < found->len; i++)
        follow(&graph, found->pdata[i], found, seen);
    return found;
}
