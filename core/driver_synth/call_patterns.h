/* How hosts were seen to make the library's objects: which calls, in which order, with what. */
#pragma once

#include "core/driver_synth/catalog.h"

typedef struct HostCallPatterns HostCallPatterns;

/* A call that host code made itself. */
typedef struct {
    const Function *function;
    const Sample *sample;
} ObservedCall;

/* It borrows `catalog`. */
HostCallPatterns *call_patterns_new(const Catalog *catalog);
void call_patterns_free(HostCallPatterns *patterns);

/* Of ObservedCall: one that made an object of the kind, then those that went on to change it, up to
 * the first call of `user` or the object's end. Empty if no host made one. */
GArray *call_patterns_of(const HostCallPatterns *patterns, const char *kind, const Function *user);

/* The integer or address that a call had for a parameter. */
int64_t call_patterns_argument(const Sample *sample, const Field *param);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostCallPatterns, call_patterns_free)
