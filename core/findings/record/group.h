/* Which crashes are one bug. */
#pragma once

#include "core/report/report.h"

#define GROUP_ID_DIGITS 8

/* Hexadecimal digits from the kind and the names of the top library frames, so the same on
 * every machine, at every point and wherever lines have moved. `point` counts only for a report
 * with no frames. */
char *group_id(const Report *report, const char *point);

/* True if two reports of one build belong to one finding, although their ids may differ: a wild
 * index has several kinds, and a hang or a deep recursion ends at any of several places. */
bool group_same_bug(const Report *a, const Report *b);

/* True if `seen`, from any revision, is the crash `known`. Lines may have moved, and a frame may
 * have been renamed, added or removed. `program` is the one that gave `seen`: a function that it
 * still has was not renamed. It may be NULL. */
bool group_same_crash(const Report *known, const Report *seen, const Program *program);

/* True if the kinds alone allow two reports to be of one bug. */
bool group_same_kind(const Report *a, const Report *b);
