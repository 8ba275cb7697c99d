/* Failures that a campaign has seen, and has yet to run in a fresh host. Those that it has no time
 * for wait here for the next campaign. */
#pragma once

#include "core/store/store.h"
#include "plugins/wire/outcome.h"

typedef struct {
    uint64_t signature;
    Outcome outcome;
    char *call; /* the key and the host of a HostCall */
    char *host;
    GBytes *values; /* ArgValues */
} UnexaminedFailure;

/* One that the point has with this signature stays, and keeps its place in the order. */
bool unexamined_add(Store *store, const char *point, const UnexaminedFailure *failure,
                    GError **error);
bool unexamined_remove(Store *store, const char *point, uint64_t signature, GError **error);

/* Of UnexaminedFailure, oldest first. */
GPtrArray *unexamined_list(Store *store, const char *point, GError **error);
