/* Finds what a header declares. Debug information does not record declarations. */
#pragma once

#include <glib.h>

/* The set of words that stand in C text outside comments, literals, directives and braces. The
 * names of its functions are among them, however macros wrap a name or its parameters. */
GHashTable *declarations_scan(const char *text);
