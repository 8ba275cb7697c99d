/* The drivers that a campaign has synthesised for the target's build, as points. */
#pragma once

#include "core/host/target.h"

/* Of Suggestion, the best first. */
GPtrArray *driver_points_suggest(const Target *target);
