/* Puts the operands of a comparison into words. Private to core/coverage. */
#pragma once

#include "core/coverage/values_seen.h"
#include "core/program/conditions.h"

/* Fills in the texts of `seen`. `side` is the outcome that is missing, and `observations` is a set
 * of GBytes that each hold an Observation. False if there is nothing to say. */
bool values_format(ValuesSeen *seen, const Program *program, const ModelCondition *condition,
                   EdgeKind side, GHashTable *observations);
