/* The figures that a campaign writes about itself and its points, for other processes to show. */
#pragma once

#include "core/store/store.h"

/* Notes that a campaign starts now, and forgets the last one's requests, states and messages. */
bool campaign_state_start(Store *store, GError **error);

/* `message`, which may be NULL, says what keeps the campaign from following vivo.conf. */
bool campaign_state_set_message(Store *store, const char *message, GError **error);

/* Of the last campaign to start. With none, they are left as they are. */
bool campaign_state_read(Store *store, double *elapsed_seconds, char **message, GError **error);

/* Of all campaigns together. */
bool campaign_state_totals(Store *store, double *seconds, uint64_t *execs, GError **error);

typedef struct {
    char *name;
    /* "starting", "screening", "fuzzing", "waiting", "paused"; or, with a message, "failed".
     * status_read also gives "stopping", and "stopped" when there is no campaign. */
    char *state;
    char *message;       /* why it failed, or a warning; may be NULL */
    char *engine;        /* "rewind", "fork" or "spawn"; NULL before it has run */
    char *engine_reason; /* why not rewind; may be NULL */
    bool focused;        /* these three are set by status_read alone */
    bool automatic;      /* it is one of vivo's own */
    char *fuzz;          /* of a candidate; NULL for a point of vivo.conf */
    uint64_t execs;
    uint64_t slow_execs; /* that were cut short */
    double seconds;      /* spent fuzzing this point */
    double rate;         /* executions a second, lately */
    double share;        /* of the scheduler's weight, 0 to 1 */
    uint32_t contexts;
    uint32_t seeds;
    uint32_t blocks_host;
    uint32_t blocks_covered;
    uint32_t blocks_reachable;
} PointStatus;

/* A point that has never run is "waiting", with no figures but its seeds. */
PointStatus *point_status_read(Store *store, const char *point, GError **error);
void point_status_free(PointStatus *status);

/* The parts of a PointStatus that a campaign writes. */
typedef struct {
    const char *state;
    const char *message;
    const char *engine; /* NULL keeps the stored engine and its reason */
    const char *engine_reason;
    uint64_t execs;
    uint64_t slow_execs;
    double seconds;
    double rate;
    bool is_unscheduled; /* so that the share which it last had is dropped */
} PointActivity;

typedef struct {
    double share;
    uint32_t contexts;
    uint32_t blocks_covered;
    uint32_t blocks_reachable;
} PointReach;

/* Makes the point's row unless it has one. The two functions after it need that. */
bool point_status_add(Store *store, const char *point, GError **error);
bool point_status_write_activity(Store *store, const char *point, const PointActivity *activity,
                                 GError **error);
bool point_status_write_reach(Store *store, const char *point, const PointReach *reach,
                              GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PointStatus, point_status_free)
