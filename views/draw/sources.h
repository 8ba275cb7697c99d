/* Source files of a built tree, read once and coloured as C. For one thread. */
#pragma once

#include "views/draw/line.h"

typedef struct Sources Sources;

/* Relative file names start from `root`. */
Sources *sources_new(const char *root);
void sources_free(Sources *sources);

/* 0 if the file cannot be read. */
unsigned sources_line_count(Sources *sources, const char *file);

/* A line as it is in the file, counted from 1; "" if there is no such line. */
const char *sources_text(Sources *sources, const char *file, unsigned number);

/* Adds that line with its colours, without its indentation if `trim`. */
void sources_add_line(Sources *sources, Line *line, const char *file, unsigned number, bool trim);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)
