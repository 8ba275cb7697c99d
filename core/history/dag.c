#include "core/history/dag.h"

struct Dag {
    GArray *starts; /* where each node's parents begin, and where the last one's end */
    GArray *parents;
};

Dag *dag_new(void)
{
    Dag *dag = g_new(Dag, 1);
    dag->starts = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
    dag->parents = g_array_new(false, false, sizeof(uint32_t));
    return dag;
}

void dag_free(Dag *dag)
{
    if (!dag)
        return;
    g_array_unref(dag->starts);
    g_array_unref(dag->parents);
    g_free(dag);
}

uint32_t dag_add(Dag *dag, const uint32_t *parents, uint32_t n_parents)
{
    g_array_append_vals(dag->parents, parents, n_parents);
    g_array_append_val(dag->starts, dag->parents->len);
    return dag_size(dag) - 1;
}

uint32_t dag_size(const Dag *dag)
{
    return dag->starts->len - 1;
}

uint32_t dag_n_parents(const Dag *dag, uint32_t node)
{
    return g_array_index(dag->starts, uint32_t, node + 1) -
           g_array_index(dag->starts, uint32_t, node);
}

uint32_t dag_parent(const Dag *dag, uint32_t node, uint32_t which)
{
    return g_array_index(dag->parents, uint32_t,
                         g_array_index(dag->starts, uint32_t, node) + which);
}

bool *dag_set_new(const Dag *dag)
{
    return g_new0(bool, dag_size(dag));
}

void dag_add_ancestors(const Dag *dag, bool *set)
{
    for (uint32_t node = dag_size(dag); node-- > 0;) {
        for (uint32_t i = 0; set[node] && i < dag_n_parents(dag, node); i++)
            set[dag_parent(dag, node, i)] = true;
    }
}

void dag_add_descendants(const Dag *dag, bool *set)
{
    for (uint32_t node = 0; node < dag_size(dag); node++) {
        for (uint32_t i = 0; !set[node] && i < dag_n_parents(dag, node); i++)
            set[node] = set[dag_parent(dag, node, i)];
    }
}

bool *dag_ancestors(const Dag *dag, uint32_t node)
{
    bool *set = dag_set_new(dag);
    set[node] = true;
    dag_add_ancestors(dag, set);
    return set;
}

bool *dag_descendants(const Dag *dag, uint32_t node)
{
    bool *set = dag_set_new(dag);
    set[node] = true;
    dag_add_descendants(dag, set);
    return set;
}

bool *dag_range(const Dag *dag, uint32_t after, uint32_t last)
{
    bool *set = dag_ancestors(dag, last);
    if (after == DAG_NONE)
        return set;
    g_autofree bool *early = dag_ancestors(dag, after);
    for (uint32_t node = 0; node <= after; node++)
        set[node] &= !early[node];
    return set;
}

uint32_t dag_merge_base(const Dag *dag, uint32_t left, uint32_t right)
{
    g_autofree bool *of_left = dag_ancestors(dag, left);
    g_autofree bool *of_right = dag_ancestors(dag, right);
    for (uint32_t node = dag_size(dag); node-- > 0;) {
        if (of_left[node] && of_right[node])
            return node;
    }
    return DAG_NONE;
}
