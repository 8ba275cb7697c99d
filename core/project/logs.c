#include "core/project/logs.h"

#include <string.h>

#include "core/base/files.h"

#define NAME_BYTES_MAX 200

char *logs_folder(const Project *project)
{
    return project_state_path(project, "logs");
}

char *logs_path(const Project *project, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-@", '_');
    g_autofree char *folder = logs_folder(project);
    files_make_folder(folder, NULL);
    /* Names that begin alike differ at their ends. */
    size_t length = strlen(name);
    return g_strdup_printf("%s/%s.log", folder, name + length - MIN(length, NAME_BYTES_MAX));
}
