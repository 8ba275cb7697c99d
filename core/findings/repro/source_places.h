/* Where a patch puts its text into a C source. Lines are counted from 1, and results are offsets
 * into `text`. What stands in a comment or a literal is never taken for code. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The start of the definition whose name is on `line`. Its type and its comment may stand on the
 * lines above the name. */
size_t source_find_definition(const GString *text, uint32_t line);

/* Just after the brace that opens the body of that definition, or 0. */
size_t source_find_body(const GString *text, uint32_t line);

/* The name in the first call of the function `name` on `line`, or 0. A member of that name does
 * not count. */
size_t source_find_call(const GString *text, uint32_t line, const char *name);
