/* Running one host to see its calls of a point. */
#pragma once

#include "core/host/recording.h"

/* What the hosts have given so far. */
typedef struct {
    GPtrArray *calls;  /* of RankedCall */
    GPtrArray *seeds;  /* of GBytes */
    GHashTable *known; /* the same seeds */
    GArray *blocks;
    uint64_t n_calls;
    uint64_t n_unreadable;
    char *last_end; /* how the last host that made no call ended */
} RecordedCalls;

typedef struct {
    HostCall *call;
    uint32_t rank; /* low for a call that is unlike those before it in its host */
} RankedCall;

void recorded_calls_init(RecordedCalls *recorded);
void recorded_calls_clear(RecordedCalls *recorded);

/* `host_index` is the one in the survey. */
bool recorded_calls_add_host(RecordedCalls *recorded, const Point *point, uint32_t host_index,
                             Task *task, GError **error);

void recorded_calls_add_seed(RecordedCalls *recorded, GBytes *values);

/* Takes the calls out of `more`, which can then only be cleared. */
void recorded_calls_merge(RecordedCalls *all, RecordedCalls *more);

/* After the last host. */
void recorded_calls_finish(RecordedCalls *recorded);

HostCall *host_call_copy(const HostCall *call);
void host_call_free(HostCall *call);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordedCalls, recorded_calls_clear)
