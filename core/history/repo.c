#include "core/history/internal.h"

#include <git2/sys/repository.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"

#define PARTIAL_REMEDY                                                                             \
    "this is a partial clone, and vivo does not fetch; run `git fetch --refetch --no-filter`, or " \
    "clone again without --filter"

static const char *last_message(void)
{
    const git_error *last = git_error_last();
    return last ? last->message : "unknown error";
}

bool repo_fail(const Repo *repo, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    if (repo->partial)
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s: " PARTIAL_REMEDY, repo->top, what);
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s: %s; check it with `git fsck`",
                     repo->top, what, last_message());
}

char *oid_format(const git_oid *id)
{
    return g_strdup(git_oid_tostr_s(id));
}

/* These extensions change nothing about what is read here, but libgit2 would refuse them. */
static void *start_libgit2(G_GNUC_UNUSED void *data)
{
    const char *extensions[] = {"partialclone", "preciousobjects", "worktreeconfig"};
    git_libgit2_init();
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
    return NULL;
}

static int stop_at_promisor(const git_config_entry *entry, G_GNUC_UNUSED void *data)
{
    bool names_promisor = g_pattern_match_simple("remote.*.promisor", entry->name) ||
                          g_str_equal(entry->name, "extensions.partialclone");
    return names_promisor && g_strcmp0(entry->value, "false") != 0;
}

static void read_clone_limits(Repo *repo)
{
    g_autoptr(git_config) config = NULL;
    /* Not git_config_foreach_match(): libgit2 1.5 loses 20 KB for each name that does not match. */
    repo->partial = git_repository_config(&config, repo->git) == 0 &&
                    git_config_foreach(config, stop_at_promisor, NULL) > 0;
    g_autofree char *path = g_build_filename(git_repository_commondir(repo->git), "shallow", NULL);
    g_autofree char *text = files_read(path, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
    for (char **line = lines; *line; line++)
        g_hash_table_add(repo->shallow, g_strdup(*line));
}

/* The nearest folder, from `root` upward, that has a .git. */
static char *find_top(const char *root)
{
    g_autofree char *git = g_build_filename(root, ".git", NULL);
    g_autofree char *parent = g_path_get_dirname(root);
    if (g_file_test(git, G_FILE_TEST_EXISTS) || g_str_equal(parent, root))
        return g_strdup(root);
    return find_top(parent);
}

/* libgit2 1.5 says "not found" of another user's repository, unless some safe.directory is set. */
static bool is_refused_for_its_owner(const char *root, int status)
{
    g_auto(git_buf) found = {0};
    return status == GIT_EOWNER ||
           (status == GIT_ENOTFOUND &&
            git_repository_discover(&found, root, 0, g_getenv("GIT_CEILING_DIRECTORIES")) == 0);
}

static bool refuse_owner(const char *root, GError **error)
{
    g_autofree char *top = find_top(root);
    g_autofree char *quoted = g_shell_quote(top);
    return error_set(
        error, VIVO_ERROR_ENVIRONMENT,
        "the git repository %s belongs to another user; if you trust it, run `git config --global "
        "--add safe.directory %s`. vivo reads it with libgit2, which may not accept \"*\" there",
        top, quoted);
}

static bool refuse_repository(const char *root, GError **error)
{
    const char *cause = last_message();
    if (strstr(cause, "objectformat") || strstr(cause, "object format"))
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s: its git repository uses SHA-256, which libgit2 cannot read; fuzzing "
                         "works, but for revisions vivo needs a SHA-1 copy: `git fast-export --all "
                         "| git -C NEW fast-import`",
                         root);
    if (strstr(cause, "refstorage"))
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s: its git repository keeps branches in a reftable, which libgit2 "
                         "cannot read; fuzzing works, but for revisions run `git refs migrate "
                         "--ref-format=files`, or use a clone made with --ref-format=files",
                         root);
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: cannot open its git repository: %s", root,
                     cause);
}

