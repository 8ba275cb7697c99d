#include "core/project/includes.h"

#include <string.h>

#include "core/base/files.h"
#include "core/project/names.h"

/* Stands for the name in `#include MACRO`. */
#define ANY_NAME "/"

typedef struct {
    GStringChunk *paths;
    GHashTable *includers; /* a name -> a GPtrArray of paths */
    GPtrArray *units;
} Graph;

static void add_edge(Graph *graph, const char *name, char *includer)
{
    GPtrArray *includers = g_hash_table_lookup(graph->includers, name);
    if (!includers) {
        includers = g_ptr_array_new();
        g_hash_table_insert(graph->includers, g_strdup(name), includers);
    }
    g_ptr_array_add(includers, includer);
}

static void read_directives(Graph *graph, const char *text, char *path)
{
    for (const char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, "include", strlen("include")) != 0)
            continue;
        at += strspn(at, G_CSET_a_2_z "_");
        at += strspn(at, " \t");
        if (*at == '"' || *at == '<') {
            g_autofree char *included = g_strndup(at + 1, strcspn(at + 1, "\">\n"));
            g_autofree char *name = g_path_get_basename(included);
            add_edge(graph, name, path);
        } else if (g_ascii_isalpha(*at) || *at == '_') {
            add_edge(graph, ANY_NAME, path);
        }
    }
}

static FilesVerdict read_file(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    Graph *graph = data;
    bool unit = name_is_unit(entry->name);
    g_autofree char *text = (unit || name_is_header(entry->name)) && S_ISREG(entry->status.st_mode)
                                ? files_read(entry->path, NULL, NULL)
                                : NULL;
    if (text) {
        char *path = g_string_chunk_insert(graph->paths, entry->path);
        read_directives(graph, text, path);
        if (unit)
            g_ptr_array_add(graph->units, path);
    }
    return FILES_CONTINUE;
}

static void add_dependents(GPtrArray *found, GHashTable *seen, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++) {
        if (g_hash_table_add(seen, paths->pdata[i]))
            g_ptr_array_add(found, g_strdup(paths->pdata[i]));
    }
}

static void follow(const Graph *graph, const char *path, GPtrArray *found, GHashTable *seen)
{
    g_autofree char *name = g_path_get_basename(path);
    const GPtrArray *includers = g_hash_table_lookup(graph->includers, name);
    add_dependents(found, seen, includers);
    if (name_is_header(name)) {
        add_dependents(found, seen, g_hash_table_lookup(graph->includers, ANY_NAME));
        add_dependents(found, seen, includers ? NULL : graph->units);
    }
}

GPtrArray *includes_find_dependents(const char *tree, const GPtrArray *changed)
{
    g_autoptr(GStringChunk) paths = g_string_chunk_new(4096);
    g_autoptr(GHashTable) includers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    Graph graph = {paths, includers, units};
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
