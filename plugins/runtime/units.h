/* The instrumented units of this process. */
#pragma once

#include <stdbool.h>

#include "plugins/wire/unit.h"

/* The newest first; follow `next`. */
VivoUnit *units_first(void);

void units_add(VivoUnit *unit);
void units_remove(VivoUnit *unit);

/* Why a function is armed. Its byte in the unit holds any number of these. */
typedef enum {
    ARMED_POINT = 1 << 0,
    ARMED_HOST = 1 << 1,
    ARMED_LIBRARY = 1 << 2,
    ARMED_LAST_FRAME = 1 << 3, /* CallUse.frame */
    ARMED_LAST_CALL = 1 << 4,  /* CallUse.function */
} Armed;

/* Arms a new unit's functions as the request needs them. */
void unit_arm(VivoUnit *unit);

/* Takes these reasons from all functions. */
void units_disarm(unsigned reasons);

void units_set_flags(bool comparing, bool watching);
void units_clear_counters(void);

/* Logs the counters that are not 0, and clears them. With `news_only`, a counter that this process
 * has logged before may be left out. */
void unit_log_hits(VivoUnit *unit, bool news_only);
void units_log_hits(bool news_only);
