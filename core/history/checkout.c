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
} CheckoutWriter;

static int stop_at_outward_link(const char *parent, const git_tree_entry *entry, void *git)
{
    g_autoptr(git_blob) blob = NULL;
    if (git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK ||
        git_blob_lookup(&blob, git, git_tree_entry_id(entry)) != 0)
        return 0;
    g_autofree char *target = g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    g_autofree char *folder = g_strconcat("/project/", parent, NULL);
    g_autofree char *resolved = g_canonicalize_filename(target, folder);
    if (*target == '/' || files_relative("/project", resolved))
        return 0;
    return -1;
}

/* The project's folder, or all of the commit where links lead out of that. `path` is where the
 * result lies in the commit, or NULL if the project is not there. */
static git_tree *choose_tree(Repo *repo, const char *hash, const char **path, GError **error)
{
    g_autoptr(git_tree) whole = repo_tree(repo, hash, error);
    g_autoptr(git_tree) own = NULL;
    if (whole)
        own = repo_project_tree(repo, whole);
    bool enclosed = own && *repo->folder &&
                    git_tree_walk(own, GIT_TREEWALK_PRE, stop_at_outward_link, repo->git) == 0;
    if (enclosed) {
        *path = repo->folder;
        return g_steal_pointer(&own);
    }
    *path = own ? "" : NULL;
    return g_steal_pointer(&whole);
}

char *checkout_identify(Repo *repo, const char *hash, GError **error)
{
    const char *path;
    g_autoptr(git_tree) tree = choose_tree(repo, hash, &path, error);
    if (!tree)
        return NULL;
    return oid_format(git_tree_id(tree));
}

static bool write_file(const CheckoutWriter *writer, git_blob *blob, const char *relative,
                       const char *path, mode_t mode)
{
    git_blob_filter_options options;
    git_blob_filter_options_init(&options, GIT_BLOB_FILTER_OPTIONS_VERSION);
    options.flags |= GIT_BLOB_FILTER_ATTRIBUTES_FROM_COMMIT;
    git_oid_fromstr(&options.attr_commit_id, writer->hash);
    g_auto(git_buf) text = {0};
    bool filtered =
        writer->filtered && git_blob_filter(&text, blob, relative, &options) == 0 && text.size > 0;
    g_auto(AutoFd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    if (filtered)
        return files_write_all(fd, text.ptr, text.size);
    return files_write_all(fd, git_blob_rawcontent(blob), git_blob_rawsize(blob));
}

static bool write_blob(const CheckoutWriter *writer, const git_tree_entry *entry,
                       const char *relative, const char *path, GError **error)
{
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, writer->repo->git, git_tree_entry_id(entry)) != 0)
        return repo_fail(writer->repo, error, "cannot read %s of %s", relative, writer->hash);
    git_filemode_t mode = git_tree_entry_filemode(entry);
    g_autofree char *target = NULL;
    bool written;
    if (mode == GIT_FILEMODE_LINK) {
        target = g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
        written = symlink(target, path) == 0;
    } else {
        written = write_file(writer, blob, relative, path,
                             mode == GIT_FILEMODE_BLOB_EXECUTABLE ? 0755 : 0644);
    }
    if (written)
        return true;
    return error_set_errno(error, "cannot write %s", path);
}

static bool write_tree(const CheckoutWriter *writer, const git_tree *tree, const char *parent,
                       GError **error);

/* Everything is made anew, so a name that a tree has twice cannot lead through a link. */
static bool write_entry(const CheckoutWriter *writer, const git_tree_entry *entry,
                        const char *relative, GError **error)
{
    g_autofree char *path = g_build_filename(writer->folder, relative, NULL);
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        return write_blob(writer, entry, relative, path, error);
    if (mkdir(path, 0755) != 0)
        return error_set_errno(error, "cannot make %s", path);
    g_autoptr(git_tree) tree = NULL;
    if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
        tree = repo_submodule_tree(writer->repo, git_tree_entry_id(entry));
    else if (git_tree_lookup(&tree, writer->repo->git, git_tree_entry_id(entry)) != 0)
        return repo_fail(writer->repo, error, "cannot read %s of %s", relative, writer->hash);
    if (!tree && !writer->checkout->missing)
        writer->checkout->missing = g_strdup(relative);
    return !tree || write_tree(writer, tree, relative, error);
}

/* Those that git refuses to check out. */
static bool is_forbidden(const char *name)
{
    return strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, "..") ||
           g_ascii_strcasecmp(name, ".git") == 0;
}

static bool write_tree(const CheckoutWriter *writer, const git_tree *tree, const char *parent,
                       GError **error)
{
    CheckoutWriter inner = *writer;
    inner.filtered |= git_tree_entry_byname(tree, ".gitattributes") != NULL;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (is_forbidden(git_tree_entry_name(entry)))
            continue;
        g_autofree char *relative = g_build_filename(parent, git_tree_entry_name(entry), NULL);
        if (task_cancelled(writer->task, error) || !write_entry(&inner, entry, relative, error))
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
    CheckoutWriter writer = {repo, hash, folder, *path != '\0', checkout, task};
    if (!files_make_folder(start, error) || !write_tree(&writer, tree, path, error))
        return NULL;
    return g_steal_pointer(&checkout);
}

void checkout_free(Checkout *checkout)
{
    if (!checkout)
        return;
    g_free(checkout->root);
    g_free(checkout->missing);
    g_free(checkout);
}
