/* A commit and its diff as a page. Any thread may make one. */
#pragma once

#include "core/history/history.h"
#include "views/draw/line.h"

/* Author, date and message, then the hunks: first those nearest to the crash of `finding`, which
 * may be NULL. `first_hunk` gets the line at which the hunks begin. */
Page *patch_page(History *history, const char *hash, const Finding *finding, unsigned *first_hunk,
                 Task *task, GError **error);
