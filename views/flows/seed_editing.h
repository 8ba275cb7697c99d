/* Writing a seed, running it, and showing its path in the CFG. */
#pragma once

#include "views/frame/workbench.h"

/* Opens the editor on the seed that is selected: in the Seeds view, as the overlay, or as one that
 * comes to the selected blocker or block. Where there is none it is a host's own call. */
void seed_editing_edit(View *view);

/* Asks for a file to add to that seed's point. */
void seed_editing_add(View *view);
