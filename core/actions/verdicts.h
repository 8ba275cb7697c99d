/* Actions on the user's verdicts. See core/findings/record/verdict_file.h. */
#pragma once

#include "core/actions/context.h"
#include "core/findings/record/finding.h"

/* Returns the finding as it is afterwards. `id` may be any unique prefix. See finding_mark(). */
Finding *action_mark(const ActionContext *context, const char *id, const char *verdict,
                     const char *note, GError **error);

/* See verdict_file_save_all(). */
bool action_save_verdicts(const ActionContext *context, GError **error);
