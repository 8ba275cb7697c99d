/* What the workbench knows of the project, kept fresh by jobs: vivo.conf, the build, the campaign
 * and its coverage. Views read it, on the main thread only. A pointer from here holds until the
 * next change is announced. */
#pragma once

#include "core/campaign/status.h"
#include "core/findings/record/finding.h"
#include "views/frame/coverage_snapshot.h"
#include "views/graph/graph_model.h"

typedef enum {
    CHANGED_PROGRAM = 1 << 0,
    CHANGED_CONFIG = 1 << 1,
    CHANGED_STATUS = 1 << 2, /* announced at every reading, so it also serves as a clock */
    CHANGED_FINDINGS = 1 << 3,
    CHANGED_COVERAGE = 1 << 4,
    CHANGED_ALL = (1 << 5) - 1,
} Changes;

typedef struct {
    char *folder;     /* where vivo was started, which typed paths are relative to */
    Project *project; /* NULL before the first run has made one */
    Config *config;   /* the last that could be read; NULL if none could */
    char *problem;    /* why vivo.conf or the store cannot be read now, or NULL */
    Status *status;   /* NULL until it has been read */
    GPtrArray *findings;

    /* These are all NULL until the project is built. */
    Target *target;
    const Program *program;
    Sources *sources;
    Overlay *overall;
    Overlay *overlay;    /* through the filter */
    GPtrArray *blockers; /* of the filter's point, or of all */
    GArray *indirect_calls;

    CoverageFilter coverage_filter;
} Session;

typedef void (*SessionListener)(void *data, Changes changes);

Session *session_new(Jobs *jobs, SessionListener listener, void *data);
void session_free(Session *session);

/* Starts to watch a project. */
void session_open(Session *session, Project *project);

/* Changes to another build, or with NULL lets go of the present one. */
void session_adopt(Session *session, Target *target);

/* Reads everything again now, without waiting for the clock. */
void session_refresh(Session *session);

/* Copies the filter. */
void session_set_coverage_filter(Session *session, CoverageFilter coverage_filter);

/* "overlay: all points" or the like, as a new string. */
char *session_describe_coverage_filter(const Session *session);

/* A typed path as the shell that started vivo would take it: a new, absolute one. */
char *session_resolve_path(const Session *session, const char *typed);

bool session_campaign_runs(const Session *session);

/* NULL where there is none. */
const PointStatus *session_point_status(const Session *session, const char *name);
const Finding *session_finding(const Session *session, const char *id);
const GArray *session_progress(const Session *session, const char *point);
const ConfigPoint *session_point_of(const Session *session, const Function *function);

/* The function of this name; where several have it, the one in `file`, which may be NULL. */
const Function *session_function(const Session *session, const char *name, const char *file);

/* The function that holds this line. */
const Function *session_function_at(const Session *session, const char *file, unsigned line);

GraphData session_graph_data(const Session *session);
