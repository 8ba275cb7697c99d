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

/* Whether some integer of `values` follows when the buffer's size changes. */
bool buffer_has_length(const ReplaySetup *setup, const ArgValues *values, const ArgValue *buffer);

/* Whether the constraints tie `length` to the size of a buffer of `values`; `buffer` gets that. */
bool length_find_buffer(const ReplaySetup *setup, const ArgValues *values, const ArgValue *length,
                        ArgValue *buffer);

/* Whether the point takes the integer on trust: with any constraint set aside, numbers far above
 * it, or far below, crash too. A faulty check lets only those near its bound through. */
bool number_is_trusted(const ReplaySetup *setup, const ArgValues *values, const ArgValue *number,
                       bool upwards);

/* Whether the crash comes of `length` claiming more than `buffer` holds: it does so, unlike in any
 * of the hosts' `seeds`, and no constraint gives the buffer another length. */
bool crash_needs_overstated_length(CrashTester *tester, const ArgValues *values,
                                   const GPtrArray *seeds, const ArgValue *length,
                                   const ArgValue *buffer);
