/* The shape of a history: commits as numbers, each higher than its parents'. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DAG_NONE UINT32_MAX

typedef struct Dag Dag;

Dag *dag_new(void);
void dag_free(Dag *dag);

/* Adds a node whose parents, the first one first, are there already. Returns its number. */
uint32_t dag_add(Dag *dag, const uint32_t *parents, uint32_t n_parents);

uint32_t dag_size(const Dag *dag);
uint32_t dag_n_parents(const Dag *dag, uint32_t node);
uint32_t dag_parent(const Dag *dag, uint32_t node, uint32_t which);

/* A set is a flag for each node. These give new ones: empty, or a node with all its ancestors or
 * descendants. */
bool *dag_set_new(const Dag *dag);
bool *dag_ancestors(const Dag *dag, uint32_t node);
bool *dag_descendants(const Dag *dag, uint32_t node);

/* As git's AFTER..LAST: `last` and its ancestors, but for `after` and its ancestors. `after` may be
 * DAG_NONE. */
bool *dag_range(const Dag *dag, uint32_t after, uint32_t last);

/* These add the ancestors, or the descendants, of a set's members to it. */
void dag_add_ancestors(const Dag *dag, bool *set);
void dag_add_descendants(const Dag *dag, bool *set);

/* The highest common ancestor, which may be one of the two; or DAG_NONE. */
uint32_t dag_merge_base(const Dag *dag, uint32_t left, uint32_t right);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dag, dag_free)
