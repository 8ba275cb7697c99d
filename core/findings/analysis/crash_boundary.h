/* Finds where, along one number, a crash begins. Private to core/findings/analysis. */
#pragma once

#include "core/findings/replay/crash_tester.h"
#include "core/findings/replay/scalar.h"

/* The last good number on one side of the host's. */
typedef struct {
    bool found;
    WideInt good;
} LastGoodValue;

typedef struct {
    LastGoodValue low, high;
    bool isolated; /* the numbers on both sides of the crashing one are good */
} CrashBoundary;

/* Varies the integer `name` of the crashing `values`, or if it is a buffer, the length of the
 * host's own data, outwards from what the host passed. */
CrashBoundary crash_boundary_find(CrashTester *tester, const ArgValues *values, const char *name);

/* Whether the numbers on both sides of the integer `name` of the crashing `values` are good. */
bool crash_is_isolated(CrashTester *tester, const ArgValues *values, const char *name);

/* Whether the crash comes of `length` claiming more than `buffer` holds: it does so, unlike in any
 * of the hosts' `seeds`, and no constraint gives the buffer another length. */
bool crash_needs_overstated_length(CrashTester *tester, const ArgValues *values,
                                   const GPtrArray *seeds, const ArgValue *length,
                                   const ArgValue *buffer);
