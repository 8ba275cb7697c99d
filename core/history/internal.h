/* What the modules that read the repository share: libgit2 stays behind this header. */
#pragma once

#include "core/history/repo.h"

#include <git2.h>

struct Repo {
    git_repository *git;
    char *top;           /* the working tree's root */
    char *folder;        /* the project's root, relative to that; may be empty */
    GHashTable *shallow; /* the hashes of the commits whose parents were not fetched */
    bool partial;
    bool reads_submodules;
};

/* Sets an error from libgit2's last one, or says that a partial clone is to blame. Returns false.
 */
bool repo_fail(const Repo *repo, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

git_commit *repo_commit(Repo *repo, const char *hash, GError **error);

/* The whole tree of a commit. */
git_tree *repo_tree(Repo *repo, const char *hash, GError **error);

/* The project's folder in such a tree, or NULL if there is none. */
git_tree *repo_project_tree(Repo *repo, git_tree *whole);

/* The tree of a submodule's pinned commit, or NULL if that was never fetched. */
git_tree *repo_submodule_tree(Repo *repo, const git_oid *pinned);

/* The hashes of a commit's parents, as far as the clone has them. */
GStrv repo_parents(const Repo *repo, const git_commit *commit);

/* What differs in the project between a tree, which may be NULL, and another or else the working
 * tree. Paths are relative to the repository's root. */
git_diff *repo_diff(Repo *repo, git_tree *before, git_tree *after, GError **error);

/* The options for that. */
git_diff_options repo_diff_options(void);

/* git_diff_tree_to_workdir_with_index(), also for a split index and a sparse checkout. */
int repo_diff_to_working_tree(git_diff **diff, git_repository *git, git_tree *before,
                              git_diff_options options);

/* A new string. */
char *oid_format(const git_oid *id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reflog, git_reflog_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)
