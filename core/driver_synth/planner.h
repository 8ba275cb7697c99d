/* Writes the plan of a driver: the calls that make its objects, those of its entry functions, and
 * those that destroy the objects again. */
#pragma once

#include "core/driver_synth/call_patterns.h"

/* What trials of a driver have shown. All zero is the first attempt. */
typedef struct {
    GPtrArray *avoided;   /* Functions not to call; or NULL */
    bool use_lazy_store;  /* a struct that the driver cannot declare takes lazy store */
    bool inverts_success; /* results tell success the other way round */
    bool refuses_null;    /* a parser that tests its struct for NULL does nothing without one */
    bool starts_library;  /* it first calls the library's initialiser */
    bool is_plain;        /* it sets no options, repeats no call and follows no host */
} ReplanHints;

/* The lines of a plan that calls the Functions in `entries`. Several are called in an order that
 * the input chooses, and on one object if they take the same kind; those that do not fit into that
 * are removed from `entries`. */
GStrv planner_write(const Catalog *catalog, const HostCallPatterns *patterns, GPtrArray *entries,
                    const ReplanHints *replan_hints);
