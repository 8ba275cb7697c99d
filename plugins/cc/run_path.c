#include "plugins/cc/run_path.h"

#include "plugins/wire/model.h"

/* The values of an option such as -L, joined to it or not. */
static GPtrArray *option_values(const Command *command, const char *option)
{
    GPtrArray *values = g_ptr_array_new();
    const Word *words = (const Word *)command->words->data;
    for (unsigned i = 0; i < command->words->len; i++) {
        if (words[i].role != WORD_LINKER || !g_str_has_prefix(words[i].text, option))
            continue;
        char *rest = words[i].text + strlen(option);
        if (*rest || i + 1 < command->words->len)
            g_ptr_array_add(values, *rest ? rest : words[++i].text);
    }
    return values;
}

static char *find_library(const GPtrArray *folders, const char *name)
{
    g_autofree char *file =
        name[0] == ':' ? g_strdup(name + 1) : g_strconcat("lib", name, ".so", NULL);
    for (unsigned i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], file, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static GPtrArray *linked_files(const Command *command)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = option_values(command, "-L");
    g_autoptr(GPtrArray) names = option_values(command, "-l");
    command_add_words(files, command, WORD_INPUT);
    for (unsigned i = 0; i < names->len; i++) {
        char *path = find_library(folders, names->pdata[i]);
        if (path)
            g_ptr_array_add(files, path);
    }
    return files;
}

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
    g_autofree char *origin =
        folder_in_tree(toolchain, command->output ? command->output : "a.out");
    if (!origin)
        return;
    /* Relative, since hosts may run in a copy of the tree. */
    g_autoptr(GString) root = g_string_new("$ORIGIN/");
    for (const char *slash = origin; (slash = strchr(slash, '/')); slash++)
        g_string_append(root, "../");

    g_autoptr(GPtrArray) files = linked_files(command);
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *name = g_path_get_basename(files->pdata[i]);
        bool is_shared = g_str_has_suffix(name, ".so") || strstr(name, ".so.");
        g_autofree char *folder = is_shared ? folder_in_tree(toolchain, files->pdata[i]) : NULL;
        g_autofree char *path = folder ? g_strconcat("-rpath=", root->str, folder, NULL) : NULL;
        if (path)
            toolchain_add(argv, "-Xlinker", path, NULL);
    }
}
