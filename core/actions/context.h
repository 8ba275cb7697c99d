/* The actions: one function for each thing that a user can ask for, with all the preparation that
 * it needs. A command and a key of the workbench call the same one, and only show its result.
 *
 * Actions block, and some build the project. Those that need no preparation, such as tag_point()
 * and requests_pause(), are called where they are. */
#pragma once

#include "core/host/target.h"
#include "core/store/store.h"

typedef struct {
    const Project *project;
    Config *config;
    Store *store;
    Task *task;
} ActionContext;

/* Reads vivo.conf and opens the store. A caller that has both can fill a context itself. */
ActionContext *action_context_open(const Project *project, Task *task, GError **error);
void action_context_free(ActionContext *context);

/* Brings the findings' states in line with vivo.conf, vivo.verdicts and the last build. It never
 * builds. While a campaign runs nothing is replayed: that keeps the states true to the campaign's
 * own build, which may not be the last. */
bool action_refresh(const ActionContext *context, GError **error);

/* The same for one who has that build open already. `target` may be NULL. */
bool action_refresh_in(const ActionContext *context, Target *target, GError **error);

/* Builds the working tree if that is out of date, and refreshes the findings in that build. */
Target *action_build(const ActionContext *context, GError **error);

/* The same, with so much of the test suite. */
Target *action_build_to_extent(const ActionContext *context, SuiteExtent extent, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ActionContext, action_context_free)
