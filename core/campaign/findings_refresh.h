/* Keeps the states of findings true for those who show or work on them, campaign or none. */
#pragma once

#include "core/host/target.h"
#include "core/store/store.h"

/* Reclassifies the findings under `config`, and replays those that have not run in `target`, or
 * with NULL in the last build. It never builds. While a campaign runs nothing is replayed: that
 * keeps the states true to its own build, which may not be the last. */
bool findings_refresh(Store *store, const Project *project, const Config *config, Target *target,
                      Task *task, GError **error);
