/* One reading of coverage, made in a reader's job for the session. */
#pragma once

#include "core/coverage/blockers.h"
#include "core/coverage/overlay.h"
#include "views/frame/jobs.h"

/* Whose coverage the graphs and the source show. All zero: that of all points. */
typedef struct {
    const char *point;
    int64_t seed;        /* one seed of `point`, or 0 */
    const char *finding; /* the id of a finding, whose path is `path` */
    GArray *path;
} CoverageFilter;

/* A copy that owns its parts, until it is cleared. */
CoverageFilter coverage_filter_copy(CoverageFilter coverage_filter);
void coverage_filter_clear(CoverageFilter *coverage_filter);

typedef struct {
    CoverageFilter coverage_filter;
    uint64_t revision; /* of the Reach: the last that was read, and then the present one */
    bool forced;       /* read even if that is the same */

    /* All NULL if nothing was read. See Session. */
    Overlay *overall, *overlay;
    GPtrArray *blockers;
    GArray *indirect_calls;
    GHashTable *progress; /* a point's name to its array of Progress */
} CoverageSnapshot;

/* A job's `run` and `free`, whose data is a CoverageSnapshot. */
bool coverage_snapshot_read(const JobContext *context, void *data, GError **error);
void coverage_snapshot_free(void *data);
