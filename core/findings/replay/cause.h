/* Finds the frame of a crash that computed the bad pointer or size. Private to core/findings. */
#pragma once

#include "core/host/point.h"
#include "core/report/report.h"

/* Makes a symbolised report of `point` anew, with its `cause`: the innermost frame that is no
 * helper (see helper.h). The search stops at the point, at the function that made the object, and
 * where the library ends. `values` are those that crashed. */
void cause_note(Report **report, const Point *point, const ArgValues *values);

/* Whether `seen`, a crash in `target`, is another bug of the function that caused `known` in some
 * revision. An input may well run into that one once its own is mended. */
bool cause_has_moved(const Report *known, const Report *seen, const Target *target);
