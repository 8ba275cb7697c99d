/* Whether a point's input can steer a branch, and if not, what does.
 *
 * The tested value is followed back: from a parameter to the callers that seeds run, from a call to
 * a getter's field, and from a field or a global to the stores that could turn the branch. What
 * cannot be followed is taken for part of the input. Private to core/coverage. */
#pragma once

#include "core/coverage/blockers.h"

typedef struct Steering Steering;

/* Borrows both, until the Reach is refreshed. */
Steering *steering_new(const Reach *reach, const ConfigPoint *point);
void steering_free(Steering *steering);

/* For a blocker of the kind BLOCKER_BRANCH. The caller owns its strings. */
Remedy steering_find_remedy(Steering *steering, const Blocker *blocker);
