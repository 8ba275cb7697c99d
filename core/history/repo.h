/* The git repository that holds a project. It is only ever read. A Repo is for one thread at a
 * time, and commits are named by their full hashes. */
#pragma once

#include "core/project/project.h"

/* Stands for the uncommitted changes, as a commit whose parent is HEAD. */
#define COMMIT_UNCOMMITTED "0000000000000000000000000000000000000000"

typedef struct Repo Repo;

/* No repository, or one in which the project was never committed, is a usage error. */
Repo *repo_open(const Project *project, GError **error);
void repo_free(Repo *repo);

/* The commit that git would take `revision` for, as a new string. */
char *repo_resolve(Repo *repo, const char *revision, GError **error);

/* True if the project's files differ from HEAD's. vivo.conf and ignored files do not count. */
bool repo_is_dirty(Repo *repo);

bool repo_is_shallow(const Repo *repo);

/* The commit that was checked out at a time in seconds since 1970, or NULL if git has forgotten. */
char *repo_head_at(Repo *repo, int64_t time);

/* The tips of all branches, local and remote, the most recently committed first. */
GStrv repo_branch_tips(Repo *repo);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repo, repo_free)
