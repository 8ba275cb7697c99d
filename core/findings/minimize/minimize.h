/* Shrinks a finding's input. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"

typedef struct {
    size_t bytes_before, bytes_after;       /* in all fuzzed buffers */
    unsigned changed_before, changed_after; /* scalars that differ from the host's */
    unsigned executions;
} MinimizeResult;

/* Shortens buffers and moves scalars towards the host's values, while the crash stays the same
 * and the constraints hold. The result is confirmed in a fresh host and becomes the best input;
 * the original stays too. `finding` is from finding_load. */
bool minimize_finding(Store *store, const Finding *finding, Target *target, const Config *config,
                      MinimizeResult *result, Task *task, GError **error);
