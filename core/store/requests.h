/* What other processes ask of the running campaign. A request lasts until the next one starts. */
#pragma once

#include "core/store/store.h"

typedef struct {
    bool stop;
    bool paused;         /* as a whole */
    GStrv paused_points; /* never NULL */
    bool only_here;      /* the pauses do not hold for its other machines */
    char *focus;         /* the point that gets all the time, or NULL */
} ControlRequests;

ControlRequests *requests_read(Store *store, GError **error);
void requests_free(ControlRequests *requests);

/* Whether the point is paused by name. */
bool requests_name_paused(const ControlRequests *requests, const char *point);

bool requests_stop(Store *store, GError **error);

/* `point` NULL means the whole campaign; resuming that resumes every point. */
bool requests_pause(Store *store, const char *point, GError **error);
bool requests_resume(Store *store, const char *point, GError **error);

/* Likewise, but other machines go on, until the next requests_pause(). */
bool requests_pause_here(Store *store, const char *point, GError **error);

/* `point` NULL ends the focus. */
bool requests_focus(Store *store, const char *point, GError **error);

/* Makes the pauses and the focus those of `wanted`. It writes nothing if they are already. */
bool requests_follow(Store *store, const ControlRequests *wanted, GError **error);

bool requests_clear(Store *store, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlRequests, requests_free)
