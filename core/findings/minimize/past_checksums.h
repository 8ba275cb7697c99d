/* Shrinking an input that holds checksums. Nearly every change spoils one, so they are forced while
 * it shrinks, and repaired at the end. Private to core/findings/minimize. */
#pragma once

#include "core/findings/replay/replay_setup.h"

/* Of Bypass: those of the setup, and the checksums that campaigns have recognised in this build or
 * that show with these values. NULL if there are no checksums. */
GArray *past_checksums_list(Store *store, const ReplaySetup *setup, const ArgValues *crashing);

/* New values: a copy, if there was nothing to mend. */
ArgValues *past_checksums_repair(const ReplaySetup *setup, const GArray *bypasses,
                                 const ArgValues *values);
