/* Taking in the corpora and findings of another copy of the project. */
#pragma once

#include "core/base/task.h"
#include "core/store/store.h"

typedef struct {
    unsigned seeds;
    unsigned findings;
} MergeGain;

/* `folder` is a project, its .vivo folder, or a snapshot, of this vivo or an older one, and is left
 * as it is. What is new is added to `gain`. The work is cut into short transactions, so a campaign
 * goes on meanwhile. Merging again changes nothing, or completes a merge that was cut short. */
bool merge_from(Store *store, const char *folder, MergeGain *gain, Task *task, GError **error);

/* Writes a snapshot for others to merge. It replaces an earlier one, but no project's store. */
bool merge_write_snapshot(Store *store, const char *folder, GError **error);
