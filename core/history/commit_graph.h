/* Some commits and all their ancestors, as a Dag. It grows as commits are added, and the numbers
 * stay. In a shallow clone the oldest commits have no parents. */
#pragma once

#include "core/base/task.h"
#include "core/history/dag.h"
#include "core/history/repo.h"

typedef struct CommitGraph CommitGraph;

/* With `first_parent` a merge has only that. `repo` must outlive the graph. */
CommitGraph *commit_graph_new(Repo *repo, bool first_parent);
void commit_graph_free(CommitGraph *graph);

/* Adds a commit, which may be COMMIT_UNCOMMITTED, and returns its node; DAG_NONE on failure. */
uint32_t commit_graph_add(CommitGraph *graph, const char *hash, Task *task, GError **error);

/* The same for any revision. */
uint32_t commit_graph_add_revision(CommitGraph *graph, const char *revision, Task *task,
                                   GError **error);

/* Adds the tips of all branches, and returns them, each once: uint32_t, the most recently committed
 * first. */
GArray *commit_graph_add_branches(CommitGraph *graph, Task *task, GError **error);

/* The commits that "A..B" stands for, or the one that a single revision names: uint32_t, ascending.
 * An empty A is the beginning, and an empty B is HEAD. */
GArray *commit_graph_add_range(CommitGraph *graph, const char *range, Task *task, GError **error);

const Dag *commit_graph_dag(const CommitGraph *graph);
const char *commit_graph_hash(const CommitGraph *graph, uint32_t node);

/* DAG_NONE for a commit that is not there, or NULL. */
uint32_t commit_graph_find(const CommitGraph *graph, const char *hash);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitGraph, commit_graph_free)
