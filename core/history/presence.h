/* Which commits define a function, going by their text. It tells the commits before a function was
 * written from those that lack it only for a while. */
#pragma once

#include "core/history/repo.h"

typedef struct Presence Presence;

/* `repo` must outlive the result. */
Presence *presence_new(Repo *repo, const char *function);
void presence_free(Presence *presence);

/* Whether a commit's sources define it; for COMMIT_UNCOMMITTED, whether the changes touch it. What
 * cannot be read might. */
bool presence_in(Presence *presence, const char *hash);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Presence, presence_free)
