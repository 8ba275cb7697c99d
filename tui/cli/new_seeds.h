/* `vivo seeds --add` and `--edit`. The point is the command's first argument. */
#pragma once

#include "tui/cli/cli.h"

/* The command's further arguments are files too, as a shell's pattern leaves them. */
bool new_seeds_add(Invocation *call, char **files, GError **error);

/* `seed` is an id, or "host". */
bool new_seeds_edit(Invocation *call, const char *seed, GError **error);
