/* Lists of short texts: reasons, warnings, constraints. */
#pragma once

#include <glib.h>

void lines_add(GStrvBuilder *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);
