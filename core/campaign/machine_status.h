/* How the other machines of a campaign are doing, for any process to show. The campaign keeps a
 * file for each; see core/fleet/relay.h for where the figures come from. */
#pragma once

#include <jansson.h>

#include "core/project/project.h"

typedef struct {
    char *name;
    char *state;    /* "starting", "fuzzing", "paused", "stopped" or "lost" */
    char *activity; /* see activity.h; may be NULL */
    uint64_t execs; /* for this campaign */
    json_t *rates;  /* an object: executions a second, by point */
} MachineStatus;

/* With no figures. */
MachineStatus *machine_status_new(const char *name, const char *state, const char *activity);
void machine_status_free(MachineStatus *status);

/* Of one point, or with NULL of all. */
double machine_status_rate(const MachineStatus *status, const char *point);

/* One line of JSON without its newline, and back. NULL for any other text. */
char *machine_status_format(const MachineStatus *status);
MachineStatus *machine_status_parse(const char *name, const char *line);

/* These two are for the holder of control_claim(). */
void machine_statuses_clear(const Project *project);
void machine_status_write(const Project *project, const MachineStatus *status);

/* Of MachineStatus, by name: those of the last campaign to start. */
GPtrArray *machine_statuses_read(const Project *project);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MachineStatus, machine_status_free)
