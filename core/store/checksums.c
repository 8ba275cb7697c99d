#include "core/store/checksums.h"

#include "core/store/connection.h"
#include "core/store/renumbering.h"

void checksum_counts_add(ChecksumCounts *sum, ChecksumCounts more)
{
    sum->mutants += more.mutants;
    sum->failed += more.failed;
    sum->repaired += more.repaired;
    sum->unrepaired += more.unrepaired;
}

/* Its check is PROGRAM_NONE if the row does not hold in the program. */
static Checksum read_checksum(Store *store, const Query *query, const Program *program)
{
    return (Checksum){renumbering_read_one(store, query, program, "number", NUMBERED_CHECK),
                      (StoredSide)query_int(query, "stored")};
}

GArray *checksums_rows(Store *store, const Program *program, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT * FROM checksums ORDER BY number, point");
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(ChecksumRow));
    while (query_next(query)) {
        ChecksumRow row = {
            .point = g_intern_string(query_text(query, "point")),
            .checksum = read_checksum(store, query, program),
            .counts.mutants = (uint64_t)query_int(query, "mutants"),
            .counts.failed = (uint64_t)query_int(query, "failed"),
            .counts.repaired = (uint64_t)query_int(query, "repaired"),
            .counts.unrepaired = (uint64_t)query_int(query, "unrepaired"),
        };
        if (row.checksum.check != PROGRAM_NONE)
            g_array_append_val(rows, row);
    }
    return query_finish(query, error) ? g_steal_pointer(&rows) : NULL;
}

GArray *checksums_list(Store *store, const Program *program, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT program, number, stored FROM checksums GROUP BY program, number");
    g_autoptr(GArray) checksums = g_array_new(false, false, sizeof(Checksum));
    while (query_next(query)) {
        Checksum checksum = read_checksum(store, query, program);
        if (checksum.check != PROGRAM_NONE)
            g_array_append_val(checksums, checksum);
    }
    return query_finish(query, error) ? g_steal_pointer(&checksums) : NULL;
}

bool checksums_add(Store *store, const Program *program, const ChecksumRow *row, GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "INSERT INTO checksums (program, number, point, stored, mutants, failed, repaired,"
        " unrepaired) VALUES (:program, :number, :point, :stored, :mutants, :failed, :repaired,"
        " :unrepaired) ON CONFLICT (program, number, point) DO UPDATE SET"
        " mutants = mutants + :mutants, failed = failed + :failed,"
        " repaired = repaired + :repaired, unrepaired = unrepaired + :unrepaired");
    query_bind(query, ":program", program_id(program));
    query_bind(query, ":number", row->checksum.check);
    query_bind(query, ":point", row->point);
    query_bind(query, ":stored", row->checksum.stored);
    query_bind(query, ":mutants", row->counts.mutants);
    query_bind(query, ":failed", row->counts.failed);
    query_bind(query, ":repaired", row->counts.repaired);
    query_bind(query, ":unrepaired", row->counts.unrepaired);
    return renumbering_note_program(store, program, error) && query_run(query, error);
}

bool checksums_move_to(Store *store, const Program *program, GError **error)
{
    g_autoptr(GArray) rows = checksums_rows(store, program, error);
    if (!rows || !store_begin(store, error))
        return false;
    bool ok = store_run_script(store, "DELETE FROM checksums", error);
    for (unsigned i = 0; ok && i < rows->len; i++)
        ok = checksums_add(store, program, &g_array_index(rows, ChecksumRow, i), error);
    return store_end(store, ok, error);
}

void opened_blocks_clear(OpenedBlocks *opened)
{
    g_clear_pointer(&opened->blocks, g_array_unref);
    g_clear_pointer(&opened->checks, g_array_unref);
}

bool opened_blocks_get(Store *store, const Program *program, int64_t seed, OpenedBlocks *opened,
                       GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT * FROM opened_blocks WHERE seed = :seed");
    query_bind(query, ":seed", seed);
    *opened = (OpenedBlocks){0};
    if (query_next(query) && renumbering_row_holds(store, query, program)) {
        opened->blocks = renumbering_read_list(store, query, program, "blocks", NUMBERED_BLOCK);
        opened->checks = renumbering_read_list(store, query, program, "checks", NUMBERED_CHECK);
    }
    return query_finish(query, error);
}

bool opened_blocks_set(Store *store, const Program *program, int64_t seed, OpenedBlocks opened,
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
    query_bind(query, ":program", program_id(program));
    query_bind(query, ":blocks", opened.blocks);
    query_bind(query, ":checks", opened.checks);
    return renumbering_note_program(store, program, error) && query_run(query, error);
}

GArray *opened_blocks_seeds(Store *store, const Program *program, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT seed, program FROM opened_blocks");
    g_autoptr(GArray) seeds = g_array_new(false, false, sizeof(int64_t));
    while (query_next(query)) {
        int64_t seed = query_int(query, "seed");
        if (renumbering_row_holds(store, query, program))
            g_array_append_val(seeds, seed);
    }
    return query_finish(query, error) ? g_steal_pointer(&seeds) : NULL;
}
