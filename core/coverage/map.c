#include "core/coverage/map.h"

#include "core/coverage/internal.h"

typedef struct {
    const uint8_t *marks;
    const Cause *causes;
    uint32_t *counts; /* by a cause's block: how many blocks it accounts for; 0 between sums */
} MapSource;

static void count_coverage(MapSums *sums, uint8_t marks)
{
    if (marks & MARK_HOST)
        sums->host++;
    else if (marks & MARK_SEEDED)
        sums->gained++;
    else if (marks & MARK_REACHABLE)
        sums->reachable++;
    else
        sums->unreached++;
    sums->total++;
}

static void count_cause(MapSums *sums, const Cause *cause, uint32_t *counts)
{
    MapGap *gap = &sums->gaps[cause->kind];
    uint32_t count = ++counts[cause->block->index];
    if (count > gap->blocks_of_largest) {
        gap->largest = *cause;
        gap->blocks_of_largest = count;
    }
    gap->blocks++;
    sums->unfuzzed++;
}

/* Of the functions in `count` rows. */
static MapSums sum_up(const MapSource *source, const MapRow *rows, size_t count)
{
    MapSums sums = {0};
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(uint32_t));
    for (size_t row = 0; row < count; row++) {
        const Function *function = rows[row].function;
        for (uint32_t i = 0; function && i < function->n_blocks; i++) {
            const Cause *cause = &source->causes[function->first_block + i];
            count_coverage(&sums, source->marks[function->first_block + i]);
            if (!cause->block)
                continue;
            count_cause(&sums, cause, source->counts);
            g_array_append_val(counted, cause->block->index);
        }
    }
    for (unsigned i = 0; i < counted->len; i++)
        source->counts[g_array_index(counted, uint32_t, i)] = 0;
    return sums;
}

static GArray *list_rows(const Program *program)
{
    GArray *rows = g_array_new(false, false, sizeof(MapRow));
    MapRow row = {0};
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (!function->is_library)
            continue;
        if (g_strcmp0(row.file, function->file) != 0) {
            row = (MapRow){.file = function->file, .file_row = rows->len};
            g_array_append_val(rows, row);
        }
        row.function = function;
        g_array_append_val(rows, row);
        g_array_index(rows, MapRow, row.file_row).n_functions++;
    }
    return rows;
}

LibraryMap *library_map_new(const Reach *reach)
{
    const Program *program = reach_program(reach);
    Cause *causes = causes_find(reach);
    g_autofree uint32_t *counts = g_new0(uint32_t, program_n_blocks(program) + 1);
    const MapSource source = {reach_coverage_index(reach)->marks, causes, counts};
    LibraryMap *map = g_new0(LibraryMap, 1);
    map->rows = list_rows(program);
    map->causes = causes;
    MapRow *rows = (MapRow *)map->rows->data;
    for (unsigned i = 0; i < map->rows->len; i++)
        rows[i].sums = sum_up(&source, &rows[i], 1 + rows[i].n_functions);
    map->library = sum_up(&source, rows, map->rows->len);
    return map;
}

void library_map_free(LibraryMap *map)
{
    if (!map)
        return;
    g_array_unref(map->rows);
    g_free(map->causes);
    g_free(map);
}

const MapRow *library_map_row(const LibraryMap *map, size_t index)
{
    return &g_array_index(map->rows, MapRow, index);
}

unsigned map_list_gaps(const MapSums *sums, const MapGap *gaps[CAUSE_KIND_COUNT])
{
    unsigned count = 0;
    for (const MapGap *gap = sums->gaps; gap < sums->gaps + CAUSE_KIND_COUNT; gap++) {
        if (gap->blocks == 0)
            continue;
        unsigned place = count++;
        for (; place > 0 && gaps[place - 1]->blocks < gap->blocks; place--)
            gaps[place] = gaps[place - 1];
        gaps[place] = gap;
    }
    return count;
}

/* `places` maps a cause's block to its index in `list`, plus 1. */
static void tally_cause(GArray *list, GHashTable *places, const Cause *cause)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(places, cause->block));
    if (place == 0) {
        g_array_append_val(list, ((MapCause){*cause, 0}));
        place = list->len;
        g_hash_table_insert(places, (void *)cause->block, GUINT_TO_POINTER(place));
    }
    g_array_index(list, MapCause, place - 1).blocks++;
}

static int compare_causes(const void *left, const void *right)
{
    const MapCause *a = left, *b = right;
    return (a->blocks < b->blocks) - (a->blocks > b->blocks);
}

GArray *map_list_causes(const LibraryMap *map, const MapRow *row)
{
    const MapRow *rows = row ? row : (const MapRow *)map->rows->data;
    size_t count = row ? 1 + row->n_functions : map->rows->len;
    GArray *list = g_array_new(false, false, sizeof(MapCause));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const Function *function = rows[i].function;
        for (uint32_t j = 0; function && j < function->n_blocks; j++) {
            if (map->causes[function->first_block + j].block)
                tally_cause(list, places, &map->causes[function->first_block + j]);
        }
    }
    g_array_sort(list, compare_causes);
    return list;
}

char *map_describe_sums(const MapSums *sums)
{
    GString *text = g_string_new(NULL);
    uint32_t uncovered = sums->reachable + sums->unreached;
    g_string_printf(text, "%u of %u blocks are not fuzzed", sums->unfuzzed, sums->total);
    if (sums->unfuzzed > uncovered)
        g_string_append_printf(text, "; the hosts alone cover %u of those",
                               sums->unfuzzed - uncovered);
    return g_string_free(text, false);
}

char *map_describe_gap(const MapGap *gap)
{
    const char *phrase = cause_kind_phrase(gap->largest.kind);
    g_autofree char *place = cause_place(&gap->largest);
    if (gap->blocks_of_largest == gap->blocks)
        return g_strdup_printf("%s: %s", phrase, place);
    return g_strdup_printf("%s, %u of them at %s", phrase, gap->blocks_of_largest, place);
}
