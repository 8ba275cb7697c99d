/* What the commands that report on coverage start from. */
#pragma once

#include "core/coverage/reach.h"
#include "tui/cli/cli.h"

typedef struct {
    Config *config;
    Target *target;
    Store *store;
    Reach *reach;
    const char *point; /* the one that was asked for, as vivo.conf names it; or NULL for all */
} CoverageCommand;

/* Builds and records first where that is out of date, and warns of seeds that the figures must
 * leave out. `point` may be NULL. */
CoverageCommand *coverage_command_open(const Invocation *call, const char *point, GError **error);
void coverage_command_free(CoverageCommand *command);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoverageCommand, coverage_command_free)
