#include "plugins/cc/run_path.h"

#include "plugins/wire/model.h"

/* The folder of a file, relative to the root and ending in a slash unless it is the root; NULL if
 * it is outside, or has a character that a run path cannot hold. */
static char *folder_in_tree(const Toolchain *toolchain, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *resolved = realpath(folder, NULL);
    g_autofree char *name = model_name_path(toolchain->root, resolved ? resolved : "/", "*");
    if (g_path_is_absolute(name) || strpbrk(name, ":$"))
        return NULL;
    return g_strndup(name, strlen(name) - strlen("*"));
}

void run_path_add(GPtrArray *argv, const Toolchain *toolchain, const Command *command)
{
    g_autofree char *origin = folder_in_tree(toolchain, command_link_output(command));
    if (!origin)
        return;
    /* Relative, since hosts may run in a copy of the tree. */
    g_autoptr(GString) root = g_string_new("$ORIGIN/");
    for (const char *slash = origin; (slash = strchr(slash, '/')); slash++)
        g_string_append(root, "../");

    g_autoptr(GPtrArray) files = command_linked_files(command);
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *name = g_path_get_basename(files->pdata[i]);
        bool is_shared = g_str_has_suffix(name, ".so") || strstr(name, ".so.");
        g_autofree char *folder = is_shared ? folder_in_tree(toolchain, files->pdata[i]) : NULL;
        g_autofree char *path = folder ? g_strconcat("-rpath=", root->str, folder, NULL) : NULL;
        if (path)
            toolchain_add(argv, "-Xlinker", path, NULL);
    }
}
