#include "core/project/build_remedy.h"

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/project/project.h"

#define COMMAND_NOT_FOUND 127

/* A plain `git clone` leaves their folders empty. A new string, or NULL. */
static char *find_empty_submodule(const char *root)
{
    g_autofree char *modules = files_read_in(root, ".gitmodules", NULL);
    if (!modules)
        return NULL;
    g_auto(GStrv) paths = strings_find(modules, "^\\s*path\\s*=\\s*\"?([^\"\\r\\n]*[^\"\\s])");
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_build_filename(root, *path, NULL);
        g_auto(GStrv) names = files_list(folder, NULL);
        if (!names || !*names)
            return g_strdup(*path);
    }
    return NULL;
}

char *build_remedy(const char *root, const char *command, const ProcessStatus *status)
{
    if (status->exit_code == COMMAND_NOT_FOUND && (*command == '"' || *command == '\''))
        return g_strdup("write `build` in " CONFIG_FILE_NAME " without quotes around it");
    if (status->exit_code == COMMAND_NOT_FOUND)
        return g_strdup("install the missing program, or correct `build` in " CONFIG_FILE_NAME);
    const char *general = "mend the sources, or `build` in " CONFIG_FILE_NAME
                          ": it must work with clang, in a copy of the project that holds no "
                          "earlier build output";
    g_autofree char *submodule = find_empty_submodule(root);
    if (!submodule)
        return g_strdup(general);
    return g_strdup_printf("the submodule %s is empty, so run `git submodule update --init "
                           "--recursive`\nif the build does not need it, %s",
                           submodule, general);
}
