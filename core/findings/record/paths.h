/* The ways in which a finding's inputs come to its crash. See group_same_path(). */
#pragma once

#include "core/store/finding_rows.h"

/* Of the finding's own FindingInputs, the best one of each path. The first is the best input, and
 * users number them from 1. Free the array only. */
GPtrArray *finding_paths(const Finding *finding);

/* Whether two inputs of a finding take one path. */
bool inputs_share_path(const FindingInput *a, const FindingInput *b);

/* "u8 src/a.c:7 < u16 < header src/a.c:10 < parse", as a new string. */
char *path_describe(const Report *report);

/* The distinct group_signature() of its inputs. */
GStrv finding_signatures(const Finding *finding);

/* findings_list(), with `caller` set in the rows that would otherwise look alike. */
GPtrArray *findings_list_apart(Store *store, const char *point, GError **error);
