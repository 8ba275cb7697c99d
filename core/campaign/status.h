/* What a campaign has done and is doing, as any process sees it through the store. Cheap enough
 * to read several times a second. */
#pragma once

#include "core/project/config.h"
#include "core/project/project.h"
#include "core/store/campaign_state.h"

typedef struct {
    bool running;
    bool paused; /* as a whole */
    bool stopping;
    char *activity;    /* see activity.h; may be NULL */
    double elapsed;    /* seconds since the running campaign began */
    double rate;       /* of all points */
    char *message;     /* what keeps it from following vivo.conf; may be NULL */
    GPtrArray *points; /* of PointStatus, in the order of vivo.conf */

    /* Of PointStatus: those that vivo has proposed, and the file lacks. Their states are "trying",
     * "retired", with the reason as the message, and "untried", in that order. */
    GPtrArray *candidates;
} Status;

Status *status_read(const Project *project, const Config *config, Store *store, GError **error);

/* For a campaign that has ended but still holds its claim. */
Status *status_read_final(const Config *config, Store *store, GError **error);

unsigned status_count_candidates(const Status *status, const char *state);

void status_free(Status *status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Status, status_free)
