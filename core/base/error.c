#include "core/base/error.h"

#include <errno.h>

G_DEFINE_QUARK(vivo, vivo_error)

bool error_set(GError **error, VivoError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(VIVO_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s", what, g_strerror(cause));
}
