/* Findings as SARIF 2.1.0, for code-scanning services. */
#pragma once

#include "core/findings/record/finding.h"

#include <jansson.h>

/* A log with one run. Excluded findings and false positives are suppressed results, and fixed ones
 * are left out. Relative paths are based on `root`. */
json_t *sarif_log(Store *store, const char *root, GError **error);
