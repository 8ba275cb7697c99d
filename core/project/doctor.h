/* Whether this machine has what vivo needs, and what to do where it has not. */
#pragma once

#include "core/base/task.h"

typedef enum {
    CHECK_FINE,
    CHECK_LIMITED, /* vivo works, with less speed or protection */
    CHECK_FAILED,
} CheckVerdict;

typedef struct {
    const char *name;
    CheckVerdict verdict;
    char *detail;
    char *remedy; /* NULL when it is fine */
} DoctorCheck;

/* Runs every check. The array owns its DoctorCheck values. NULL only if `task` was cancelled or
 * there is no temporary folder. */
GPtrArray *doctor_run_checks(Task *task, GError **error);

/* The path of afl-fuzz, as a new string; or NULL and an environment error with the remedy. It runs
 * nothing. */
char *doctor_find_afl(GError **error);

/* The folder of the sample files that come with that afl-fuzz, as a new string; or NULL. */
char *doctor_find_afl_samples(void);

/* What that afl-fuzz calls its version, such as "4.04c"; empty if it is not AFL++. */
char *doctor_afl_version(const char *path);
