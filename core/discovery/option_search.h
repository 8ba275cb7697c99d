/* Finds the options with which a tool runs more of the library on the same file. */
#pragma once

#include "core/discovery/found_host.h"
#include "core/discovery/guessed_run.h"
#include "core/discovery/time_budget.h"

/* `plain` has a command that succeeds on a file. Returns a few FoundHosts, each with a set of
 * options from its usage. When the budget is spent it makes do with what it has. */
GPtrArray *option_search(const RunSetting *setting, const TimeBudget *budget,
                         const FoundHost *plain);
