/* Findings as the store holds them. A finding is one bug, with a few inputs that show it. */
#pragma once

#include "core/args/args.h"
#include "core/findings/report/report.h"
#include "core/project/config.h"
#include "core/store/store.h"

/* In the order of listing. Stored, so the numbers stay. */
typedef enum {
    FINDING_OPEN,
    FINDING_FLAKY,
    FINDING_EXCLUDED,
    FINDING_FALSE_POSITIVE,
    FINDING_FIXED,
} FindingState;

/* One crashing input, with all that it takes to run it again without today's vivo.conf. */
typedef struct {
    int64_t row;

    /* The point as it was. */
    char *point;
    uint64_t function; /* see Function.id */
    char *fuzz;
    GStrv require;
    GStrv parameters; /* the function's, by name */
    ConfigUntil until;
    uint64_t timeout_us;
    char *sanitizers;
    bool invented; /* it rests on lazily invented state */

    /* See HostCall. */
    char *call;
    char *host;
    char *host_stack;
    GBytes *host_values; /* ArgValues */
    GBytes *values;      /* ArgValues */

    /* What happened when it last crashed. */
    Report *report;
    bool in_host;
    bool after_return;
    unsigned reproduced, runs;

    uint64_t build;    /* the workspace stamp at which it was last run */
    bool gone;         /* it no longer crashed then */
    char *excluded_by; /* the constraint that it breaks, or NULL */
    uint64_t rules;    /* a hash of the fuzz list and constraints that `excluded_by` is for */
    bool minimized;
} FindingInput;

/* Kind, place and labels are those of the best input. */
typedef struct {
    char *id;
    FindingState state;
    bool marked; /* the state is the user's verdict */
    char *note;  /* the user's, or NULL */
    uint64_t count;
    int64_t first_seen, last_seen; /* in seconds since 1970 */

    char *point;
    char *kind;
    CrashClass class;
    char *function; /* NULL, like `file`, if no frame is known */
    char *file;
    uint32_t line;
    char *excluded_by; /* in the state FINDING_EXCLUDED, else NULL */
    unsigned reproduced, runs;
    bool in_host;      /* it crashed in host code */
    bool after_return; /* the point had returned */
    bool invented;     /* weaker evidence: see FindingInput */

    /* Of FindingInput, the best first and never empty; NULL from findings_list. */
    GPtrArray *inputs;
} Finding;

/* Of Finding: by state, the most serious first. Cheap, since no inputs are read. `point` is NULL
 * for all, or selects those with an input of that point. */
GPtrArray *findings_list(Store *store, const char *point, GError **error);

/* Counts the open findings of the NULL-terminated `points`, or of all if that is NULL. */
bool findings_count_open(Store *store, const char *const *points, unsigned *count, GError **error);

/* The finding, with its inputs, whose id begins with `prefix`. None, or two, is a usage error. */
Finding *finding_load(Store *store, const char *prefix, GError **error);

void finding_free(Finding *finding);

/* The input to show and to replay, of a finding from finding_load. */
const FindingInput *finding_best_input(const Finding *finding);

/* The name of the point's function, without any "file.c:". */
const char *finding_input_function(const FindingInput *input);

/* The crashing arguments of an input, and the host's own. */
const ArgValues *finding_input_values(const FindingInput *input);
const ArgValues *finding_input_host_values(const FindingInput *input);

/* Records the user's verdict: "open", "false-positive", "flaky" or "fixed"; "auto" withdraws it.
 * It outlasts constraints and campaigns. Only a later build overrules one: an open finding that no
 * longer crashes is fixed, and a fixed one that crashes is open. A NULL `note` keeps the old. */
bool finding_mark(Store *store, const char *id, const char *verdict, const char *note,
                  GError **error);

const char *finding_state_name(FindingState state);

/* "heap-buffer-overflow in parse (src/a.c:12)", as a new string. */
char *finding_title(const Finding *finding);

/* What a reader must know beside the state, as a new string that may be empty: "by len <= 9",
 * "3 of 5 runs", "in host code, after the return", "invented state". */
char *finding_remarks(const Finding *finding);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
