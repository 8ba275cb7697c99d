/* Tells the findings that a change has brought from those that its base revision has too. */
#pragma once

#include "core/history/history.h"

typedef struct {
    char *id;
    char *title;
    Verdict verdict; /* at the base; all but VERDICT_SAME_CRASH count as new */
    char *reason;
} BaseCheck;

/* Of BaseCheck: one for each of the findings `ids`, replayed at `commit`. The base has a finding if
 * it has each of its crashes, with any of the inputs that are kept for that. Once `task` is
 * cancelled, the rest are untestable. */
GPtrArray *base_checks_run(History *history, Store *store, const char *const *ids,
                           const char *commit, Task *task, GError **error);

bool base_check_is_new(const BaseCheck *check);
unsigned base_checks_count_new(const GPtrArray *checks);
