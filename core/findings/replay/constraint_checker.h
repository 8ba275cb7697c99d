/* Holds values and findings against a point's rules. Private to core/findings. */
#pragma once

#include "core/findings/replay/rules.h"
#include "core/host/recording.h"

/* Rules, compiled, with the calls that supply the values to which their constraints refer. */
typedef struct {
    const Rules *rules;
    const Signature *signature;
    const ArgSpec *spec;
    const Recording *recording; /* or NULL: a constraint on a value not at hand then holds */
} ConstraintChecker;

/* The constraint that `values` break at the call with the key `call`, as a new string, or NULL.
 * `host`, the values recorded with them, serves if the recording lacks the call. Both may be NULL.
 */
char *constraint_check_values(const ConstraintChecker *checker, const char *call,
                              const ArgValues *host, const ArgValues *values);

/* What excludes an input: a constraint, the fuzz list, `until` or `faults`. A new string, or NULL.
 */
char *constraint_check_input(const ConstraintChecker *checker, const FindingInput *input);

/* Whether some input of a finding still crashes and is not excluded, were these `point`'s rules.
 * A proven finding always stays. */
bool constraint_check_finding_stays(const ConstraintChecker *checker, const char *point,
                                    const Finding *finding);
