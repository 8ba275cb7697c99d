/* The lines with code that the working tree has changed since a revision. Tests do not count. */
#pragma once

#include "core/coverage/lines.h"
#include "core/project/project.h"

/* Of SourceLine, in their order. `program` is a build of the working tree. Where a change leaves no
 * line with code, as a removal does, the next one in the function stands for it. */
GArray *changed_lines_find(const Project *project, const Program *program, const char *revision,
                           Task *task, GError **error);

/* Their blocks: uint32_t, each once. */
GArray *changed_lines_blocks(const Program *program, const GArray *lines);