static bool find_repository(Repo *repo, const char *root, GError **error)
{
    int status = git_repository_open_ext(&repo->git, root, 0, g_getenv("GIT_CEILING_DIRECTORIES"));
    if (is_refused_for_its_owner(root, status))
        return refuse_owner(root, error);
    if (status != 0 && status != GIT_ENOTFOUND)
        return refuse_repository(root, error);
    const char *workdir = NULL;
    if (status == 0)
        workdir = git_repository_workdir(repo->git);
    repo->top = workdir ? realpath(workdir, NULL) : NULL;
    if (repo->top)
        repo->folder = g_strdup(files_relative(repo->top, root));
    if (repo->folder)
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "%s is not in a git repository, so it has no revisions; run "
                     "vivo in a clone of the project",
                     root);
}

static bool check_committed(Repo *repo, const char *root, GError **error)
{
    if (git_repository_head_unborn(repo->git) == 1)
        return error_set(error, VIVO_ERROR_USAGE,
                         "the git repository %s has no commits yet; commit the project first",
                         repo->top);
    g_autofree char *head = repo_resolve(repo, "HEAD", error);
    if (!head)
        return false;
    g_autoptr(git_tree) whole = repo_tree(repo, head, error);
    if (!whole)
        return false;
    g_autoptr(git_tree) own = repo_project_tree(repo, whole);
    if (own)
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "%s has no git repository of its own, and is not committed in %s; "
                     "commit it, or run vivo in a clone of the project",
                     root, repo->top);
}

Repo *repo_open(const Project *project, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    (void)g_once(&started, start_libgit2, NULL);
    g_autoptr(Repo) repo = g_new0(Repo, 1);
    repo->shallow = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!find_repository(repo, project_root(project), error))
        return NULL;
    read_clone_limits(repo);
    if (!check_committed(repo, project_root(project), error))
        return NULL;
    return g_steal_pointer(&repo);
}

void repo_free(Repo *repo)
{
    if (!repo)
        return;
    git_repository_free(repo->git);
    g_hash_table_unref(repo->shallow);
    free(repo->top);
    g_free(repo->folder);
    g_free(repo);
}

bool repo_is_shallow(const Repo *repo)
{
    return g_hash_table_size(repo->shallow) > 0;
}

static const char *explain_unknown(const Repo *repo, int status)
{
    if (status == GIT_EAMBIGUOUS)
        return "several objects begin like that; give more digits";
    if (repo_is_shallow(repo))
        return "this is a shallow clone; `git fetch --unshallow` gets the rest of its history";
    return "`git log --oneline --all` lists the commits, and `git fetch` gets new ones";
}

char *repo_resolve(Repo *repo, const char *revision, GError **error)
{
    /* libgit2 knows "@" only by itself. */
    bool from_head = revision[0] == '@' && strchr("~^", revision[1]);
    g_autofree char *name = g_strconcat(from_head ? "HEAD" : "", revision + from_head, NULL);
    g_autoptr(git_object) named = NULL;
    g_autoptr(git_object) commit = NULL;
    int status = git_revparse_single(&named, repo->git, name);
    if (status != 0)
        error_set(error, VIVO_ERROR_USAGE, "unknown revision \"%s\": %s", revision,
                  explain_unknown(repo, status));
    else if (git_object_peel(&commit, named, GIT_OBJECT_COMMIT) != 0)
        error_set(error, VIVO_ERROR_USAGE,
                  "the revision \"%s\" is a %s; name a commit, a branch or a tag", revision,
                  git_object_type2string(git_object_type(named)));
    if (!commit)
        return NULL;
    return oid_format(git_object_id(commit));
}

git_commit *repo_commit(Repo *repo, const char *hash, GError **error)
{
    git_oid id;
    git_commit *commit = NULL;
    if (git_oid_fromstr(&id, hash) != 0 || git_commit_lookup(&commit, repo->git, &id) != 0)
        repo_fail(repo, error, "cannot read the commit %s", hash);
    return commit;
}

git_tree *repo_tree(Repo *repo, const char *hash, GError **error)
{
    g_autoptr(git_commit) commit = repo_commit(repo, hash, error);
    git_tree *tree = NULL;
    if (commit && git_commit_tree(&tree, commit) != 0)
        repo_fail(repo, error, "cannot read the files of %s", hash);
    return tree;
}

