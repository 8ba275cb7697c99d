#include "core/store/checksums.h"

#include "core/store/query.h"

void checksum_counts_add(ChecksumCounts *sum, ChecksumCounts more)
{
    sum->mutants += more.mutants;
    sum->failed += more.failed;
    sum->repaired += more.repaired;
    sum->unrepaired += more.unrepaired;
}

static Checksum read_checksum(const Query *query)
{
    return (Checksum){(uint32_t)query_int(query, "number"), (StoredSide)query_int(query, "stored")};
}

GArray *checksums_rows(Store *store, uint64_t program, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM checksums WHERE program = :program ORDER BY number, point");
    query_bind(query, ":program", program);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(ChecksumRow));
    while (query_next(query)) {
        ChecksumRow row = {
            .point = g_intern_string(query_text(query, "point")),
            .checksum = read_checksum(query),
            .counts.mutants = (uint64_t)query_int(query, "mutants"),
            .counts.failed = (uint64_t)query_int(query, "failed"),
            .counts.repaired = (uint64_t)query_int(query, "repaired"),
            .counts.unrepaired = (uint64_t)query_int(query, "unrepaired"),
        };
        g_array_append_val(rows, row);
    }
    return query_finish(query, error) ? g_steal_pointer(&rows) : NULL;
}

GArray *checksums_list(Store *store, uint64_t program, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "SELECT number, stored FROM checksums WHERE program = :program GROUP BY number");
    query_bind(query, ":program", program);
    g_autoptr(GArray) checksums = g_array_new(false, false, sizeof(Checksum));
    while (query_next(query)) {
        Checksum checksum = read_checksum(query);
        g_array_append_val(checksums, checksum);
    }
    return query_finish(query, error) ? g_steal_pointer(&checksums) : NULL;
}

bool checksums_add(Store *store, uint64_t program, const ChecksumRow *row, GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "INSERT INTO checksums (program, number, point, stored, mutants, failed, repaired,"
        " unrepaired) VALUES (:program, :number, :point, :stored, :mutants, :failed, :repaired,"
        " :unrepaired) ON CONFLICT (program, number, point) DO UPDATE SET"
        " mutants = mutants + :mutants, failed = failed + :failed,"
        " repaired = repaired + :repaired, unrepaired = unrepaired + :unrepaired");
    query_bind(query, ":program", program);
    query_bind(query, ":number", row->checksum.check);
    query_bind(query, ":point", row->point);
    query_bind(query, ":stored", row->checksum.stored);
    query_bind(query, ":mutants", row->counts.mutants);
    query_bind(query, ":failed", row->counts.failed);
    query_bind(query, ":repaired", row->counts.repaired);
    query_bind(query, ":unrepaired", row->counts.unrepaired);
    return query_run(query, error);
}

bool checksums_forget_others(Store *store, uint64_t program, GError **error)
{
    g_autoptr(Query) checksums =
        query_new(store, "DELETE FROM checksums WHERE program != :program");
    g_autoptr(Query) blocks =
        query_new(store, "DELETE FROM opened_blocks WHERE program != :program");
    query_bind(checksums, ":program", program);
    query_bind(blocks, ":program", program);
    return query_run(checksums, error) && query_run(blocks, error);
}

void opened_blocks_clear(OpenedBlocks *opened)
{
    g_clear_pointer(&opened->blocks, g_array_unref);
    g_clear_pointer(&opened->checks, g_array_unref);
}

bool opened_blocks_get(Store *store, uint64_t program, int64_t seed, OpenedBlocks *opened,
                       GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM opened_blocks WHERE seed = :seed AND program = :program");
    query_bind(query, ":seed", seed);
    query_bind(query, ":program", program);
    *opened = (OpenedBlocks){0};
    if (query_next(query))
        *opened = (OpenedBlocks){query_array(query, "blocks", sizeof(uint32_t)),
                                 query_array(query, "checks", sizeof(uint32_t))};
    return query_finish(query, error);
}

bool opened_blocks_set(Store *store, uint64_t program, int64_t seed, OpenedBlocks opened,
                       GError **error)
{
    if (!opened.blocks) {
        g_autoptr(Query) removal = query_new(store, "DELETE FROM opened_blocks WHERE seed = :seed");
        query_bind(removal, ":seed", seed);
        return query_run(removal, error);
    }
    g_autoptr(Query) query =
        query_new(store, "INSERT OR REPLACE INTO opened_blocks (seed, program, blocks, checks)"
                         " VALUES (:seed, :program, :blocks, :checks)");
    query_bind(query, ":seed", seed);
    query_bind(query, ":program", program);
    query_bind(query, ":blocks", opened.blocks);
    query_bind(query, ":checks", opened.checks);
    return query_run(query, error);
}

GArray *opened_blocks_seeds(Store *store, uint64_t program, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT seed FROM opened_blocks WHERE program = :program");
    query_bind(query, ":program", program);
    g_autoptr(GArray) seeds = g_array_new(false, false, sizeof(int64_t));
    while (query_next(query)) {
        int64_t seed = query_int(query, "seed");
        g_array_append_val(seeds, seed);
    }
    return query_finish(query, error) ? g_steal_pointer(&seeds) : NULL;
}
