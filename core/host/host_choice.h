/* Which of the hosts that reach a point are recorded. The choice depends on the survey alone, so a
 * finding's call is there again when it is replayed. */
#pragma once

#include "core/host/point.h"

/* Indices in the survey, as uint32_t. With `only`, at most the host of that name. */
GArray *host_choice_for(const Point *point, const char *only);
