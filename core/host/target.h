/* A target is what vivo fuzzes: a built workspace, its program model and the survey of its hosts.
 * It is immutable and reference-counted, and keeps the workspace from being rebuilt meanwhile. */
#pragma once

#include "core/base/task.h"
#include "core/driver_build/driver.h"
#include "core/host/survey.h"
#include "core/program/symbolizer.h"
#include "core/project/config.h"
#include "core/project/project.h"
#include "core/project/workspace.h"

typedef struct Target Target;

/* What to build and run in place of the checkout and the commands of vivo.conf. */
typedef struct {
    const char *workspace; /* its name */
    const char *source;    /* the folder to copy */
    const char *build;     /* NULL: as in vivo.conf */
    const char *tests;     /* NULL: as in vivo.conf; "": none */
    const GPtrArray
        *hosts;   /* of Host, with name, command, stimulus and seconds; NULL: vivo.conf's */
    bool lenient; /* a host that fails or reaches nothing is no error */
    SuiteExtent extent;
    const char *wanted_test; /* see SurveyPlan */
} TargetRecipe;

/* The checkout, built and surveyed first where that is out of date. While a campaign holds an
 * outdated workspace, another one is used. */
Target *target_open(const Project *project, const Config *config, Task *task, GError **error);

/* The same, with so much of the test suite. */
Target *target_open_to_extent(const Project *project, const Config *config, SuiteExtent extent,
                              Task *task, GError **error);

/* The checkout as it was last built, however outdated; NULL without an error if it never was. */
Target *target_open_built(const Project *project, const Config *config, GError **error);

Target *target_open_recipe(const Project *project, const Config *config, const TargetRecipe *recipe,
                           Task *task, GError **error);

/* Makes this the build that target_open_built gives, until there is a newer one. */
void target_note_in_use(const Target *target, const Project *project);

Target *target_ref(Target *target);
void target_unref(Target *target);

const Program *target_program(const Target *target);
const Survey *target_survey(const Target *target);
Symbolizer *target_symbolizer(const Target *target);
const Workspace *target_workspace(const Target *target);

/* The driver of a point, or NULL if its calls come from hosts. */
const Driver *target_driver(const Target *target, const char *point);

/* See drivers_load_proposed(). */
const Config *target_proposed_drivers(const Target *target);

/* Whether some have been synthesised for its build since it was opened. */
bool target_lacks_proposed_drivers(const Target *target);

/* Whether only a part of the test suite is recorded in it. */
bool target_has_partial_suite(const Target *target);

/* Records all of such a suite, for targets that are opened later. */
SurveyRun *target_record_suite(const Target *target, Task *task, GError **error);

/* Whether more of that has been recorded since it was opened. */
bool target_has_newer_suite(const Target *target);

/* Whether both have the same test command in the same build. */
bool target_shares_suite(const Target *target, const Target *other);

/* The root of the built tree, which the program's relative file names start from. */
const char *target_tree(const Target *target);

/* How long a run of the host may take, in microseconds. */
int64_t target_host_limit(const Target *target, const Host *host);

/* Differs for every build, and for every set of hosts. */
uint64_t target_stamp(const Target *target);

/* Differs for every build and every host, but not with the other hosts. */
uint64_t target_host_stamp(const Target *target, const Host *host);

/* Whether `config` asks for the build and the hosts that target_open gave this target. */
bool target_follows(const Target *target, const Config *config);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_unref)
