/* Which of a commit's changes lie nearest to the cause of a crash. Nothing is built for this: it
 * goes by the finding's report, and by the cached replays at the commit and at its parent. */
#pragma once

#include "core/history/commit.h"
#include "core/history/diff.h"
#include "core/history/history.h"

/* From the nearest on. */
typedef enum {
    SUSPECT_ON_STACK,    /* in a function on the crash's stack */
    SUSPECT_OWNS_MEMORY, /* in one that allocated or freed the memory */
    SUSPECT_RUNS,        /* in another that the input runs */
    SUSPECT_BESIDE,      /* between the functions of a file that the input runs */
    SUSPECT_CALLS,       /* in a function on the stack that is not the library's, nor a test's */
    SUSPECT_ELSEWHERE,   /* anywhere else but in a test */
} SuspectKind;

/* The changes that one hunk makes to one function, or between functions. */
typedef struct {
    const Hunk *hunk;
    guint line; /* the index of the nearest one in the hunk's lines */
    SuspectKind kind;
    unsigned depth;    /* of the frame, or 0 */
    uint32_t distance; /* in lines from the frame's; UINT32_MAX if that is not known */
} Suspect;

/* Of Suspect, the nearest first; it borrows `hunks`, which are the commit's. The last two kinds are
 * listed only if there is no nearer one. A hunk that changes only layout and comments is never. */
GArray *suspects_find(History *history, const Finding *finding, const Commit *commit,
                      const GPtrArray *hunks);

/* "on the crash's stack" and the like; empty for SUSPECT_ELSEWHERE. */
const char *suspect_kind_describe(SuspectKind kind);

/* Whether no earlier suspect has the hunk of the one at `index`. */
bool suspects_begin_hunk(const GArray *suspects, guint index);
