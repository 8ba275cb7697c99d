/* What is known of the functions that call a point. Private to core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis_state.h"

/* The library function that the host itself called. It is the point's own if there is no other. */
const Function *caller_find_outermost(const ReplaySetup *setup, const HostCall *call);

/* Whether the point is a private function of the library. */
bool caller_is_library_alone(const AnalysisState *state);

typedef enum {
    HANDED_NOT,
    HANDED_BUFFER, /* the host gave it with a length */
    HANDED_STRING, /* or with a NUL alone */
} HandedDown;

/* Whether the host has been seen to give a public function the very buffer that the point then got
 * as `value`, so that its data comes from outside. */
HandedDown caller_hands_down(const AnalysisState *state, const ArgValue *value);

/* Whether `caller` calls the point in several places, as to measure and then to fill. */
bool caller_calls_twice(const ReplaySetup *setup, const Frame *caller);
