/* Finds hosts beside the test suite: the project's harnesses, the programs that its build made,
 * and, if none of those reads a file, the programs that it only has the sources of. */
#pragma once

#include "core/discovery/found_host.h"
#include "core/discovery/suite_search.h"

typedef enum {
    HOST_SEARCH_WHOLE,
    HOST_SEARCH_BRIEF, /* it ends soon after there is something to fuzz */
    HOST_SEARCH_AGAIN, /* the whole one after a brief one, perhaps while a campaign runs */
} HostSearchKind;

/* Of FoundHost: those that are worth keeping and that `config` does not have yet. Sets `is_cut` if
 * something is left for HOST_SEARCH_AGAIN, which itself ends early if it has found harnesses. */
GPtrArray *host_search(const Workspace *workspace, const Config *config, const FoundSuite *suite,
                       HostSearchKind kind, bool *is_cut, Task *task, GError **error);
