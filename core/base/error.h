/* The one error domain. Its codes are the exit statuses, and a message gives place, cause and
 * remedy in lower case, without a final full stop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define VIVO_ERROR (vivo_error_quark())

typedef enum {
    VIVO_ERROR_USAGE = 2,       /* wrong usage or configuration */
    VIVO_ERROR_ENVIRONMENT = 3, /* the build, a host or the machine failed */
    VIVO_ERROR_CANCELLED = 130,
} VivoError;

GQuark vivo_error_quark(void);

/* Sets `error` and returns false. */
bool error_set(GError **error, VivoError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets an environment error that ends in the text for errno, and returns false. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
