#include "core/coverage/bypassed.h"

#include "core/coverage/known.h"
#include "core/program/blocks.h"

static uint64_t count_mutants(const GArray *rows)
{
    uint64_t count = 0;
    for (unsigned i = 0; rows && i < rows->len; i++)
        count += g_array_index(rows, ChecksumRow, i).counts.mutants;
    return count;
}

static bool are_same(const GArray *a, const GArray *b)
{
    if (a->len != b->len)
        return false;
    for (unsigned i = 0; i < a->len; i++) {
        Bypass left = g_array_index(a, Bypass, i), right = g_array_index(b, Bypass, i);
        if (left.check != right.check || left.action != right.action ||
            left.is_checksum != right.is_checksum)
            return false;
    }
    return true;
}

/* What they have opened counts only while those checks are bypassed. */
static bool mark_for_reading(Reach *reach, Store *store, GError **error)
{
    g_autoptr(GArray) ids = opened_blocks_seeds(store, reach_program(reach), error);
    for (unsigned i = 0; ids && i < ids->len; i++) {
        KnownSeed *seed = g_hash_table_lookup(reach->seeds, &g_array_index(ids, int64_t, i));
        if (seed)
            seed->n_own_blocks = UINT64_MAX;
    }
    return ids != NULL;
}

bool known_bypasses_read(Reach *reach, const Config *config, Store *store, bool *changed,
                         GError **error)
{
    const Program *program = reach_program(reach);
    g_autoptr(GArray) checksums = checksums_list(store, program, error);
    GArray *rows = checksums ? checksums_rows(store, program, error) : NULL;
    if (!rows)
        return false;
    g_clear_pointer(&reach->checksum_rows, g_array_unref);
    reach->checksum_rows = rows;
    GArray *bypasses = bypasses_list(program, config, checksums);
    *changed = !are_same(reach->bypasses, bypasses);
    g_array_unref(reach->bypasses);
    reach->bypasses = bypasses;
    /* The shares settle, so views need not follow every count. */
    if (*changed || count_mutants(rows) > 2 * reach->mutants_shown) {
        reach->mutants_shown = count_mutants(rows);
        reach->bypass_revision++;
    }
    return !*changed || mark_for_reading(reach, store, error);
}

static bool are_all_forced(const GArray *bypasses, const GArray *checks)
{
    for (unsigned i = 0; i < checks->len; i++) {
        if (!bypasses_force(bypasses, g_array_index(checks, uint32_t, i)))
            return false;
    }
    return true;
}

bool known_seed_add_opened(const Reach *reach, Store *store, KnownSeed *seed, GError **error)
{
    opened_blocks_clear(&seed->opened);
    if (!bypasses_force_any(reach->bypasses))
        return true;
    if (!opened_blocks_get(store, reach_program(reach), seed->id, &seed->opened, error))
        return false;
    if (!seed->opened.blocks || !are_all_forced(reach->bypasses, seed->opened.checks)) {
        opened_blocks_clear(&seed->opened);
        return true;
    }
    g_autoptr(GArray) own = seed->blocks;
    seed->blocks = blocks_union(own, seed->opened.blocks);
    return true;
}

const GArray *reach_bypasses(const Reach *reach)
{
    return reach->bypasses;
}

ChecksumCounts reach_checksum_counts(const Reach *reach, uint32_t check, const char *point)
{
    ChecksumCounts sum = {0};
    for (unsigned i = 0; reach->checksum_rows && i < reach->checksum_rows->len; i++) {
        const ChecksumRow *row = &g_array_index(reach->checksum_rows, ChecksumRow, i);
        bool is_wanted = point ? g_str_equal(row->point, point) : row->counts.failed > 0;
        if (row->checksum.check == check && is_wanted)
            checksum_counts_add(&sum, row->counts);
    }
    return sum;
}

double checksum_failing_share(ChecksumCounts counts)
{
    return counts.mutants ? MIN((double)counts.failed / (double)counts.mutants, 1) : 0;
}

static GPtrArray *list_seeds(const Reach *reach, const char *point)
{
    GPtrArray *seeds = g_ptr_array_new();
    for (unsigned i = 0; bypasses_force_any(reach->bypasses) && i < reach->points->len; i++) {
        const KnownPoint *known = reach->points->pdata[i];
        if (!point || known_point_has_name(known, point))
            g_ptr_array_extend(seeds, known->seeds, NULL, NULL);
    }
    return seeds;
}

/* A store may be damaged, so blocks are checked against `n_blocks`. */
static void count_blocks(uint32_t *counts, uint32_t n_blocks, const GArray *blocks)
{
    for (unsigned i = 0; blocks && i < blocks->len; i++) {
        if (g_array_index(blocks, uint32_t, i) < n_blocks)
            counts[g_array_index(blocks, uint32_t, i)]++;
    }
}

bool *reach_bypassed_blocks(const Reach *reach, const char *point)
{
    uint32_t n_blocks = program_n_blocks(reach_program(reach));
    g_autoptr(GPtrArray) seeds = list_seeds(reach, point);
    g_autofree uint32_t *running = g_new0(uint32_t, n_blocks + 1);
    g_autofree uint32_t *forced = g_new0(uint32_t, n_blocks + 1);
    for (unsigned i = 0; i < seeds->len; i++) {
        const KnownSeed *seed = seeds->pdata[i];
        count_blocks(running, n_blocks, seed->blocks);
        count_blocks(forced, n_blocks, seed->opened.blocks);
    }
    bool *is_bypassed = g_new0(bool, n_blocks + 1);
    for (uint32_t block = 0; block < n_blocks; block++)
        is_bypassed[block] = forced[block] > 0 && forced[block] >= running[block];
    return is_bypassed;
}

uint32_t reach_count_opened_by(const Reach *reach, uint32_t check)
{
    uint32_t n_blocks = program_n_blocks(reach_program(reach));
    g_autoptr(GPtrArray) seeds = list_seeds(reach, NULL);
    g_autofree uint32_t *opened = g_new0(uint32_t, n_blocks + 1);
    for (unsigned i = 0; i < seeds->len; i++) {
        const KnownSeed *seed = seeds->pdata[i];
        if (seed->opened.checks && blocks_contain(seed->opened.checks, check))
            count_blocks(opened, n_blocks, seed->opened.blocks);
    }
    g_autofree bool *is_bypassed = reach_bypassed_blocks(reach, NULL);
    uint32_t count = 0;
    for (uint32_t block = 0; block < n_blocks; block++)
        count += opened[block] && is_bypassed[block] &&
                 !(reach->coverage_index->marks[block] & MARK_HOST);
    return count;
}
