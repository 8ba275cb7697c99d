/* Flags, modes and indices that can be fuzzed beside a function's data. */
#pragma once

#include "core/tagging/inputs.h"

/* A constraint that keeps the parameter within what hosts passed and what the function tests it
 * for, as a new string. NULL if it is no setting, or has only one such value. */
char *setting_constraint(const InputEvidence *evidence, const ArgPath *path);

/* Whether the function takes a 0 there for another value, such as a string's length. */
bool setting_zero_is_default(const InputEvidence *evidence, const ArgPath *path);
