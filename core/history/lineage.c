#include "core/history/lineage.h"

#include "core/history/internal.h"

struct Lineage {
    Repo *repo;
    bool first_parent;
    Dag *dag;
    GPtrArray *hashes;
    GHashTable *nodes; /* a hash -> its node + 1 */
};

Lineage *lineage_new(Repo *repo, bool first_parent)
{
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){repo, first_parent, dag_new(), g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(g_str_hash, g_str_equal)};
    return lineage;
}

void lineage_free(Lineage *lineage)
{
    if (!lineage)
        return;
    dag_free(lineage->dag);
    g_hash_table_unref(lineage->nodes);
    g_ptr_array_unref(lineage->hashes);
    g_free(lineage);
}

const Dag *lineage_dag(const Lineage *lineage)
{
    return lineage->dag;
}

const char *lineage_hash(const Lineage *lineage, uint32_t node)
{
    return lineage->hashes->pdata[node];
}

uint32_t lineage_find(const Lineage *lineage, const char *hash)
{
    return hash ? GPOINTER_TO_UINT(g_hash_table_lookup(lineage->nodes, hash)) - 1 : DAG_NONE;
}

static GStrv read_parents(const Lineage *lineage, const char *hash, GError **error)
{
    if (g_str_equal(hash, COMMIT_UNCOMMITTED)) {
        g_autofree char *head = repo_resolve(lineage->repo, "HEAD", error);
        return head ? g_strdupv((char *[]){head, NULL}) : NULL;
    }
    g_autoptr(git_commit) commit = repo_commit(lineage->repo, hash, error);
    return commit ? repo_parents(lineage->repo, commit) : NULL;
}

/* Adds the commit on top of `pending` if its parents are there, or else pushes the first that is
 * not. So a merge comes right after the commits that it brings in. */
static bool advance(Lineage *lineage, GPtrArray *pending, GError **error)
{
    g_auto(GStrv) parents = read_parents(lineage, pending->pdata[pending->len - 1], error);
    if (!parents)
        return false;
    uint32_t count = MIN(g_strv_length(parents), lineage->first_parent ? 1 : UINT32_MAX);
    g_autofree uint32_t *nodes = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = lineage_find(lineage, parents[i]);
        if (nodes[i] == DAG_NONE) {
            g_ptr_array_add(pending, g_strdup(parents[i]));
            return true;
        }
    }
    char *hash = g_ptr_array_steal_index(pending, pending->len - 1);
    g_ptr_array_add(lineage->hashes, hash);
    g_hash_table_insert(lineage->nodes, hash,
                        GUINT_TO_POINTER(dag_add(lineage->dag, nodes, count) + 1));
    return true;
}

uint32_t lineage_add(Lineage *lineage, const char *hash, Task *task, GError **error)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    if (lineage_find(lineage, hash) == DAG_NONE)
        g_ptr_array_add(pending, g_strdup(hash));
    while (pending->len > 0) {
        if (task_cancelled(task, error) || !advance(lineage, pending, error))
            return DAG_NONE;
    }
    return lineage_find(lineage, hash);
}

uint32_t lineage_add_revision(Lineage *lineage, const char *revision, Task *task, GError **error)
{
    g_autofree char *hash = repo_resolve(lineage->repo, revision, error);
    return hash ? lineage_add(lineage, hash, task, error) : DAG_NONE;
}

GArray *lineage_add_branches(Lineage *lineage, Task *task, GError **error)
{
    g_auto(GStrv) tips = repo_branch_tips(lineage->repo);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    for (char **tip = tips; *tip; tip++) {
        uint32_t node = lineage_add(lineage, *tip, task, error);
        if (node == DAG_NONE)
            return NULL;
        if (g_hash_table_add(seen, *tip))
            g_array_append_val(nodes, node);
    }
    return g_steal_pointer(&nodes);
}

static GArray *list_between(const Dag *dag, uint32_t after, uint32_t last)
{
    g_autofree bool *early = after == DAG_NONE ? dag_set_new(dag) : dag_ancestors(dag, after);
    g_autofree bool *reached = dag_ancestors(dag, last);
    GArray *nodes = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = 0; node <= last; node++) {
        if (reached[node] && !early[node])
            g_array_append_val(nodes, node);
    }
    return nodes;
}

GArray *lineage_add_range(Lineage *lineage, const char *range, Task *task, GError **error)
{
    /* Dots are also part of ":/TEXT" and "REV^{/TEXT}". */
    g_autofree char *single = repo_resolve(lineage->repo, range, NULL);
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    if (single || g_strv_length(ends) < 2) {
        uint32_t node = lineage_add_revision(lineage, range, task, error);
        return node == DAG_NONE
                   ? NULL
                   : g_array_append_val(g_array_new(false, false, sizeof(uint32_t)), node);
    }
    uint32_t after = *ends[0] ? lineage_add_revision(lineage, ends[0], task, error) : DAG_NONE;
    if (*ends[0] && after == DAG_NONE)
        return NULL;
    uint32_t last = lineage_add_revision(lineage, *ends[1] ? ends[1] : "HEAD", task, error);
    return last == DAG_NONE ? NULL : list_between(lineage->dag, after, last);
}
