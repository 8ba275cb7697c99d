/* Inserts a function's coverage counters. */
#pragma once

#include "plugins/cc/unit_data.h"

/* The entry's counter goes before the first instruction of the body, and becomes that. */
void counters_insert(const Ir *ir, const UnitData *data, const InstrumentedFunction *instrumented);
