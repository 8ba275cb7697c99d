/* The drivers that a campaign has synthesised for the target's build, as points. */
#pragma once

#include "core/host/target.h"

/* Whether a campaign should give the function a driver: it is public, and no host reaches it, or it
 * fills a buffer whose size it is told, or it is a parser and no tag can be proposed for the hosts'
 * calls. */
bool driver_points_want(const Program *program, const Survey *survey, const Function *function);

/* Of Suggestion, the best first. */
GPtrArray *driver_points_suggest(const Target *target);