git_tree *repo_project_tree(Repo *repo, git_tree *whole)
{
    g_autoptr(git_tree_entry) entry = NULL;
    git_tree *tree = NULL;
    if (!*repo->folder)
        git_tree_dup(&tree, whole);
    else if (git_tree_entry_bypath(&entry, whole, repo->folder) == 0)
        git_tree_lookup(&tree, repo->git, git_tree_entry_id(entry));
    return tree;
}

GStrv repo_parents(const Repo *repo, const git_commit *commit)
{
    bool cut = g_hash_table_contains(repo->shallow, git_oid_tostr_s(git_commit_id(commit)));
    unsigned count = 0;
    if (!cut)
        count = git_commit_parentcount(commit);
    GStrv parents = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        parents[i] = oid_format(git_commit_parent_id(commit, i));
    return parents;
}

static FilesVerdict add_object_folder(const FilesEntry *entry, void *odb,
                                      G_GNUC_UNUSED GError **error)
{
    g_autofree char *packs = g_build_filename(entry->path, "pack", NULL);
    if (!g_str_equal(entry->name, "objects") || !g_file_test(packs, G_FILE_TEST_IS_DIR))
        return FILES_CONTINUE;
    git_odb_add_disk_alternate(odb, entry->path);
    return FILES_SKIP;
}

static int add_checked_out(git_submodule *submodule, G_GNUC_UNUSED const char *name, void *odb)
{
    g_autoptr(git_repository) git = NULL;
    if (git_submodule_open(&git, submodule) == 0) {
        g_autofree char *objects = g_build_filename(git_repository_commondir(git), "objects", NULL);
        git_odb_add_disk_alternate(odb, objects);
        git_submodule_foreach(git, add_checked_out, odb);
    }
    return 0;
}

/* A submodule may have had another path or name, or be gone by now. So the objects of all that were
 * ever fetched are made readable, in memory, as if they were the repository's own. */
static void read_submodules(Repo *repo)
{
    g_autoptr(git_odb) odb = NULL;
    repo->reads_submodules = true;
    if (git_repository_odb(&odb, repo->git) != 0)
        return;
    const char *git_folders[] = {git_repository_path(repo->git),
                                 git_repository_commondir(repo->git)};
    for (size_t i = 0; i < G_N_ELEMENTS(git_folders); i++) {
        g_autofree char *modules = g_build_filename(git_folders[i], "modules", NULL);
        files_walk(modules, add_object_folder, odb, NULL);
    }
    git_submodule_foreach(repo->git, add_checked_out, odb);
}

git_tree *repo_submodule_tree(Repo *repo, const git_oid *pinned)
{
    if (!repo->reads_submodules)
        read_submodules(repo);
    g_autofree char *hash = oid_format(pinned);
    return repo_tree(repo, hash, NULL);
}

git_diff_options repo_diff_options(void)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_DISABLE_PATHSPEC_MATCH | GIT_DIFF_INCLUDE_UNTRACKED |
                    GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_SHOW_UNTRACKED_CONTENT |
                    GIT_DIFF_INDENT_HEURISTIC | GIT_DIFF_PATIENCE;
    return options;
}

/* libgit2 cannot read a split or a sparse index. For a comparison with the working tree an index
 * only saves time, so one that is made from HEAD, in memory, serves as well. */
static void replace_unreadable_index(git_repository *git)
{
    g_autoptr(git_index) index = NULL;
    g_autoptr(git_object) tree = NULL;
    if (git_repository_index(&index, git) == 0)
        return;
    if (git_index_new(&index) == 0 && git_revparse_single(&tree, git, "HEAD^{tree}") == 0 &&
        git_index_read_tree(index, (git_tree *)tree) == 0)
        git_repository_set_index(git, index);
}

