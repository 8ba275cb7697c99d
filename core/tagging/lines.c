#include "core/tagging/lines.h"

void lines_add(GStrvBuilder *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(lines, line);
}
