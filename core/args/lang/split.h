/* Cutting a line into its terms. Private to core/args/lang. */
#pragma once

#include <glib.h>

typedef struct {
    size_t start;
    size_t end;
} TextRange;

/* TextRanges without the blanks around them. A term that is missing gives an empty range, and a
 * blank line gives none. */
GArray *split_constraints(const char *text);
GArray *split_paths(const char *text);
