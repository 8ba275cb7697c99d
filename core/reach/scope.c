#include "core/reach/scope.h"

#include <string.h>

static Scope *scope_new_empty(const Atlas *atlas)
{
    Scope *scope = g_new0(Scope, 1);
    scope->graph = atlas->graph;
    scope->traces = g_ptr_array_new();
    scope->seeded_marks = g_new0(uint8_t, atlas->graph->n_blocks + 1);
    scope->marks = g_new0(uint8_t, atlas->graph->n_blocks + 1);
    scope->run = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    scope->entries = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return scope;
}

static Scope *scope_complete(Scope *scope)
{
    for (uint32_t block = 0; block < scope->graph->n_blocks; block++) {
        scope->marks[block] |= scope->seeded_marks[block];
        if (scope->marks[block] & MARKS_STOP)
            g_array_append_val(scope->run, block);
    }
    return scope;
}

static void add_territory(Scope *scope, const Territory *territory)
{
    g_ptr_array_extend(scope->traces, territory->traces, NULL, NULL);
    g_array_append_val(scope->entries, territory->entry);
    for (unsigned i = 0; i < territory->host_path->len; i++)
        scope->marks[g_array_index(territory->host_path, uint32_t, i)] |= MARK_ON_PATH;
}

Scope *scope_new(const Reach *reach, const char *point)
{
    const Atlas *atlas = reach_atlas(reach);
    const Territory *only = point ? reach_territory(reach, point) : NULL;
    Scope *scope = scope_new_empty(atlas);
    if (point && !only)
        return scope;
    memcpy(scope->seeded_marks, only ? only->marks : atlas->marks, atlas->graph->n_blocks);
    for (unsigned i = 0; i < atlas->territories->len; i++)
        if (!only || atlas->territories->pdata[i] == only)
            add_territory(scope, atlas->territories->pdata[i]);
    return scope_complete(scope);
}

Scope *scope_new_path(const Reach *reach, const Territory *territory, const GArray *blocks)
{
    const Atlas *atlas = reach_atlas(reach);
    const uint8_t *marks = territory ? territory->marks : atlas->marks;
    Scope *scope = scope_new_empty(atlas);
    scope->own.path = atlas_copy_blocks(atlas, blocks);
    g_ptr_array_add(scope->traces, &scope->own);
    for (unsigned i = 0; i < scope->own.path->len; i++) {
        uint32_t block = g_array_index(scope->own.path, uint32_t, i);
        scope->seeded_marks[block] = MARK_SEEDED | (marks[block] & MARK_HOST);
    }
    return scope_complete(scope);
}

void scope_free(Scope *scope)
{
    if (!scope)
        return;
    g_clear_pointer(&scope->own.path, g_array_unref);
    g_array_unref(scope->entries);
    g_array_unref(scope->run);
    g_free(scope->marks);
    g_free(scope->seeded_marks);
    g_ptr_array_unref(scope->traces);
    g_free(scope);
}
