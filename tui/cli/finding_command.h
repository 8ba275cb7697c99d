/* What the commands on findings share. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"
#include "tui/cli/cli.h"

#include <jansson.h>

typedef struct {
    Config *config;
    Store *store;
    Finding *finding; /* that the first argument names, if the command has one */
    Target *target;   /* NULL until finding_command_build */
} FindingCommand;

/* Opens the store, and brings the findings' states in line with vivo.conf and the last build. */
FindingCommand *finding_command_open(const Invocation *call, GError **error);
void finding_command_free(FindingCommand *work);

/* Builds the working tree if that is out of date. A new build may change the finding. */
bool finding_command_build(FindingCommand *work, const Invocation *call, GError **error);

/* Reads the finding again. */
bool finding_command_reload(FindingCommand *work, GError **error);

/* A finding from finding_load, as `vivo findings --json` lists it. */
json_t *finding_to_json(const Finding *finding);

/* An array of a stack's library and host frames. */
json_t *frames_to_json(const GPtrArray *stack);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FindingCommand, finding_command_free)
