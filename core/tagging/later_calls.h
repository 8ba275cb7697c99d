/* What the survey's samples show of the calls that follow a function's on the same objects. */
#pragma once

#include "core/host/survey.h"

/* Whether a host called it twice in a row on one object, as it would to feed a push parser. */
bool later_calls_feed_one_object(const Signature *signature, const GPtrArray *samples);

/* Of Function: those of the library that hosts go on to pass the function's results to, and that it
 * does not reach itself. The one with most such code is first. The caller frees the array. */
GPtrArray *later_calls_find(const Program *program, const Survey *survey, const Function *function);

/* A sentence on the code that hosts run on the function's results, and that a point which ends at
 * the return leaves out; NULL if there is none to speak of. */
char *later_calls_warning(const Program *program, const Survey *survey, const Function *function);
