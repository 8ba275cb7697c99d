/* Joining and splitting findings. No input is lost, and every id goes on leading to the finding
 * that has its crash. */
#pragma once

#include "core/findings/record/finding.h"

/* Who decides. vivo does not regroup by cause what was settled by the user or by an edit. */
typedef enum {
    REGROUP_BY_CAUSE,
    REGROUP_SETTLED,
} RegroupBasis;

/* Makes `other` part of `id`, which takes on its verdict and its note. Two verdicts that differ are
 * a usage error. */
bool finding_join(Store *store, const char *id, const char *other, RegroupBasis basis,
                  GError **error);

/* Moves the inputs that take one of `paths` to a new finding, and returns its id. They are of
 * finding_paths(), and must not be all. The verdict and the note stay with `finding`; the new one
 * has them too if it takes an id that used to lead to them. */
char *finding_split(Store *store, const Finding *finding, const GPtrArray *paths,
                    RegroupBasis basis, GError **error);

/* See action_split(). Call it in a transaction. */
GPtrArray *finding_split_as_asked(Store *store, const char *id, const char *const *numbers,
                                  GError **error);

/* Of GPtrArray of finding_paths(): one for each bug that they are by group_same_bug(). The first
 * has the best input. */
GPtrArray *finding_paths_by_cause(const Finding *finding);
