/* Finds what a header declares. Debug information does not record declarations. */
#pragma once

#include <glib.h>

/* The set of identifiers that stand in C text outside comments, literals, directives and braces,
 * and before a parenthesis or a comma. Its functions are among them, however macros wrap them. */
GHashTable *declarations_scan(const char *text);