static bool is_sparse_checkout(git_repository *git)
{
    g_autoptr(git_config) config = NULL;
    if (git_repository_config(&config, git) != 0)
        return false;
    /* git puts the setting in this file, which an older libgit2 does not read. */
    g_autofree char *path = g_build_filename(git_repository_path(git), "config.worktree", NULL);
    g_autoptr(git_config) own = NULL;
    int sparse = 0;
    if (git_config_open_ondisk(&own, path) != 0 ||
        git_config_get_bool(&sparse, own, "core.sparseCheckout") != 0)
        git_config_get_bool(&sparse, config, "core.sparseCheckout");
    return sparse;
}

static int skip_absent_file(G_GNUC_UNUSED const git_diff *diff, const git_diff_delta *delta,
                            G_GNUC_UNUSED const char *pathspec, void *git)
{
    g_autofree char *path =
        g_build_filename(git_repository_workdir(git), delta->new_file.path, NULL);
    struct stat status;
    return lstat(path, &status) != 0;
}

int repo_diff_to_working_tree(git_diff **diff, git_repository *git, git_tree *before,
                              git_diff_options options)
{
    replace_unreadable_index(git);
    /* libgit2 would take the files that are not checked out for deleted ones. */
    if (is_sparse_checkout(git)) {
        options.notify_cb = skip_absent_file;
        options.payload = git;
    }
    return git_diff_tree_to_workdir_with_index(diff, git, before, &options);
}

git_diff *repo_diff(Repo *repo, git_tree *before, git_tree *after, GError **error)
{
    git_diff_options options = repo_diff_options();
    options.pathspec = (git_strarray){&repo->folder, *repo->folder ? 1 : 0};
    git_diff *diff = NULL;
    int status;
    if (after)
        status = git_diff_tree_to_tree(&diff, repo->git, before, after, &options);
    else
        status = repo_diff_to_working_tree(&diff, repo->git, before, options);
    if (status != 0)
        repo_fail(repo, error, "cannot compare revisions");
    return diff;
}

bool repo_is_dirty(Repo *repo)
{
    g_autofree char *head = repo_resolve(repo, "HEAD", NULL);
    g_autoptr(git_tree) tree = NULL;
    if (head)
        tree = repo_tree(repo, head, NULL);
    g_autoptr(git_diff) diff = NULL;
    if (tree)
        diff = repo_diff(repo, tree, NULL, NULL);
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const char *file = git_diff_get_delta(diff, i)->new_file.path;
        if (*repo->folder)
            file = files_relative(repo->folder, file);
        if (!file || !project_is_own_file(file))
            return true;
    }
    return !diff;
}

char *repo_head_at(Repo *repo, int64_t time)
{
    g_autoptr(git_reflog) log = NULL;
    if (git_reflog_read(&log, repo->git, "HEAD") != 0)
        return NULL;
    for (size_t i = 0; i < git_reflog_entrycount(log); i++) {
        const git_reflog_entry *entry = git_reflog_entry_byindex(log, i);
        if (git_reflog_entry_committer(entry)->when.time <= time)
            return oid_format(git_reflog_entry_id_new(entry));
    }
    return NULL;
}

static int compare_newest_first(const void *left, const void *right)
{
    git_time_t a = git_commit_time(*(git_commit *const *)left);
    git_time_t b = git_commit_time(*(git_commit *const *)right);
    return (a < b) - (a > b);
}

GStrv repo_branch_tips(Repo *repo)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func((GDestroyNotify)git_commit_free);
    g_autoptr(git_reference_iterator) refs = NULL;
    git_reference_iterator_new(&refs, repo->git);
    for (git_reference *ref; refs && git_reference_next(&ref, refs) == 0; git_reference_free(ref)) {
        git_object *commit;
        if ((git_reference_is_branch(ref) || git_reference_is_remote(ref)) &&
            git_reference_peel(&commit, ref, GIT_OBJECT_COMMIT) == 0)
            g_ptr_array_add(commits, commit);
    }
    g_ptr_array_sort(commits, compare_newest_first);
    GStrv tips = g_new0(char *, commits->len + 1);
    for (guint i = 0; i < commits->len; i++)
        tips[i] = oid_format(git_commit_id(commits->pdata[i]));
    return tips;
}
