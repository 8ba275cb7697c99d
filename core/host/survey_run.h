/* What one run of a host or of the test suite has logged, as it is kept in the workspace.
 *
 * A suite may be kept in part, so that fuzzing can begin. It then has two runs: the first, and the
 * latest state of one that began anew. Tests that the second has not repeated, as make leaves out
 * what is up to date, are taken from the first. */
#pragma once

#include "core/host/host.h"
#include "core/project/workspace.h"

/* How much of the test suite is to be recorded. */
typedef enum {
    SUITE_AS_KEPT,   /* all of it, unless a part is kept */
    SUITE_BEGINNING, /* its first seconds, unless more is kept */
    SUITE_ALL,
} SuiteExtent;

typedef struct {
    const Workspace *workspace;
    const char *source; /* the workspace's */
    const Host *host;   /* for the suite, one with its command */
    bool is_suite;
    int64_t limit_us;

    /* For the suite. */
    SuiteExtent extent;
    const char *wanted_test; /* if not NULL, it is recorded until the test of this name has ended */
    bool may_cut_build;      /* its beginning may end while it is still compiling the tests */
} SurveyPlan;

typedef struct SurveyRun SurveyRun;

struct SurveyRun {
    GBytes *log;
    char *root;       /* where it saw the tree */
    GPtrArray *hosts; /* of Host: the [host], or the suite's processes */
    GArray *owners; /* uint32_t: the index in `hosts` for each process number; empty for a [host] */
    char *failure;  /* how the command failed, to follow its name; or NULL */
    bool overdue;   /* that failure is only that it did not end */
    bool is_partial;    /* the suite has more tests */
    bool fresh;         /* it was made just now */
    uint64_t version;   /* see survey_run_version */
    SurveyRun *earlier; /* the first run's tests that this one lacks, or NULL */
};

uint64_t survey_plan_hash(const SurveyPlan *plan);

/* For the files that its tests need. */
char *survey_plan_folder(const SurveyPlan *plan);

/* The run as it was kept, or NULL. */
SurveyRun *survey_run_load(const SurveyPlan *plan);
bool survey_run_save(const SurveyRun *run, const SurveyPlan *plan, bool is_first, GError **error);
void survey_run_free(SurveyRun *run);

/* Changes whenever the run is saved; 0 if there is none. */
uint64_t survey_run_version(const SurveyPlan *plan);

bool survey_run_has_host(const SurveyRun *run, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SurveyRun, survey_run_free)
