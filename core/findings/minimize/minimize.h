/* Shrinks a finding's input. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"

/* "Before" is the input as it was found, if that is still kept. */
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

/* The same beside a running campaign, in about `seconds`, and by vivo.conf as it is at each step.
 * It leaves a finding that is not open, or has been minimised. */
bool minimize_finding_unless_done(Store *store, const char *id, Target *target, double seconds,
                                  Task *task, GError **error);
