/* Making an input pass the comparisons that were forced for it.
 *
 * The input is run with them forced, so that all are reached, and with their operands logged. Where
 * the two differ, the computed one is written to where the stored one came from, and another run
 * shows whether that was the place. Mending an inner checksum spoils one around it, so this goes on
 * in rounds until none is left. */
#pragma once

#include "core/engine/runner.h"
#include "core/host/bypasses.h"

typedef enum {
    REPAIR_QUICK,    /* only where the stored value is plain to see */
    REPAIR_THOROUGH, /* else it changes parts of the input to find the place: dozens of runs */
} RepairEffort;

/* How many comparisons of each check to log, for a run that is to show what needs repair. */
#define REPAIR_LOG_LIMIT 1024

/* New values that pass more of the comparisons in `bypasses`, and all if that can be done; or NULL
 * if nothing was mended. */
ArgValues *checksum_repair(Runner *runner, const GArray *bypasses, const ArgValues *values,
                           RepairEffort effort);

/* Whether a forced comparison in the log had unequal operands. */
bool checksum_repair_is_needed(const GArray *bypasses, const GArray *comparisons);
