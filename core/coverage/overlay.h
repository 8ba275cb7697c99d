/* The state, depth and weight of every block, as seen from some executions: those of all points,
 * of one point, of one seed, or any path. It sees nothing else, so a block that only another point
 * covers is uncovered to it. An overlay is a snapshot that borrows only the program. */
#pragma once

#include "core/coverage/reach.h"
#include "core/host/bypasses.h"

typedef struct Overlay Overlay;

/* In rising order of coverage. */
typedef enum {
    STATE_OUT_OF_REACH,
    STATE_REACHABLE, /* uncovered, and further off */
    STATE_FRONTIER,  /* uncovered, and one step from the executions */
    STATE_GAINED,    /* covered, but not by the host */
    STATE_HOST,      /* covered by the hosts' runs; for a point or a seed, by the point's calls */
    STATE_COUNT,
} BlockState;

/* What a block or a line holds, in rising order. */
typedef enum {
    CHECK_MARK_NONE,
    CHECK_MARK_CHECKSUM, /* that is enforced */
    CHECK_MARK_BYPASSED_CHECKSUM,
    CHECK_MARK_BYPASS, /* of any other check */
} CheckMark;

/* `point` NULL means all points, with the hosts' whole runs. */
Overlay *overlay_new(Reach *reach, const char *point);

/* Only the blocks that the seed runs count as covered. */
Overlay *overlay_new_seed(Reach *reach, int64_t seed);

/* The same for any sorted blocks, such as a finding's path. `point` may be NULL. */
Overlay *overlay_new_path(Reach *reach, const char *point, const GArray *blocks);

void overlay_free(Overlay *overlay);

typedef struct {
    BlockState state;
    bool is_run;      /* by these executions, and not just elsewhere in a host */
    uint32_t depth;   /* conditionals between it and the executions; 0 if they run it or cannot */
    uint32_t seeds;   /* that run it */
    double weight;    /* what it adds to the seeds' scores; 0 if it is covered */
    bool is_bypassed; /* it is gained, but only while a check is forced */
    CheckMark check;
} BlockView;

const BlockView *overlay_block(const Overlay *overlay, uint32_t block);

/* Sums over blocks. */
typedef struct {
    BlockState state; /* the entry's, but STATE_GAINED if any block is */
    uint32_t blocks[STATE_COUNT];
    uint32_t covered;   /* host and gained */
    uint32_t bypassed;  /* of those */
    uint32_t reachable; /* all but those out of reach */
    uint32_t depth;     /* the least of its uncovered blocks', or 0 */
    double weight;
} FunctionView;

const FunctionView *overlay_function(const Overlay *overlay, uint32_t function);

typedef struct {
    bool has_code;
    bool partial;     /* covered, but one of its blocks is not */
    BlockState state; /* the highest of its blocks' */
    uint32_t seeds;   /* the most that run one of its blocks */
    bool is_bypassed; /* all its covered blocks are */
    CheckMark check;
} LineView;

/* Of LineView, indexed by line number, up to the last line with code of a file named as
 * Function.file is. The caller frees it. */
GArray *overlay_lines(const Overlay *overlay, const char *file);

/* The blocks that it has as covered: sorted uint32_t. The caller frees it. */
GArray *overlay_covered_blocks(const Overlay *overlay);

/* Of Bypass. */
const GArray *overlay_bypasses(const Overlay *overlay);

const Program *overlay_program(const Overlay *overlay);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overlay, overlay_free)
