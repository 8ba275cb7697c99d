#include "core/history/checkout.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/history/internal.h"

typedef struct {
    Repo *repo;
    const char *hash;
    const char *folder;
    bool filtered; /* it has attributes, which may ask for other line endings */
    Checkout *checkout;
    Task *task;
} Writing;

static int stop_at_outward_link(const char *parent, const git_tree_entry *entry, void *git)
{
    g_autoptr(git_blob) blob = NULL;
    if (git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK ||
        git_blob_lookup(&blob, git, git_tree_entry_id(entry)) != 0)
        return 0;
    g_autofree char *target = g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    g_autofree char *folder = g_strconcat("/project/", parent, NULL);
    g_autofree char *aim = g_canonicalize_filename(target, folder);
    return *target == '/' || files_relative("/project", aim) ? 0 : -1;
}

/* The project's folder, or all of the commit where links lead out of that. `path` is where the
 * result lies in the commit, or NULL if the project is not there. */
static git_tree *choose_tree(Repo *repo, const char *hash, const char **path, GError **error)
{
    g_autoptr(git_tree) whole = repo_tree(repo, hash, error);
    g_autoptr(git_tree) own = whole ? repo_project_tree(repo, whole) : NULL;
    bool enclosed = own && *repo->folder &&
                    git_tree_walk(own, GIT_TREEWALK_PRE, stop_at_outward_link, repo->git) == 0;
    *path = enclosed ? repo->folder : own ? "" : NULL;
    return enclosed ? g_steal_pointer(&own) : g_steal_pointer(&whole);
}

char *checkout_identify(Repo *repo, const char *hash, GError **error)
{
    const char *path;
    g_autoptr(git_tree) tree = choose_tree(repo, hash, &path, error);
    return tree ? oid_format(git_tree_id(tree)) : NULL;
}

static bool write_file(const Writing *writing, git_blob *blob, const char *relative,
                       const char *path, mode_t mode)
{
    git_blob_filter_options options;
    git_blob_filter_options_init(&options, GIT_BLOB_FILTER_OPTIONS_VERSION);
    options.flags |= GIT_BLOB_FILTER_ATTRIBUTES_FROM_COMMIT;
    git_oid_fromstr(&options.attr_commit_id, writing->hash);
    g_auto(git_buf) text = {0};
    bool filtered =
        writing->filtered && git_blob_filter(&text, blob, relative, &options) == 0 && text.size > 0;
    g_auto(AutoFd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd >= 0 && files_write_all(fd, filtered ? text.ptr : git_blob_rawcontent(blob),
                                      filtered ? text.size : git_blob_rawsize(blob));
}

static bool write_blob(const Writing *writing, const git_tree_entry *entry, const char *relative,
                       const char *path, GError **error)
{
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, writing->repo->git, git_tree_entry_id(entry)) != 0)
        return repo_fail(writing->repo, error, "cannot read %s of %s", relative, writing->hash);
    git_filemode_t mode = git_tree_entry_filemode(entry);
    g_autofree char *target = mode == GIT_FILEMODE_LINK
                                  ? g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob))
                                  : NULL;
    bool written = target ? symlink(target, path) == 0
                          : write_file(writing, blob, relative, path,
                                       mode == GIT_FILEMODE_BLOB_EXECUTABLE ? 0755 : 0644);
    return written || error_set_errno(error, "cannot write %s", path);
}

static bool write_tree(const Writing *writing, const git_tree *tree, const char *parent,
                       GError **error);

/* Everything is made anew, so a name that a tree has twice cannot lead through a link. */
static bool write_entry(const Writing *writing, const git_tree_entry *entry, const char *relative,
                        GError **error)
{
    g_autofree char *path = g_build_filename(writing->folder, relative, NULL);
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        return write_blob(writing, entry, relative, path, error);
    if (mkdir(path, 0755) != 0)
        return error_set_errno(error, "cannot make %s", path);
    g_autoptr(git_tree) tree = NULL;
    if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
        tree = repo_submodule_tree(writing->repo, git_tree_entry_id(entry));
    else if (git_tree_lookup(&tree, writing->repo->git, git_tree_entry_id(entry)) != 0)
        return repo_fail(writing->repo, error, "cannot read %s of %s", relative, writing->hash);
    if (!tree && !writing->checkout->missing)
        writing->checkout->missing = g_strdup(relative);
    return !tree || write_tree(writing, tree, relative, error);
}

/* Those that git refuses to check out. */
static bool is_forbidden(const char *name)
{
    return strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, "..") ||
           g_ascii_strcasecmp(name, ".git") == 0;
}

static bool write_tree(const Writing *writing, const git_tree *tree, const char *parent,
                       GError **error)
{
    Writing inner = *writing;
    inner.filtered |= git_tree_entry_byname(tree, ".gitattributes") != NULL;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (is_forbidden(git_tree_entry_name(entry)))
            continue;
        g_autofree char *relative = g_build_filename(parent, git_tree_entry_name(entry), NULL);
        if (task_cancelled(writing->task, error) || !write_entry(&inner, entry, relative, error))
            return false;
    }
    return true;
}

Checkout *checkout_new(Repo *repo, const char *hash, const char *folder, Task *task, GError **error)
{
    const char *path;
    g_autoptr(git_tree) tree = choose_tree(repo, hash, &path, error);
    g_autoptr(Checkout) checkout = g_new0(Checkout, 1);
    if (!tree || !files_remove(folder, error))
        return NULL;
    if (!path)
        return g_steal_pointer(&checkout);
    checkout->root = g_build_filename(folder, repo->folder, NULL);
    g_autofree char *start = g_build_filename(folder, path, NULL);
    Writing writing = {repo, hash, folder, *path != '\0', checkout, task};
    return files_make_folder(start, error) && write_tree(&writing, tree, path, error)
               ? g_steal_pointer(&checkout)
               : NULL;
}

void checkout_free(Checkout *checkout)
{
    if (!checkout)
        return;
    g_free(checkout->root);
    g_free(checkout->missing);
    g_free(checkout);
}
