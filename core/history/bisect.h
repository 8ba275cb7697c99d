/* Finds the commit that introduced a finding's crash, or the one that fixed it. Verdicts are
 * cached and the search is deterministic, so a bisect that was interrupted resumes. */
#pragma once

#include "core/history/history.h"

/* The progress of a bisect. Its pointers are valid only during the observer's call. */
typedef struct {
    const char *testing;           /* the commit that is tested next */
    const GPtrArray *steps;        /* of CommitReplay: those done so far */
    const char *const *candidates; /* newest first; NULL while the ends are looked for */
    unsigned n_candidates;
    unsigned steps_left; /* about, with this one; 0 while the ends are looked for */
} BisectProgress;

/* Called in the bisect's thread before each step. */
typedef void (*BisectObserver)(const BisectProgress *progress, void *data);

/* All zero is the default. */
typedef struct {
    const char *good; /* a revision without the crash; with `fix`, the later one */
    const char *bad;  /* a revision with it */
    bool fix;
    bool first_parent;
    bool fresh;      /* cached verdicts are not used */
    bool exhaustive; /* every commit of an untestable stretch is tried */
    BisectObserver observer;
    void *data;
} BisectPlan;

typedef enum {
    BISECT_COMMIT,
    BISECT_RANGE,          /* untestable commits touch the boundary */
    BISECT_AT_LEAST_SINCE, /* no earlier commit is known to be clean */
    BISECT_UNCOMMITTED,    /* the culprit is the working tree's changes */
} BisectResult;

typedef struct {
    BisectResult result;
    /* The culprit, which may be COMMIT_UNCOMMITTED, or the oldest commit known to crash. NULL for a
     * range. */
    char *commit;
    GStrv candidates;    /* the culprit is one of these; newest first */
    GPtrArray *steps;    /* of CommitReplay, in order */
    bool moves_function; /* the culprit adds the point's function, or with `fix` removes it */
    char *summary;       /* the result in a sentence or two, a line each */
} Bisection;

/* Ends that are not as the plan says, and a crash that no commit shows or that is not fixed, are
 * usage errors. For the culprit see commit_load, diff_commit and suspects_find. */
Bisection *bisect_run(History *history, const Finding *finding, const BisectPlan *plan, Task *task,
                      GError **error);
void bisection_free(Bisection *bisection);

/* "commit", "range", "at-least-since" or "uncommitted". */
const char *bisect_result_name(BisectResult result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)
