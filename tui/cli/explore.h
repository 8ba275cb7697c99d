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
} Exploration;

/* Builds and records first where that is out of date, and warns of seeds that the figures must
 * leave out. `point` may be NULL. */
Exploration *exploration_open(const Invocation *call, const char *point, GError **error);
void exploration_free(Exploration *exploration);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exploration, exploration_free)
