/* What surrounds every view: the tabs and the campaign's speed above; progress, messages and key
 * hints below. */
#pragma once

#include "views/frame/action.h"

typedef struct Chrome Chrome;

/* The rows above the view. */
enum {
    CHROME_TOP = 1
};

Chrome *chrome_new(Workbench *workbench);
void chrome_free(Chrome *chrome);

/* Returns the area that is left for the view. `message` may be NULL. */
Area chrome_draw(Chrome *chrome, Area screen, const Line *message);

/* The action of the tab or hint that was drawn there, or NULL. */
const Action *chrome_action_at(const Chrome *chrome, int x, int y);
