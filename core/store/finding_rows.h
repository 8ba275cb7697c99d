/* Findings and their inputs as rows. A finding is one bug, with a few inputs that show it. Change
 * them through core/findings, which keeps a finding's state true to its inputs. */
#pragma once

#include "core/project/config.h"
#include "core/report/report.h"
#include "core/store/store.h"

/* In the order of listing. Stored, so the numbers stay. */
typedef enum {
    FINDING_OPEN,
    FINDING_FLAKY,
    FINDING_EXCLUDED,
    FINDING_FALSE_POSITIVE, /* marked so, or else dismissed: see FindingInput */
    FINDING_FIXED,
    FINDING_NEEDS_BYPASS, /* it crashes only while a check is forced */
} FindingState;

/* Whether the evidence points to a bug of the library. Stored, so the numbers stay. */
typedef enum {
    LEANING_UNCLEAR,
    LEANING_BUG,
    LEANING_MISUSE,
} Leaning;

/* In the order of listing within a state. Stored, so the numbers stay. */
typedef enum {
    CATEGORY_BUG = 10,
    CATEGORY_UNCLEAR = 20,
    CATEGORY_LIMIT = 40, /* of time or memory */
    CATEGORY_HOST_CODE = 50,
    CATEGORY_INVENTED = 60,
    CATEGORY_MISUSE = 70,
} FindingCategory;

/* Hashes of what a crash depends on; see core/findings/replay/fingerprint.h. All 0 if unknown. */
typedef struct {
    uint64_t command; /* of a [host]; 0 for a test or a driver */
    uint64_t host;    /* its code, and the files that its command names */
    uint64_t library;
    uint64_t crash; /* the code of the functions on the report's stacks */
} Fingerprint;

/* Stored, so the numbers stay. */
typedef enum {
    PROOF_UNTRIED,
    PROOF_NO_FILE,    /* the bytes came from no file, nor from the standard input */
    PROOF_UNTESTABLE, /* the host could not be built or run without vivo */
    PROOF_FAILED,     /* it did not crash in the same way */
    PROOF_PROVEN,
} ProofState;

/* What the unchanged host did with an input's bytes; see core/findings/proof/proof.h. */
typedef struct {
    ProofState state;
    uint64_t target; /* the stamp of the one in which it was tried */
    char *text; /* the command that crashed, or why none did; or NULL. It is only for showing. */
} Proof;

/* In place of a `fuzz` list, where the host crashes by itself. */
#define FINDING_FUZZES_NOTHING "(nothing)"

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

    /* The checks without which it does not crash; both are NULL if there are none. */
    char *needs_bypass; /* their places */
    GBytes *bypasses;   /* see bypasses_save() */

    /* See HostCall. */
    char *call;
    char *host;
    char *host_stack;
    char *input_path;    /* HostCall.input */
    GBytes *host_values; /* ArgValues */
    GBytes *values;      /* ArgValues */

    /* What happened when it last crashed. */
    Report *report;
    bool in_host;
    bool after_return;
    unsigned reproduced, runs;
    char *inexact_call; /* see ExecResult; NULL for none */
    Fingerprint fingerprint;
    Leaning leaning;
    char *evidence; /* a line for each item: its Leaning, a space and its text; NULL if unjudged */
    bool dismissed; /* vivo chose the point, and the evidence shows that its call was wrong */
    char *experiments; /* what an analysis has learnt by running hosts, or NULL */

    /* Its last replay. */
    uint64_t build;        /* the workspace's stamp */
    uint64_t last_command; /* as in Fingerprint */
    bool gone;             /* it no longer crashed, at the same call */
    char *untested;        /* why the replay showed nothing either way, or NULL */

    char *excluded_by; /* the constraint that it breaks, or NULL */
    uint64_t rules;    /* a hash of the fuzz list and constraints that `excluded_by` is for */
    bool minimized;
    Proof proof;
} FindingInput;

/* What the user has said of a finding; see finding_mark. */
typedef struct {
    bool given;
    FindingState state;
    uint64_t build; /* in which the finding had last run by then */
} UserVerdict;

