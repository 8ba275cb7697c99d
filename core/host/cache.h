/* Files in a workspace's records folder. Each holds one GVariant and can be made again, so one of
 * another version or type counts as missing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Consumes a floating `value`. */
bool cache_write(const char *path, GVariant *value, GError **error);

GVariant *cache_read(const char *path, const char *type);
