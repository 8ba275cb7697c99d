/* What a change of constraints would do to a point's findings and seeds, worked out in the
 * background while the user types. */
#pragma once

#include "views/frame/workbench.h"

typedef struct Preview Preview;

Preview *preview_new(Workbench *workbench);
void preview_free(Preview *preview);

/* For text that compiles. `require` ends in NULL. */
void preview_request(Preview *preview, const char *point, const char *fuzz,
                     const char *const *require);

/* Adds the last answer, if there is one. */
void preview_describe(const Preview *preview, Page *page);
