/* From lines of source to the blocks that have code on them. */
#pragma once

#include "core/program/program.h"

typedef struct {
    uint32_t file; /* the index of the file's first function */
    uint32_t line;
    uint32_t block;
} SourceLine;

/* Of SourceLine, ordered by file, line and block: those of one file, or with NULL of all. A
 * function's first line belongs to its entry. */
GArray *source_lines_list(const Program *program, const char *file);

/* The end of the entries from `first` on that share its file and line. */
unsigned source_lines_next(const GArray *lines, unsigned first);
