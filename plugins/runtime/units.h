/* The instrumented units of this process. */
#pragma once

#include <stdbool.h>

#include "plugins/wire/unit.h"

/* The newest first; follow `next`. */
VivoUnit *units_first(void);

void units_add(VivoUnit *unit);
void units_remove(VivoUnit *unit);

/* Arms or disarms one function, or with `id` 0 all of them, in the unit or in all units. */
void unit_arm(VivoUnit *unit, uint64_t id, bool armed);
void units_arm(uint64_t id, bool armed);

void units_set_flags(bool comparing, bool watching);
void units_clear_counters(void);

/* Logs the counters that are not 0, and clears them. With `news_only`, a counter that this process
 * has logged before may be left out. */
void unit_log_hits(VivoUnit *unit, bool news_only);
void units_log_hits(bool news_only);
