/* Finds what a header declares. Debug information does not record declarations. */
#pragma once

#include <glib.h>

/* The set of words that stand in C text outside comments, literals, directives and braces. The
 * names of its functions are among them, however macros wrap a name or its parameters. */
GHashTable *declarations_scan(const char *text);

/* The words by which it may declare a function whose name a macro makes: those that stand before a
 * parenthesis or alone within one, outside braces. Directives count too. */
GHashTable *declarations_scan_stems(const char *text);
