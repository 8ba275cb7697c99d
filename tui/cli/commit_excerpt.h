/* A commit that a bisect has found, cut down to fit a screen. */
#pragma once

#include "core/history/suspects.h"

/* Its hash, author and date, and the beginning of its message. */
void commit_excerpt_print_head(const Commit *commit);

/* The lines around the first of the suspects, and the files that the other hunks are in. */
void commit_excerpt_print_changes(const Commit *commit, const GPtrArray *hunks,
                                  const GArray *suspects);
