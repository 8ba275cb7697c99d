/* Is a buffer that comes with a length meant to end in a NUL all the same? Private to
 * core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis_state.h"

/* Whether the crash is a read of the byte behind `buffer`, which ends in no NUL, whereas every host
 * passes a terminated string. */
bool terminator_is_missing(const AnalysisState *state, const ArgValue *buffer);

/* Whether the point itself has handed the buffer to strlen() or the like, which take no length. */
bool terminator_is_sought_by_point(const AnalysisState *state);

/* Whether the function is given the buffer's length in some way. */
bool terminator_has_length_too(const AnalysisState *state, const ArgValue *buffer);

/* Whether hosts come to the point only through library functions that take no length. */
bool terminator_is_relied_on_by_callers(const AnalysisState *state);

/* Whether the crashing call pays no heed to the length of the buffer: it reads on through any text
 * that lies behind, and stops at a NUL. It runs the point a few times. */
bool terminator_alone_ends(const AnalysisState *state, const ArgValue *buffer);
