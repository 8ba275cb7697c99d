#include "core/history/commit_graph.h"

#include "core/history/internal.h"

struct CommitGraph {
    Repo *repo;
    bool first_parent;
    Dag *dag;
    GPtrArray *hashes;
    GHashTable *nodes; /* a hash -> its node + 1 */
};

CommitGraph *commit_graph_new(Repo *repo, bool first_parent)
{
    CommitGraph *graph = g_new(CommitGraph, 1);
    *graph = (CommitGraph){repo, first_parent, dag_new(), g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new(g_str_hash, g_str_equal)};
    return graph;
}

void commit_graph_free(CommitGraph *graph)
{
    if (!graph)
        return;
    dag_free(graph->dag);
    g_hash_table_unref(graph->nodes);
    g_ptr_array_unref(graph->hashes);
    g_free(graph);
}

const Dag *commit_graph_dag(const CommitGraph *graph)
{
    return graph->dag;
}

const char *commit_graph_hash(const CommitGraph *graph, uint32_t node)
{
    return graph->hashes->pdata[node];
}

uint32_t commit_graph_find(const CommitGraph *graph, const char *hash)
{
    if (!hash)
        return DAG_NONE;
    return GPOINTER_TO_UINT(g_hash_table_lookup(graph->nodes, hash)) - 1;
}

static GStrv read_parents(const CommitGraph *graph, const char *hash, GError **error)
{
    if (g_str_equal(hash, COMMIT_UNCOMMITTED)) {
        g_autofree char *head = repo_resolve(graph->repo, "HEAD", error);
        if (!head)
            return NULL;
        return g_strdupv((char *[]){head, NULL});
    }
    g_autoptr(git_commit) commit = repo_commit(graph->repo, hash, error);
    if (!commit)
        return NULL;
    return repo_parents(graph->repo, commit);
}

/* Adds the commit on top of `pending` if its parents are there, or else pushes the first that is
 * not. So a merge comes right after the commits that it brings in. */
static bool advance(CommitGraph *graph, GPtrArray *pending, GError **error)
{
    g_auto(GStrv) parents = read_parents(graph, pending->pdata[pending->len - 1], error);
    if (!parents)
        return false;
    uint32_t count = g_strv_length(parents);
    if (graph->first_parent)
        count = MIN(count, 1);
    g_autofree uint32_t *nodes = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = commit_graph_find(graph, parents[i]);
        if (nodes[i] == DAG_NONE) {
            g_ptr_array_add(pending, g_strdup(parents[i]));
            return true;
        }
    }
    char *hash = g_ptr_array_steal_index(pending, pending->len - 1);
    g_ptr_array_add(graph->hashes, hash);
    g_hash_table_insert(graph->nodes, hash,
                        GUINT_TO_POINTER(dag_add(graph->dag, nodes, count) + 1));
    return true;
}

uint32_t commit_graph_add(CommitGraph *graph, const char *hash, Task *task, GError **error)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    if (commit_graph_find(graph, hash) == DAG_NONE)
        g_ptr_array_add(pending, g_strdup(hash));
    while (pending->len > 0) {
        if (task_cancelled(task, error) || !advance(graph, pending, error))
            return DAG_NONE;
    }
    return commit_graph_find(graph, hash);
}

uint32_t commit_graph_add_revision(CommitGraph *graph, const char *revision, Task *task,
                                   GError **error)
{
    g_autofree char *hash = repo_resolve(graph->repo, revision, error);
    if (!hash)
        return DAG_NONE;
    return commit_graph_add(graph, hash, task, error);
}

GArray *commit_graph_add_branches(CommitGraph *graph, Task *task, GError **error)
{
    g_auto(GStrv) tips = repo_branch_tips(graph->repo);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    for (char **tip = tips; *tip; tip++) {
        uint32_t node = commit_graph_add(graph, *tip, task, error);
        if (node == DAG_NONE)
            return NULL;
        if (g_hash_table_add(seen, *tip))
            g_array_append_val(nodes, node);
    }
    return g_steal_pointer(&nodes);
}

static GArray *list_between(const Dag *dag, uint32_t after, uint32_t last)
{
    g_autofree bool *in_range = dag_range(dag, after, last);
    GArray *nodes = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = 0; node <= last; node++) {
        if (in_range[node])
            g_array_append_val(nodes, node);
    }
    return nodes;
}

GArray *commit_graph_add_range(CommitGraph *graph, const char *range, Task *task, GError **error)
{
    /* Dots are also part of ":/TEXT" and "REV^{/TEXT}". */
    g_autofree char *single = repo_resolve(graph->repo, range, NULL);
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    if (single || g_strv_length(ends) < 2) {
        uint32_t node = commit_graph_add_revision(graph, range, task, error);
        if (node == DAG_NONE)
            return NULL;
        return g_array_append_val(g_array_new(false, false, sizeof(uint32_t)), node);
    }
    uint32_t after = DAG_NONE;
    if (*ends[0])
        after = commit_graph_add_revision(graph, ends[0], task, error);
    if (*ends[0] && after == DAG_NONE)
        return NULL;
    uint32_t last = commit_graph_add_revision(graph, *ends[1] ? ends[1] : "HEAD", task, error);
    if (last == DAG_NONE)
        return NULL;
    return list_between(graph->dag, after, last);
}
