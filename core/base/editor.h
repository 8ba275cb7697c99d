/* The user's editor: $VISUAL, $EDITOR or vi. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Lets it have the terminal until it ends. It is an error if it fails. `line` counts from 1. */
bool editor_run(const char *folder, const char *path, unsigned line, GError **error);
