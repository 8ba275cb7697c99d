/* Finds where, along one number, a crash begins. For this folder alone. */
#pragma once

#include "core/findings/probe.h"
#include "core/findings/scalar.h"

/* The last good number on one side of the host's. */
typedef struct {
    bool found;
    Wide good;
} Brink;

typedef struct {
    Brink low, high;
    bool isolated; /* the numbers on both sides of the crashing one are good */
} Edges;

/* Varies the integer `name` of the crashing `values`, or if it is a buffer, the length of the
 * host's own data, outwards from what the host passed. */
Edges edges_find(Probe *probe, const ArgValues *values, const char *name);

/* Whether the crash comes of `length` claiming more than `buffer` holds: it does so, unlike in any
 * of the hosts' `seeds`, and no constraint gives the buffer another length. */
bool edge_is_overstated(Probe *probe, const ArgValues *values, const GPtrArray *seeds,
                        const ArgValue *length, const ArgValue *buffer);
