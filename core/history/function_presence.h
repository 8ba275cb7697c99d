/* Which commits define a function, going by their text. It tells the commits before a function was
 * written from those that lack it only for a while. */
#pragma once

#include "core/history/repo.h"

typedef struct FunctionPresence FunctionPresence;

/* `repo` must outlive the result. */
FunctionPresence *function_presence_new(Repo *repo, const char *function);
void function_presence_free(FunctionPresence *presence);

/* Whether a commit's sources define it; for COMMIT_UNCOMMITTED, whether the changes touch it. What
 * cannot be read counts as defining it. */
bool function_presence_in(FunctionPresence *presence, const char *hash);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionPresence, function_presence_free)
