/* The functions that a C source defines, read from its text alone: for revisions that are not
 * built, or that do not build. What a macro defines is not seen. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    char *name;
    uint32_t first_line; /* of the declaration */
    uint32_t last_line;  /* of the closing brace */
} Definition;

/* Of Definition, in order. It takes any bytes. */
GArray *outline_new(const char *text, size_t size);

/* The name of the function that has this line, or NULL. */
const char *outline_function_at(const GArray *outline, uint32_t line);
