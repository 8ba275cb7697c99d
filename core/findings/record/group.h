/* Which crashes are one bug. */
#pragma once

#include "core/report/report.h"

#define GROUP_ID_DIGITS 8

/* Hexadecimal digits from the kind and the names of the top library frames, so the same on
 * every machine, at every point and wherever lines have moved. `point` counts only for a report
 * with no frames. */
char *group_id(const Report *report, const char *point);

/* An id from any text. */
char *group_id_of_text(const char *text);

/* "heap-buffer-overflow read in header at 5e0c91d2, of a block from parse", as a new string. The
 * digits are a hash of the line's code. It depends on no line number, no caller and no store.
 * Crashes with one signature are nearly always one bug. */
char *group_signature(const Report *report, const char *point);

/* True if two reports of one build have one cause, whatever their ids. That goes by the frame that
 * computed the pointer or size, by the object, and by who freed it. */
bool group_same_bug(const Report *a, const Report *b);

/* True if their causes lie in one function, where their stretches tell two bugs apart. */
bool group_goes_by_stretch(const Report *a, const Report *b);

/* True if they fault at one expression or on one block, so that one edit may well mend both. */
bool group_same_origin(const Report *a, const Report *b);

/* Of the report's own Frames, the innermost ones that make its path: at least three, and down to
 * the caller of its cause. Free the array only. */
GPtrArray *group_path_frames(const Report *report);

/* True if they are one bug and their paths have the same functions; and also the same lines. */
bool group_same_functions(const Report *a, const Report *b);
bool group_same_path(const Report *a, const Report *b);

/* What two reports have in common, for choosing among findings that were split. */
typedef enum {
    LIKENESS_NONE,
    LIKENESS_BUG,
    LIKENESS_LINE,
    LIKENESS_FUNCTIONS,
    LIKENESS_PATH,
} Likeness;

Likeness group_likeness(const Report *a, const Report *b);

/* True if `seen`, from any revision, is the crash `known`. Lines may have moved, and a frame may
 * have been renamed, added or removed. `program` is the one that gave `seen`: a function that it
 * still has was not renamed. It may be NULL. */
bool group_same_crash(const Report *known, const Report *seen, const Program *program);

/* True if the kinds alone allow two reports to be of one bug. */
bool group_same_kind(const Report *a, const Report *b);
