/* A commit and its diff as a page. Any thread may make one. */
#pragma once

#include "core/history/commit.h"
#include "views/draw/line.h"

/* Author, date and message, then the hunks: first those that change one of the NULL-terminated
 * `suspects`, which may be NULL. `first_hunk` gets the line at which the hunks begin. */
Page *patch_page(Repo *repo, const char *hash, const char *const *suspects, unsigned *first_hunk,
                 Task *task, GError **error);
