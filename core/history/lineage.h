/* Some commits and all their ancestors, as a Dag. It grows as commits are added, and the numbers
 * stay. In a shallow clone the oldest commits have no parents. */
#pragma once

#include "core/base/task.h"
#include "core/history/dag.h"
#include "core/history/repo.h"

typedef struct Lineage Lineage;

/* With `first_parent` a merge has only that. `repo` must outlive the lineage. */
Lineage *lineage_new(Repo *repo, bool first_parent);
void lineage_free(Lineage *lineage);

/* Adds a commit, which may be COMMIT_UNCOMMITTED, and returns its node; DAG_NONE on failure. */
uint32_t lineage_add(Lineage *lineage, const char *hash, Task *task, GError **error);

/* The same for any revision. */
uint32_t lineage_add_revision(Lineage *lineage, const char *revision, Task *task, GError **error);

/* Adds the tips of all branches, and returns them, each once: uint32_t, the most recently committed
 * first. */
GArray *lineage_add_branches(Lineage *lineage, Task *task, GError **error);

/* The commits that "A..B" stands for, or the one that a single revision names: uint32_t, ascending.
 * An empty A is the beginning, and an empty B is HEAD. */
GArray *lineage_add_range(Lineage *lineage, const char *range, Task *task, GError **error);

const Dag *lineage_dag(const Lineage *lineage);
const char *lineage_hash(const Lineage *lineage, uint32_t node);

/* DAG_NONE for a commit that is not there, or NULL. */
uint32_t lineage_find(const Lineage *lineage, const char *hash);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)
