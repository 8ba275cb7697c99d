/* What a campaign has done and is doing, as any process sees it through the store. Cheap enough
 * to read several times a second. */
#pragma once

#include "core/campaign/machine_status.h"
#include "core/project/config.h"
#include "core/project/project.h"
#include "core/store/campaign_state.h"

typedef struct {
    bool running;
    bool paused;    /* as a whole */
    bool only_here; /* what is paused goes on on the other machines */
    bool stopping;
    char *activity;    /* see activity.h; may be NULL */
    double elapsed;    /* seconds since the running campaign began */
    double rate;       /* of all points; it and theirs count all machines */
    char *message;     /* what keeps it from following vivo.conf; may be NULL */
    GPtrArray *points; /* of PointStatus, in the order of vivo.conf */

    /* Of PointStatus: those that vivo has proposed, and the file lacks. Their states are "trying",
     * "retired", with the reason as the message, and "untried", in that order. */
    GPtrArray *candidates;

    GPtrArray *machines; /* of MachineStatus: the others of the running campaign */
} Status;

Status *status_read(const Project *project, const Config *config, Store *store, GError **error);

/* For a campaign that has ended but still holds its claim. */
Status *status_read_final(const Project *project, const Config *config, Store *store,
                          GError **error);

unsigned status_count_candidates(const Status *status, const char *state);

/* The executions of the other machines together. */
uint64_t status_count_execs_elsewhere(const Status *status);

void status_free(Status *status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Status, status_free)
