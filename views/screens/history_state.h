/* What the History view knows: the log, one finding's verdicts, and how a bisect stands. The jobs
 * that find these out belong to the view, whose state is a HistoryViewState. */
#pragma once

#include "core/history/bisect.h"
#include "core/history/commit.h"
#include "views/frame/view.h"

typedef struct {
    Verdict verdict;
    char *reason;
} Mark;

typedef struct {
    GPtrArray *commits; /* of Commit, newest first; NULL until read */
    char *failure;      /* why they cannot be */
    char *finding;      /* the id that all below is about, or NULL */
    GHashTable *marks;  /* a commit's hash to its Mark */
    char *bounds[2];    /* of the next bisect: bad, good */

    bool bisecting, seeks_fix;
    char *testing;          /* the commit that is being built or run, or NULL */
    GHashTable *candidates; /* hashes; empty while the ends are looked for */
    unsigned steps_done, steps_left;
    char *summary; /* of the last bisect */
    char *culprit;

    char *patch_commit;
    Page *patch;
    unsigned first_hunk;
} HistoryViewState;

/* Reads the log again, with the cached verdicts of `finding`, which may be NULL. While a replay or
 * a bisect runs, its finding stays. */
void history_view_read(View *view, const char *finding);
void history_view_clear(View *view);

void history_view_read_patch(View *view, const char *commit);
void history_view_replay(View *view, const char *commit);
void history_view_bisect(View *view, bool fix);

bool history_view_is_busy(View *view);
