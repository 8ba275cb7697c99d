#include "core/project/shims.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/install.h"

#define NATIVE_PREFIX "x86_64-(\\w+-)?linux(-gnu)?-"
#define COMPILER_NAME "^(" NATIVE_PREFIX ")?(cc|gcc|clang|c\\+\\+|g\\+\\+|clang\\+\\+)(-?[0-9.]+)?$"

static bool link_compiler(const char *folder, const char *name, GError **error)
{
    g_autofree char *compiler = install_bin_path("vivo-cc");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (symlink(compiler, path) == 0 || errno == EEXIST)
        return true;
    return error_set_errno(error, "cannot make the link %s", path);
}

bool shims_link_installed_compilers(const char *folder, GError **error)
{
    if (!files_remove(folder, error) || !files_make_folder(folder, error))
        return false;
    g_autoptr(GRegex) compiler_name = g_regex_new(COMPILER_NAME, G_REGEX_RAW, 0, NULL);
    const char *path = g_getenv("PATH");
    g_auto(GStrv) places = g_strsplit(path ? path : "/usr/bin", ":", -1);
    for (char **place = places; *place; place++) {
        g_auto(GStrv) names = files_list(*place, NULL);
        for (char **name = names; name && *name; name++) {
            if (g_regex_match(compiler_name, *name, 0, NULL) &&
                !link_compiler(folder, *name, error))
                return false;
        }
    }
    return true;
}
