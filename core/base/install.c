#include "core/base/install.h"

#include <glib.h>

static void *find_prefix(G_GNUC_UNUSED void *unused)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/usr/bin/vivo");
    return g_path_get_dirname(folder);
}

static const char *prefix(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_prefix, NULL);
}

char *install_bin_path(const char *name)
{
    return g_build_filename(prefix(), "bin", name, NULL);
}

char *install_lib_path(const char *name)
{
    return g_build_filename(prefix(), "lib", "vivo", name, NULL);
}
