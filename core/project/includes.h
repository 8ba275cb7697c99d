/* Which files include which, read from their text, for Makefiles that do not know. It errs on the
 * side of more: files are known by their last name alone, and every #if counts as true. */
#pragma once

#include <glib.h>

/* The absolute paths of the files in `tree` that include one of `changed` (paths, as strings),
 * directly or not. A changed header that nothing names may come by -include or by a macro, and so
 * counts as included by all units. */
GPtrArray *includes_find_dependents(const char *tree, const GPtrArray *changed);
