#include "core/history/function_presence.h"

#include <string.h>

#include "core/history/diff.h"
#include "core/history/internal.h"
#include "core/history/outline.h"
#include "core/project/names.h"

struct FunctionPresence {
    Repo *repo;
    char *name;
    GHashTable *known; /* the hash of a tree or a file -> whether it has the function */
};

FunctionPresence *function_presence_new(Repo *repo, const char *function)
{
    FunctionPresence *presence = g_new(FunctionPresence, 1);
    *presence = (FunctionPresence){repo, g_strdup(function),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return presence;
}

void function_presence_free(FunctionPresence *presence)
{
    if (!presence)
        return;
    g_free(presence->name);
    g_hash_table_unref(presence->known);
    g_free(presence);
}

static bool in_file(const FunctionPresence *presence, const git_oid *id)
{
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, presence->repo->git, id) != 0)
        return true;
    const char *text = git_blob_rawcontent(blob);
    size_t size = git_blob_rawsize(blob);
    if (!memmem(text, size, presence->name, strlen(presence->name)))
        return false;
    g_autoptr(GArray) outline = outline_new(text, size);
    for (guint i = 0; i < outline->len; i++) {
        if (g_str_equal(g_array_index(outline, Definition, i).name, presence->name))
            return true;
    }
    return false;
}

static bool in_tree(FunctionPresence *presence, const git_tree *tree);

static bool look_into(FunctionPresence *presence, const git_tree_entry *entry)
{
    const git_oid *id = git_tree_entry_id(entry);
    g_autoptr(git_tree) tree = NULL;
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        return in_file(presence, id);
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
        return git_tree_lookup(&tree, presence->repo->git, id) != 0 || in_tree(presence, tree);
    tree = repo_submodule_tree(presence->repo, id);
    return !tree || in_tree(presence, tree);
}

static bool in_tree(FunctionPresence *presence, const git_tree *tree)
{
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && !name_is_code(name))
            continue;
        g_autofree char *hash = oid_format(git_tree_entry_id(entry));
        void *found;
        if (!g_hash_table_lookup_extended(presence->known, hash, NULL, &found)) {
            found = GINT_TO_POINTER(look_into(presence, entry));
            g_hash_table_insert(presence->known, g_steal_pointer(&hash), found);
        }
        if (found)
            return true;
    }
    return false;
}

static bool in_changes(const FunctionPresence *presence)
{
    g_autoptr(GPtrArray) hunks = diff_commit(presence->repo, COMMIT_UNCOMMITTED, NULL, NULL);
    for (guint i = 0; hunks && i < hunks->len; i++) {
        const Hunk *hunk = hunks->pdata[i];
        if (g_strv_contains((const char *const *)hunk->functions, presence->name))
            return true;
    }
    return !hunks;
}

bool function_presence_in(FunctionPresence *presence, const char *hash)
{
    if (g_str_equal(hash, COMMIT_UNCOMMITTED))
        return in_changes(presence);
    g_autoptr(git_tree) whole = repo_tree(presence->repo, hash, NULL);
    if (!whole)
        return true;
    /* A project that is not in its folder may have been elsewhere. */
    g_autoptr(git_tree) own = repo_project_tree(presence->repo, whole);
    return in_tree(presence, own ? own : whole);
}
