/* Running changed copies of an input, to see what its checks then compare. Private to core/engine.
 */
#pragma once

#include "core/engine/runner.h"

typedef struct {
    Runner *runner;
    GArray *orders; /* of CheckOrder; borrowed */
    unsigned runs_left;
    int64_t nanoseconds_left; /* of processor time */
} ComparisonProbe;

/* One of the times that a check was made in an execution. */
typedef struct {
    uint32_t check;
    unsigned ordinal;
} Occurrence;

/* The fuzzer's input for these values, and the reverse, which may give NULL. */
GByteArray *comparison_probe_encode(const Runner *runner, const ArgValues *values);
ArgValues *comparison_probe_decode(const Runner *runner, const GByteArray *input);

bool comparison_probe_is_spent(const ComparisonProbe *probe);

/* Of CheckComparison. It is empty if the probe is spent, or the input cannot be run. */
GArray *comparison_probe_run(ComparisonProbe *probe, const GByteArray *input);

/* NULL if the execution did not get there. */
const CheckComparison *comparison_log_find(const GArray *log, Occurrence occurrence);

/* Of Occurrence, one for each entry of the log. */
GArray *comparison_log_occurrences(const GArray *log);

/* Finds the last byte of the input on which the operand on `side` depends, and the other does
 * not. `seen` is what the input compares there as it is. */
bool comparison_probe_locate(ComparisonProbe *probe, const GByteArray *input, Occurrence occurrence,
                             const CheckComparison *seen, unsigned side, size_t *last);
