/* Tells two bugs of one function apart. Private to core/findings.
 *
 * A function is cut into stretches: each branch, case and loop is one, and a check of a bound
 * begins another. Faults in one stretch lack the same check, and faults in two lack one each. */
#pragma once

#include "core/findings/replay/function_text.h"
#include "core/report/report.h"

/* Of a frame of that function. */
CauseSite stretch_find_site(const FunctionText *text, const Frame *frame);

/* Whether the line of `known`, which is from any revision, is still to be found in the function,
 * and lies in another stretch than `seen`, which is from this one. */
bool stretch_lies_elsewhere(const FunctionText *text, const CauseSite *known,
                            const CauseSite *seen);
