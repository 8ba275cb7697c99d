#include "core/program/cover.h"

#include "core/program/internal.h"

static int compare_covered(const void *left, const void *right)
{
    const BlockCount *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

/* Sorts, and adds up the counts of each index. */
static GArray *fold(GArray *array)
{
    g_array_sort(array, compare_covered);
    BlockCount *items = (BlockCount *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        if (kept > 0 && items[kept - 1].index == items[i].index)
            items[kept - 1].count += MIN(items[i].count, UINT32_MAX - items[kept - 1].count);
        else
            items[kept++] = items[i];
    }
    return g_array_set_size(array, kept);
}

static void add(GArray *array, uint32_t index, uint32_t count)
{
    if (index != PROGRAM_NONE)
        g_array_append_vals(array, &(BlockCount){index, count}, 1);
}

/* Hits come in runs of one unit, so `unit` is kept from one call to the next. */
static const ModelCounter *counter_of(const Program *program, const VivoHit *hit,
                                      const LoadedUnit **unit)
{
    if (!*unit || (*unit)->unit.id != hit->unit)
        *unit = program_loaded_unit(program, hit->unit);
    if (!*unit || hit->count == 0 || hit->counter >= record_rows((*unit)->record, MODEL_COUNTERS))
        return NULL;
    return &(*unit)->record->counters[hit->counter];
}

GArray *program_cover(const Program *program, const VivoHit *hits, size_t n_hits)
{
    GArray *covered = g_array_sized_new(FALSE, FALSE, sizeof(BlockCount), 2 * n_hits);
    const LoadedUnit *unit = NULL;
    for (size_t i = 0; i < n_hits; i++) {
        const ModelCounter *counter = counter_of(program, &hits[i], &unit);
        if (!counter)
            continue;
        for (uint32_t at = counter->block; at != MODEL_NONE; at = unit->jump_targets[at])
            add(covered, unit->blocks[at], hits[i].count);
    }
    return fold(covered);
}
