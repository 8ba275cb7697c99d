/* Taking in the corpora and findings of another copy of the project. */
#pragma once

#include "core/store/store.h"

typedef struct {
    unsigned seeds;
    unsigned findings;
} MergeGain;

/* `folder` is a project, its .vivo folder, or a snapshot. Merging it again changes nothing. What
 * is new is added to `gain`. */
bool merge_from(Store *store, const char *folder, MergeGain *gain, GError **error);
