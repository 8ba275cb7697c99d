#include "core/reach/sweep.h"

/* The blocks that wait at one depth, and the lanes that wait at each. */
typedef struct {
    Lanes *waiting;
    uint32_t *blocks; /* a ring, so that lanes which arrive by several ways move on together */
    uint32_t capacity, head, count;
} Level;

struct Sweep {
    const BlockGraph *graph;
    const uint8_t *marks;
    Lanes *origins; /* the lanes whose paths hold a block */
    bool has_origins;
    Lanes *seen; /* all lanes, where a search stops */
    Level levels[2];
    Visit *visits;
    size_t n_visits, capacity;
};

Sweep *sweep_new(const BlockGraph *graph, const uint8_t *marks)
{
    uint32_t size = graph->n_blocks + 1;
    Sweep *sweep = g_new0(Sweep, 1);
    sweep->graph = graph;
    sweep->marks = marks;
    sweep->origins = g_new0(Lanes, size);
    sweep->seen = g_new(Lanes, size);
    for (uint32_t block = 0; block < graph->n_blocks; block++)
        sweep->seen[block] = marks[block] & MARKS_STOP ? ~(Lanes)0 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sweep->levels); i++)
        sweep->levels[i] = (Level){g_new0(Lanes, size), g_new(uint32_t, size), .capacity = size};
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    if (!sweep)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(sweep->levels); i++) {
        g_free(sweep->levels[i].waiting);
        g_free(sweep->levels[i].blocks);
    }
    g_free(sweep->visits);
    g_free(sweep->seen);
    g_free(sweep->origins);
    g_free(sweep);
}

static inline void level_push(Level *level, uint32_t block, Lanes lanes)
{
    if (!lanes)
        return;
    if (!level->waiting[block]) {
        uint32_t tail = level->head + level->count++;
        level->blocks[tail < level->capacity ? tail : tail - level->capacity] = block;
    }
    level->waiting[block] |= lanes;
}

static inline uint32_t level_pop(Level *level, Lanes *lanes)
{
    uint32_t block = level->blocks[level->head];
    level->head = level->head + 1 < level->capacity ? level->head + 1 : 0;
    level->count--;
    *lanes = level->waiting[block];
    level->waiting[block] = 0;
    return block;
}

void sweep_start_beyond(Sweep *sweep, unsigned lane, const GArray *path)
{
    Lanes *origins = sweep->origins, bit = lane_bit(lane);
    const uint32_t *blocks = (const void *)path->data;
    for (unsigned i = 0, count = path->len; i < count; i++)
        origins[blocks[i]] |= bit;
    sweep->has_origins = true;
}

void sweep_start_at(Sweep *sweep, unsigned lane, uint32_t block)
{
    level_push(&sweep->levels[1], block, lane_bit(lane));
}

static void leave_origins(Sweep *sweep)
{
    const BlockGraph *graph = sweep->graph;
    for (uint32_t block = 0; block < graph->n_blocks; block++) {
        Lanes lanes = sweep->origins[block];
        if (!lanes)
            continue;
        sweep->origins[block] = 0;
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++) {
            uint32_t to = graph->arcs[i].to;
            level_push(&sweep->levels[1], to, lanes & ~sweep->seen[to]);
        }
    }
    sweep->has_origins = false;
}

static inline void record_visit(Sweep *sweep, Visit visit)
{
    if (sweep->n_visits == sweep->capacity) {
        sweep->capacity = MAX(1024, 2 * sweep->capacity);
        sweep->visits = g_renew(Visit, sweep->visits, sweep->capacity);
    }
    sweep->visits[sweep->n_visits++] = visit;
}

/* Unconditional arcs add to the level that is being emptied, and the others to the next. */
static void run_level(Sweep *sweep, uint32_t depth)
{
    const BlockGraph *graph = sweep->graph;
    Lanes *seen = sweep->seen;
    Level *level = &sweep->levels[depth % 2];
    while (level->count) {
        Lanes lanes;
        uint32_t block = level_pop(level, &lanes);
        lanes &= ~seen[block];
        if (!lanes)
            continue;
        seen[block] |= lanes;
        record_visit(sweep, (Visit){block, depth, lanes});
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++) {
            Arc arc = graph->arcs[i];
            level_push(&sweep->levels[(depth + arc.conditional) % 2], arc.to,
                       lanes & ~seen[arc.to]);
        }
    }
}

const Visit *sweep_run(Sweep *sweep, size_t *count)
{
    if (sweep->has_origins)
        leave_origins(sweep);
    sweep->n_visits = 0;
    for (uint32_t depth = 1; sweep->levels[depth % 2].count; depth++)
        run_level(sweep, depth);

    size_t kept = 0;
    for (size_t i = 0; i < sweep->n_visits; i++) {
        Visit visit = sweep->visits[i];
        sweep->seen[visit.block] = 0;
        if (!(sweep->marks[visit.block] & MARK_HOST))
            sweep->visits[kept++] = visit;
    }
    *count = kept;
    return sweep->visits;
}