/* Kind, place and labels are those of the best input. */
typedef struct {
    char *id;
    FindingState state;
    bool marked; /* the state is the user's verdict */
    UserVerdict verdict;
    char *note;        /* the user's, or NULL; show finding_note() */
    bool listed;       /* it is `marked` by vivo.verdicts, rather than by `verdict` */
    char *listed_note; /* or NULL */
    uint64_t count;
    int64_t first_seen, last_seen; /* in seconds since 1970 */
    bool regrouped;                /* the user or an edit has settled which inputs it has */

    FindingCategory category;
    char *point;
    char *kind;
    CrashClass class;
    char *function; /* NULL, like `file`, if no frame is known */
    char *file;
    uint32_t line;
    char *excluded_by;  /* in the state FINDING_EXCLUDED, else NULL */
    char *needs_bypass; /* see FindingInput */
    char *untested;     /* in the states FINDING_OPEN and FINDING_FLAKY, else NULL */
    unsigned reproduced, runs;
    char *inexact_call;      /* the sandbox may have caused it: see FindingInput */
    char *failed_allocation; /* see finding_input_failed_allocation */
    bool in_host;            /* it crashed in host code */
    bool after_return;       /* the point had returned */
    bool invented;           /* weaker evidence: see FindingInput */
    bool proven;             /* by any input that still crashes */
    uint64_t build;

    char *caller; /* "function:line" that tells it from its like; see findings_list_apart() */

    /* Of FindingInput, the best first and never empty; NULL until they are read. */
    GPtrArray *inputs;
    GPtrArray *culprits; /* of Culprit; read with the inputs */
} Finding;

void finding_free(Finding *finding);
void finding_input_free(FindingInput *input);

/* Of Finding: by state and category, the proven and the most serious first. Cheap, since no inputs
 * are read. `point` is NULL for all, or selects those with an input of that point. */
GPtrArray *findings_list(Store *store, const char *point, GError **error);

/* Of Finding, without inputs: those whose id begins with `prefix`, or if there are none, those to
 * which such an alias leads. */
GPtrArray *findings_with_prefix(Store *store, const char *prefix, GError **error);

/* The ids, or the number, of the open findings of the NULL-terminated `points`, or of all if that
 * is NULL. */
GStrv findings_list_open(Store *store, const char *const *points, GError **error);
bool findings_count_open(Store *store, const char *const *points, unsigned *count, GError **error);

/* The ids of those that last ran in another build, the most serious first. */
GStrv findings_of_other_builds(Store *store, uint64_t build, GError **error);

/* The ids of those with an input at `host` that was last replayed with another command. */
GStrv findings_of_other_commands(Store *store, const char *host, uint64_t command, GError **error);

/* The ids of those with an input of `point` that was last checked against other rules. */
GStrv findings_of_other_rules(Store *store, const char *point, uint64_t rules, GError **error);

/* The ids of the open, flaky, excluded and dismissed ones that are not proven in the target with
 * this stamp, and have an input that has not been tried there. The most serious come first. */
GStrv findings_awaiting_proof(Store *store, uint64_t target, GError **error);

/* Sets `id` to the finding of the input whose report contains `text` and has the highest rating
 * above 0, as a new string, or to NULL. Among equals the state decides, and then the age. */
typedef unsigned (*ReportRating)(const Report *stored, const void *data);
bool findings_search_reports(Store *store, const char *text, ReportRating rate, const void *data,
                             char **id, GError **error);

/* Makes a finding that was first seen now, unless there is one with that id. */
bool finding_row_add(Store *store, const char *id, GError **error);

/* Of a finding that has neither inputs nor aliases. */
bool finding_row_delete(Store *store, const char *id, GError **error);

/* Overwrites all but the inputs. Read the finding in the same transaction. */
bool finding_row_write(Store *store, const Finding *finding, GError **error);

/* Notes that it has just been seen so many more times. */
bool finding_row_count(Store *store, const char *id, uint64_t occurrences, GError **error);

/* Of FindingInput, the best first. Their values are not checked. */
GPtrArray *finding_inputs_read(Store *store, const char *id, GError **error);

/* The report of the first of those. */
Report *finding_best_report(Store *store, const char *id, GError **error);

/* Overwrites `row`, or with 0 adds one. */
bool finding_input_write(Store *store, const char *id, int64_t row, const FindingInput *input,
                         GError **error);

bool finding_input_delete(Store *store, int64_t row, GError **error);

bool finding_input_move(Store *store, int64_t row, const char *finding, GError **error);

/* Deletes any input of the finding with the point, the call and the values of `input`. */
bool finding_inputs_delete_equal(Store *store, const char *id, const FindingInput *input,
                                 GError **error);

bool finding_inputs_clear_minimized(Store *store, const char *id, GError **error);

/* Writes only the fields that are about its last replay. */
bool finding_input_write_replay(Store *store, const FindingInput *input, GError **error);

bool finding_input_set_evidence(Store *store, int64_t row, Leaning leaning, const char *evidence,
                                bool dismissed, GError **error);

bool finding_input_set_experiments(Store *store, int64_t row, const char *text, GError **error);

bool finding_input_set_proof(Store *store, int64_t row, const Proof *proof, GError **error);

/* Sets the fields of the same names. */
bool finding_input_set_excluded(Store *store, int64_t row, const char *excluded_by, uint64_t rules,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FindingInput, finding_input_free)
