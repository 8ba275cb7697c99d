/* What has been covered of the library, and why the rest has not. */
#pragma once

#include "core/coverage/coverage.h"

typedef struct {
    CoverageCount blocks; /* the library's */

    /* The branch in the library that hides most of what is within reach; NULL if there is none. */
    char *blocker; /* "file:line" */
    uint32_t behind_blocker;

    /* The public function with most code that no point can reach; NULL if there is none. */
    char *unreached;
    uint32_t behind_unreached;
} CoverageSummary;

/* Of all points together. */
CoverageSummary coverage_summarize(Reach *reach);
void coverage_summary_clear(CoverageSummary *summary);
