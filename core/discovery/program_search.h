/* Finds the command line with which one program covers most of the library. */
#pragma once

#include "core/discovery/found_host.h"
#include "core/discovery/guessed_run.h"
#include "core/discovery/time_budget.h"

/* Sets the host's command, inputs and blocks, or leaves the command NULL. `kinds` are SampleKinds.
 * When the budget is spent it makes do with what it has. If the program accepted no
 * file, the result has the modes that its usage offers, which are worth a search each. */
GStrv program_search(const RunSetting *setting, const GPtrArray *kinds, const TimeBudget *budget,
                     FoundHost *host);
