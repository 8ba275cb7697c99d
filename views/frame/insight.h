/* One reading of coverage, made in a reader's job for the session. */
#pragma once

#include "core/reach/blockers.h"
#include "core/reach/overlay.h"
#include "views/frame/jobs.h"

/* Whose coverage the graphs and the source show. All zero: that of all points. */
typedef struct {
    const char *point;
    int64_t seed;        /* one seed of `point`, or 0 */
    const char *finding; /* the id of a finding, whose path is `path` */
    GArray *path;
} Lens;

/* A copy that owns its parts, until it is cleared. */
Lens lens_copy(Lens lens);
void lens_clear(Lens *lens);

typedef struct {
    Lens lens;
    uint64_t revision; /* of the Reach: the last that was read, and then the present one */
    bool forced;       /* read even if that is the same */

    /* All NULL if nothing was read. See Session. */
    Overlay *overall, *overlay;
    GPtrArray *blockers;
    GArray *indirect_calls;
    GHashTable *progress; /* a point's name to its array of Progress */
} Insight;

/* A job's `run` and `free`, whose data is an Insight. */
bool insight_read(const Work *work, void *data, GError **error);
void insight_free(void *data);
