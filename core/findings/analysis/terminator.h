/* Is a buffer that comes with a length meant to end in a NUL all the same? Private to
 * core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis_state.h"

/* Whether the crash is a read of the byte behind `buffer`, which ends in no NUL, whereas every host
 * passes a terminated string. */
bool terminator_is_missing(const AnalysisState *state, const ArgValue *buffer);

/* Whether the function is given the buffer's length in some way. */
bool terminator_has_length_too(const AnalysisState *state, const ArgValue *buffer);

/* Whether hosts come to the point only through library functions that take no length. */
bool terminator_is_relied_on_by_callers(const AnalysisState *state);
