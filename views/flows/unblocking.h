/* Taking the action that would open a blocker. */
#pragma once

#include "views/frame/workbench.h"

/* For the row under the cursor of the Blockers view. */
void unblocking_act(View *view);
