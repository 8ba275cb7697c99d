/* The store's cache of replays at commits. Past its size limit the least recently used go. */
#pragma once

#include "core/history/history.h"

/* All that a verdict depends on. */
typedef struct {
    uint64_t input;      /* see verdicts_hash_input */
    const char *sources; /* see checkout_identify */
    uint64_t recipe;     /* see Recipe and host_inputs_hash */
} VerdictKey;

uint64_t verdicts_hash_input(const Finding *finding, const Config *config);

/* The latest verdict with this key, at whichever commit; or NULL. A failed build holds for any
 * input. */
CommitReplay *verdicts_find(Store *store, const VerdictKey *key);

bool verdicts_save(Store *store, const VerdictKey *key, const CommitReplay *replay, GError **error);

/* Is given each cached verdict on an input, to keep or free. */
typedef void (*VerdictVisitor)(CommitReplay *replay, uint64_t recipe, void *data);
bool verdicts_each(Store *store, uint64_t input, VerdictVisitor visit, void *data, GError **error);
