/* Running the hosts and the test suite after a build. What each run logs is kept in the
 * workspace, so it is made once a build, and again only if its own command changes. */
#pragma once

#include "core/host/survey_run.h"

/* The run as it was kept, if that serves the plan, or else a new one. One that failed is made
 * again. While a suite of which a part is kept runs again, what it adds is saved from time to time.
 */
SurveyRun *survey_run_new(const SurveyPlan *plan, Task *task, GError **error);
