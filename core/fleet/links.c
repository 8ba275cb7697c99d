#include "core/fleet/links.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/project/manifest.h"

static bool make_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return files_make_folder(parent, error);
}

static bool write_link(const char *target, const char *path, GError **error)
{
    return make_parent(path, error) &&
           (symlink(target, path) == 0 || error_set_errno(error, "cannot make the link %s", path));
}

static bool write_copy(const char *origin, const char *path, GError **error)
{
    if (g_file_test(origin, G_FILE_TEST_IS_DIR))
        return files_make_folder(path, error);
    return make_parent(path, error) && files_copy(origin, path, error);
}

/* The manifest has followed relative links out of the project, and lists what they lead to. */
static bool replace(const ManifestEntry *source, const char *root, const char *there,
                    const char *path, Task *task, GError **error)
{
    bool lies_outside = !files_relative(root, source->origin);
    if (!source->link)
        return !lies_outside || write_copy(source->origin, path, error);
    if (source->link_in_tree) {
        g_autofree char *target = g_build_filename(there, source->link, NULL);
        return write_link(target, path, error);
    }
    g_autofree char *real = g_path_is_absolute(source->link) ? realpath(source->link, NULL) : NULL;
    if (real && g_file_test(real, G_FILE_TEST_IS_REGULAR) && access(real, R_OK) == 0)
        return write_copy(real, path, error);
    if (real && g_file_test(real, G_FILE_TEST_IS_DIR))
        task_report(task, TASK_WARNING,
                    "%s leads to the folder %s, which other machines must have too; make the link "
                    "relative to have the folder sent along",
                    source->relative, source->link);
    return !lies_outside || write_link(source->link, path, error);
}

bool links_write_replacements(const char *root, const char *there, const char *folder, Task *task,
                              GError **error)
{
    g_autoptr(Manifest) sources = manifest_scan(root, false, NULL, task, error);
    if (!sources || !files_remove(folder, error) || !files_make_folder(folder, error))
        return false;
    for (size_t i = 0; i < manifest_count(sources); i++) {
        const ManifestEntry *source = manifest_entry(sources, i);
        g_autofree char *path = g_build_filename(folder, source->relative, NULL);
        if (!replace(source, root, there, path, task, error))
            return false;
    }
    return true;
}
