/* How a shadow execution ended. */
#pragma once

#include <stdbool.h>

typedef enum {
    OUTCOME_FINISHED, /* it reached the point's `until`, or jumped out of the point */
    OUTCOME_EXITED,   /* it called exit */
    OUTCOME_SKIPPED,  /* no arguments that satisfy the constraints follow from the input */
    OUTCOME_SLOW,     /* it was cut short of the timeout, to keep the fuzzer going */
    OUTCOME_CRASHED,  /* a sanitizer's error, a leak that was asked for, or a fatal signal */
    OUTCOME_HUNG,
    OUTCOME_EXHAUSTED, /* it passed the memory limit */
} Outcome;

static inline bool outcome_is_failure(Outcome outcome)
{
    return outcome >= OUTCOME_CRASHED;
}
