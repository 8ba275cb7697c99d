#include "core/reach/sweep.h"

#include <string.h>

#define WORD_BITS 64
#define TILE_BLOCKS 4096 /* whose origins fit in the first-level cache */

/* The blocks that wait at one depth, and the lanes that wait at each. They are taken in the order
 * of their indices, round and round: that is kind to the cache, and lets the lanes that arrive by
 * several ways move on together. */
typedef struct {
    Lanes *waiting;
    uint64_t *occupied; /* a bit for each block */
    uint32_t n_words, word, count;
} SweepLevel;

/* An arc from a block at which searches stop to one at which they do not. */
typedef struct {
    uint32_t from, to;
} SweepExit;

/* What is left of a path that a lane starts beyond. */
typedef struct {
    const uint32_t *next, *end;
    Lanes lane;
} SweepStart;

struct Sweep {
    const BlockGraph *graph;
    const uint8_t *marks;
    GArray *starts; /* of SweepStart */
    GArray *exits;  /* of SweepExit */
    Lanes *seen;    /* all lanes, where a search stops */
    SweepLevel levels[2];
    SweepVisit *visits;
    size_t n_visits, capacity;
};

static GArray *list_exits(const BlockGraph *graph, const uint8_t *marks)
{
    GArray *exits = g_array_new(FALSE, FALSE, sizeof(SweepExit));
    for (uint32_t block = 0; block < graph->n_blocks; block++) {
        if (!(marks[block] & MARKS_STOP))
            continue;
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++)
            if (!(marks[graph->arcs[i].to] & MARKS_STOP))
                g_array_append_vals(exits, &(SweepExit){block, graph->arcs[i].to}, 1);
    }
    return exits;
}

Sweep *sweep_new(const BlockGraph *graph, const uint8_t *marks)
{
    uint32_t size = graph->n_blocks + 1, n_words = size / WORD_BITS + 1;
    Sweep *sweep = g_new0(Sweep, 1);
    sweep->graph = graph;
    sweep->marks = marks;
    sweep->starts = g_array_new(FALSE, FALSE, sizeof(SweepStart));
    sweep->exits = list_exits(graph, marks);
    sweep->seen = g_new(Lanes, size);
    for (uint32_t block = 0; block < graph->n_blocks; block++)
        sweep->seen[block] = marks[block] & MARKS_STOP ? ~(Lanes)0 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sweep->levels); i++)
        sweep->levels[i] =
            (SweepLevel){g_new0(Lanes, size), g_new0(uint64_t, n_words), .n_words = n_words};
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    if (!sweep)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(sweep->levels); i++) {
        g_free(sweep->levels[i].waiting);
        g_free(sweep->levels[i].occupied);
    }
    g_free(sweep->visits);
    g_free(sweep->seen);
    g_array_unref(sweep->exits);
    g_array_unref(sweep->starts);
    g_free(sweep);
}

/* It has no branches, since none of its cases could be predicted. */
static inline void level_push(SweepLevel *level, uint32_t block, Lanes lanes)
{
    uint64_t is_new = (lanes != 0) & (level->waiting[block] == 0);
    level->occupied[block / WORD_BITS] |= is_new << block % WORD_BITS;
    level->count += is_new;
    level->waiting[block] |= lanes;
}

static inline uint32_t level_pop(SweepLevel *level, Lanes *lanes)
{
    while (!level->occupied[level->word]) {
        level->word++;
        if (level->word >= level->n_words)
            level->word = 0;
    }
    uint64_t *word = &level->occupied[level->word];
    uint32_t block = level->word * WORD_BITS + __builtin_ctzll(*word);
    *word &= *word - 1;
    level->count--;
    *lanes = level->waiting[block];
    level->waiting[block] = 0;
    return block;
}

void sweep_start_beyond(Sweep *sweep, unsigned lane, const GArray *path)
{
    const uint32_t *blocks = (const void *)path->data;
    if (path->len)
        g_array_append_vals(sweep->starts,
                            &(SweepStart){blocks, blocks + path->len, lane_bit(lane)}, 1);
}

void sweep_start_at(Sweep *sweep, unsigned lane, uint32_t block)
{
    level_push(&sweep->levels[1], block, lane_bit(lane));
}

static void mark_origins(SweepStart *start, Lanes *origins, uint32_t first)
{
    const uint32_t *next = start->next, *end = start->end;
    for (Lanes lane = start->lane; next < end && *next - first < TILE_BLOCKS; next++)
        origins[*next - first] |= lane;
    start->next = next;
}

/* Paths and exits are both in the order of blocks, so they can be matched a tile at a time. */
static void leave_origins(Sweep *sweep)
{
    const SweepExit *exits = (const void *)sweep->exits->data;
    for (uint32_t first = 0, way = 0; first < sweep->graph->n_blocks; first += TILE_BLOCKS) {
        Lanes origins[TILE_BLOCKS] = {0};
        for (unsigned i = 0; i < sweep->starts->len; i++)
            mark_origins(&g_array_index(sweep->starts, SweepStart, i), origins, first);
        for (; way < sweep->exits->len && exits[way].from - first < TILE_BLOCKS; way++)
            level_push(&sweep->levels[1], exits[way].to, origins[exits[way].from - first]);
    }
    g_array_set_size(sweep->starts, 0);
}

static inline void record_visit(Sweep *sweep, SweepVisit visit)
{
    if (sweep->n_visits == sweep->capacity) {
        sweep->capacity = MAX(1024, 2 * sweep->capacity);
        sweep->visits = g_renew(SweepVisit, sweep->visits, sweep->capacity);
    }
    sweep->visits[sweep->n_visits++] = visit;
}

/* Unconditional arcs add to the level that is being emptied, and the others to the next. */
static void run_level(Sweep *sweep, uint32_t depth)
{
    const BlockGraph *graph = sweep->graph;
    Lanes *seen = sweep->seen;
    SweepLevel *level = &sweep->levels[depth % 2];
    while (level->count) {
        Lanes lanes;
        uint32_t block = level_pop(level, &lanes);
        lanes &= ~seen[block];
        if (!lanes)
            continue;
        seen[block] |= lanes;
        record_visit(sweep, (SweepVisit){block, depth, lanes});
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++) {
            Arc arc = graph->arcs[i];
            level_push(&sweep->levels[(depth + arc.conditional) % 2], arc.to,
                       lanes & ~seen[arc.to]);
        }
    }
}

const SweepVisit *sweep_run(Sweep *sweep, size_t *count)
{
    if (sweep->starts->len)
        leave_origins(sweep);
    sweep->n_visits = 0;
    for (uint32_t depth = 1; sweep->levels[depth % 2].count; depth++)
        run_level(sweep, depth);

    size_t kept = 0;
    for (size_t i = 0; i < sweep->n_visits; i++) {
        SweepVisit visit = sweep->visits[i];
        sweep->seen[visit.block] = 0;
        if (!(sweep->marks[visit.block] & MARK_HOST))
            sweep->visits[kept++] = visit;
    }
    *count = kept;
    return sweep->visits;
}

const SweepVisit *sweep_run_outside_tests(Sweep *sweep, size_t *count)
{
    size_t all;
    sweep_run(sweep, &all);
    *count = 0;
    for (size_t i = 0; i < all; i++) {
        if (!sweep->graph->in_test[sweep->visits[i].block])
            sweep->visits[(*count)++] = sweep->visits[i];
    }
    return sweep->visits;
}
