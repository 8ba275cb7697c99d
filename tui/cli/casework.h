/* What the commands on findings share. */
#pragma once

#include "core/findings/finding.h"
#include "core/host/target.h"
#include "tui/cli/cli.h"

#include <jansson.h>

typedef struct {
    Config *config;
    Store *store;
    Finding *finding; /* that the first argument names, if the command has one */
    Target *target;   /* NULL until casework_build */
} Casework;

/* Opens the store, and brings the findings' states in line with vivo.conf and the last build. */
Casework *casework_open(const Invocation *call, GError **error);
void casework_free(Casework *work);

/* Builds the working tree if that is out of date. A new build may change the finding. */
bool casework_build(Casework *work, const Invocation *call, GError **error);

/* Reads the finding again. */
bool casework_reload(Casework *work, GError **error);

/* A finding from finding_load, as `vivo findings --json` lists it. */
json_t *casework_json(const Finding *finding);

/* An array of a stack's library and host frames. */
json_t *casework_frames_json(const GPtrArray *stack);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Casework, casework_free)
