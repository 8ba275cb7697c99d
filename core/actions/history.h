/* Actions on findings at other revisions. An `id` may be any unique prefix. */
#pragma once

#include "core/actions/context.h"
#include "core/history/bisect.h"

/* Of CommitReplay: for each of the full hashes in `commits`, one for each of `ids`. Both lists end
 * in NULL. With `fresh`, cached verdicts are not used. */
GPtrArray *action_replay_at(const ActionContext *context, const char *const *ids,
                            const char *const *commits, bool fresh, GError **error);

/* See bisect_run(). The finding keeps the result. */
Bisection *action_bisect(const ActionContext *context, const char *id, const BisectPlan *plan,
                         GError **error);
