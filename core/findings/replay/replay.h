/* Runs a finding in any target: the working tree or a revision. vivo.conf need not have its
 * point, and the store is not touched. */
#pragma once

#include "core/engine/shadow.h"
#include "core/findings/record/finding.h"

typedef enum {
    VERDICT_SAME_CRASH,
    VERDICT_OTHER_CRASH,
    VERDICT_CLEAN,
    VERDICT_UNTESTABLE,
} Verdict;

/* Why a replay is untestable. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_NO_FUNCTION,
    OBSTACLE_NOT_REACHED,
    OBSTACLE_PARAMETERS,
    OBSTACLE_SANITIZER, /* the one that found it is switched off */
} Obstacle;

typedef struct {
    Verdict verdict;
    Obstacle obstacle;
    char *reason;   /* one line, for every verdict */
    Report *report; /* of the crash, or NULL */
    unsigned runs;  /* the same crash ends a replay at once */
    GArray *blocks; /* what the last run covered: sorted uint32_t; NULL if untestable */
} Replay;

/* How many runs must stay clean before a wrong "clean" is less likely than 1 in 100, going by how
 * often the input reproduced: 1 for a steady crash. */
unsigned replay_runs_needed(const FindingInput *input);

/* Replays the best input of a finding from finding_load, as often as it needs. Arguments are
 * matched by name, else by position and type; where the recorded call is gone, the function's
 * other calls are tried. NULL only if `task` was cancelled. */
Replay *replay_finding(const Finding *finding, Target *target, const Config *config, Task *task,
                       GError **error);

void replay_free(Replay *replay);

/* "same-crash", "other-crash", "clean" or "untestable". */
const char *verdict_name(Verdict verdict);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)
