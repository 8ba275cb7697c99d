/* How hosts were seen to make the library's objects: which calls, in which order, with what. */
#pragma once

#include "core/synth/catalog.h"

typedef struct Habits Habits;

/* A call that host code made itself. */
typedef struct {
    const Function *function;
    const Sample *sample;
} HostCall;

/* It borrows `catalog`. */
Habits *habits_new(const Catalog *catalog);
void habits_free(Habits *habits);

/* Of HostCall: one that made an object of the kind, then those that went on to change it, up to
 * the first call of `user` or the object's end. Empty if no host made one. */
GArray *habits_of(const Habits *habits, const char *kind, const Function *user);

/* The integer or address that a call had for a parameter. */
int64_t habits_passed(const Sample *sample, const Field *param);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Habits, habits_free)
