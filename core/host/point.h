/* An amplifier point: a function of a target with its compiled constraints. Immutable and
 * reference-counted. */
#pragma once

#include "core/args/args.h"
#include "core/host/target.h"
#include "plugins/wire/observed.h"

typedef enum {
    POINT_UNTIL_RETURN,
    POINT_UNTIL_TIME,
    POINT_UNTIL_EXIT,
    POINT_UNTIL_LAST_USE,
} PointUntil;

typedef struct {
    Target *target;
    char *name; /* as in vivo.conf */
    uint32_t function;
    ArgSpec *spec;
    PointUntil until;
    uint64_t until_us;
    uint64_t timeout_us;
    uint64_t memory_limit;
    bool check_leaks;
    bool invented;   /* its arguments rest on lazily invented state */
    uint64_t digest; /* differs when the spec or a limit does */

    /* Whoever has made the point may set these before its first use. See ExecResult. */
    uint32_t n_observed_sites;
    uint32_t observed_sites[OBSERVED_SITES_MAX];

    /* Of Bypass: what all its executions force. NULL but for a finding that needs that; a campaign
     * has its own list, which may change. */
    GArray *bypasses;
} Point;

/* The point that `config` has under this name. An error names the line of vivo.conf. */
Point *point_new(Target *target, const Config *config, const char *name, GError **error);

/* A point that vivo.conf need not have, with the project's limits. `spec` is copied. */
Point *point_new_from_spec(Target *target, const Config *config, const char *name,
                           uint32_t function, const ArgSpec *spec, PointUntil until,
                           uint64_t until_us);

/* A copy that has these bypasses, or with NULL none. */
Point *point_with_bypasses(const Point *point, GArray *bypasses);

PointUntil point_until_of(ConfigUntilKind kind);

/* Whether its executions can run code that the function itself does not reach. */
bool point_runs_on(const Point *point);

/* Whether recording it must follow what the host does next. */
bool point_follows_host(const Point *point);

/* The signature of a function that can be a point. The error says why another cannot. */
const Signature *point_signature(const Program *program, const Function *function, GError **error);

Point *point_ref(Point *point);
void point_unref(Point *point);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_unref)
