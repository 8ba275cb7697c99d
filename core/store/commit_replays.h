/* A cache of replays at commits. Past its size limit, those that were saved longest ago go. */
#pragma once

#include "core/store/store.h"

/* core/history says what the numbers and hashes mean. The strings are borrowed. */
typedef struct {
    uint64_t input;
    const char *sources;
    uint64_t recipe;
    const char *commit;
    int verdict;
    int obstacle;
    unsigned runs;
    const char *reason;
    const char *report; /* may be NULL */
    const char *log;
    const char *functions;
} StoredReplay;

typedef void (*StoredReplayVisitor)(const StoredReplay *replay, void *data);

/* Replaces any with the same input, commit and recipe. */
bool commit_replays_save(Store *store, const StoredReplay *replay, GError **error);

/* Visits those of an input. */
bool commit_replays_of_input(Store *store, uint64_t input, StoredReplayVisitor visit, void *data,
                             GError **error);

/* Visits those of any input in one build, the latest first. */
bool commit_replays_of_build(Store *store, const char *sources, uint64_t recipe,
                             StoredReplayVisitor visit, void *data, GError **error);
