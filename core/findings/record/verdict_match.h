/* Which findings an entry of vivo.verdicts is about. */
#pragma once

#include "core/findings/record/verdict_list.h"

/* Of ListedCrash: one for each path of a loaded finding. */
GPtrArray *verdict_list_describe(const Finding *finding);

/* The entry that decides a loaded finding, or NULL. Each input goes by the entry that describes it
 * best. Where those disagree, the one that hides least decides. */
const ListedVerdict *verdict_list_find(const GPtrArray *list, const Finding *finding);

/* Whether the entry was written for this finding, rather than for one like it. */
bool listed_verdict_is_for(const ListedVerdict *entry, const Finding *finding);
