/* Whether a driver that works is worth a share of the campaign's time. */
#pragma once

#include "core/driver_synth/candidate.h"

/* Drops those of the settled candidates that add nothing to the hosts and to the ones before them.
 * If the user has named their functions, only those go that have nothing to explore. */
void gain_drop_useless(const Catalog *catalog, const GPtrArray *candidates, bool are_named);
