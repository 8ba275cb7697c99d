/* Running the hosts and the test suite after a build. What each run logs is kept in the
 * workspace, so it is made once a build, and again only if its own command changes. */
#pragma once

#include "core/host/host.h"
#include "core/project/workspace.h"

/* How long the tests of a guessed suite may run, together. */
#define GUESSED_SUITE_US ((int64_t)10 * G_USEC_PER_SEC)

/* One run of a [host], or of the test suite. */
typedef struct {
    GBytes *log;
    char *root;       /* where it saw the tree */
    GPtrArray *hosts; /* of Host: the [host], or the suite's processes */
    GArray *owners; /* uint32_t: the index in `hosts` for each process number; empty for a [host] */
    char *failure;  /* how the command failed, to follow its name; or NULL */
    bool overdue;   /* that failure is only that it did not end */
    bool fresh;     /* it was made just now */
} SurveyRun;

typedef struct {
    const Workspace *workspace;
    const char *source; /* the workspace's */
    const Host *host;   /* for the suite, one with its command */
    bool is_suite;
    int64_t limit_us;
} SurveyPlan;

/* The run as it was kept, or NULL. */
SurveyRun *survey_run_load(const SurveyPlan *plan);

/* The same, or else a new one. One that failed is made again. */
SurveyRun *survey_run_new(const SurveyPlan *plan, Task *task, GError **error);
void survey_run_free(SurveyRun *run);

uint64_t survey_plan_hash(const SurveyPlan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SurveyRun, survey_run_free)
