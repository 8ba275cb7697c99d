/* Findings as SARIF 2.1.0, for code-scanning services. */
#pragma once

#include "core/findings/record/finding.h"

#include <jansson.h>

/* A log with one run, and a result for each open or flaky finding. Paths are relative to the top of
 * the git repository that holds the project's `root`, or else to `root`. */
json_t *sarif_log(Store *store, const char *root, GError **error);
