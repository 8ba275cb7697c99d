/* Crashes that follow an allocation which vivo has made fail.
 *
 * An input names that allocation by its number, which shifts with every change to the library or to
 * the input. So a crash is gone only when no number gives it. Private to core/findings. */
#pragma once

#include "core/findings/replay/replay_setup.h"

/* Whether the crash says nothing against the library: the allocation was the host's, or the program
 * has chosen to abort. */
bool failing_allocation_excuses(const Report *report);

/* The run of `values` in which another allocation fails, and gives the crash `known`; or NULL. */
ReplayRun *failing_allocation_search(const ReplaySetup *setup, const ArgValues *values,
                                     const Report *known);
