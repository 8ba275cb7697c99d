/* Finds hosts beside the test suite: the project's harnesses, the programs that its build made,
 * and, if none of those reads a file, the programs that it only has the sources of. */
#pragma once

#include "core/discovery/found_host.h"
#include "core/discovery/suite_search.h"

/* Of FoundHost: those that are worth keeping and that `config` does not have yet. */
GPtrArray *host_search(const Workspace *workspace, const Config *config, const FoundSuite *suite,
                       Task *task, GError **error);
