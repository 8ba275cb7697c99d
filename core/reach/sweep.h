/* Breadth-first search for the uncovered blocks beyond what has been run.
 *
 * A seed's weight needs a search from its path into the uncovered code, and there may be
 * thousands of seeds. Seeds tend to share their frontiers, so up to 64 searches run at once:
 * each is one bit, or lane, of a word (lanes.h), and a step moves all lanes that wait at a block
 * together. Depth counts conditional arcs only, so two queues are enough: the current depth and
 * the next.
 *
 * Start some lanes, call sweep_run, read the visits, and repeat. A Sweep serves one thread. */
#pragma once

#include "core/reach/graph.h"
#include "core/reach/lanes.h"

/* What is known of a block: a byte of these. */
typedef enum {
    MARK_HOST = 1,      /* a host covers it: a search passes through, but has found nothing */
    MARK_SEEDED = 2,    /* a seed covers it: a search stops */
    MARK_ON_PATH = 4,   /* a search stops, whether or not it counts as covered */
    MARK_REACHABLE = 8, /* of no concern to a search */
    MARKS_COVERED = MARK_HOST | MARK_SEEDED,
    MARKS_STOP = MARK_SEEDED | MARK_ON_PATH,
} BlockMark;

/* These lanes get to this block by passing `depth` conditionals, at least 1, and no fewer. */
typedef struct {
    uint32_t block;
    uint32_t depth;
    Lanes lanes;
} SweepVisit;

typedef struct Sweep Sweep;

/* Borrows the graph and the marks, one for each block. */
Sweep *sweep_new(const BlockGraph *graph, const uint8_t *marks);
void sweep_free(Sweep *sweep);

/* Starts a lane at depth 1 on all that these blocks (sorted uint32_t) lead to. They must be marked
 * with one of MARKS_STOP, and last until sweep_run. */
void sweep_start_beyond(Sweep *sweep, unsigned lane, const GArray *path);

/* Starts a lane at depth 1 on one block. */
void sweep_start_at(Sweep *sweep, unsigned lane, uint32_t block);

/* Runs the lanes that were started since the last run. It lends the visits until the next one, in
 * order of depth; a lane visits a block once at most. */
const SweepVisit *sweep_run(Sweep *sweep, size_t *count);

/* The same, without the visits to blocks in tests. */
const SweepVisit *sweep_run_outside_tests(Sweep *sweep, size_t *count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)
