/* What a campaign has done and is doing, as any process sees it through the store. Cheap enough
 * to read several times a second. */
#pragma once

#include "core/project/config.h"
#include "core/project/project.h"
#include "core/store/store.h"

typedef struct {
    char *name;
    /* "stopped" with no campaign; else "starting", "screening", "fuzzing", "waiting", "paused";
     * or, with a message, "failed". */
    char *state;
    char *message;       /* why it failed, or a warning; may be NULL */
    char *engine;        /* "rewind", "fork" or "spawn"; NULL before it has run */
    char *engine_reason; /* why not rewind; may be NULL */
    bool focused;
    uint64_t execs;
    double seconds; /* spent fuzzing this point */
    double rate;    /* executions a second, lately */
    double share;   /* of the scheduler's weight, 0 to 1 */
    uint32_t contexts;
    uint32_t seeds;
    uint32_t blocks_host;
    uint32_t blocks_covered;
    uint32_t blocks_reachable;
} PointStatus;

typedef struct {
    bool running;
    bool paused;       /* as a whole */
    double elapsed;    /* seconds since the running campaign began */
    double rate;       /* of all points */
    char *message;     /* what keeps it from following vivo.conf; may be NULL */
    GPtrArray *points; /* of PointStatus, in the order of vivo.conf */
} Status;

Status *status_read(const Project *project, const Config *config, Store *store, GError **error);

/* For a campaign that has ended but still holds its claim. */
Status *status_read_final(const Config *config, Store *store, GError **error);

void status_free(Status *status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Status, status_free)
