/* The checksums that campaigns have recognised, and the blocks that seeds run only because a check
 * is bypassed. Checks and blocks are indices into one program, which each query names; see
 * corpus.h. */
#pragma once

#include "core/program/checks.h"
#include "core/store/store.h"

typedef struct {
    uint64_t mutants;  /* that have run since it was recognised */
    uint64_t failed;   /* of those: they die there unless it is bypassed */
    uint64_t repaired; /* inputs that were worth keeping, as the next one */
    uint64_t unrepaired;
} ChecksumCounts;

void checksum_counts_add(ChecksumCounts *sum, ChecksumCounts more);

/* One checksum at one point. */
typedef struct {
    const char *point; /* interned */
    Checksum checksum;
    ChecksumCounts counts;
} ChecksumRow;

/* Of ChecksumRow. */
GArray *checksums_rows(Store *store, const Program *program, GError **error);

/* Of Checksum, each once. */
GArray *checksums_list(Store *store, const Program *program, GError **error);

/* Adds the row, or its counts to those that are there. */
bool checksums_add(Store *store, const Program *program, const ChecksumRow *row, GError **error);

/* Makes the rows that hold in the program its own, and forgets the others. */
bool checksums_move_to(Store *store, const Program *program, GError **error);

/* What one seed runs only by force. Both members are NULL if there is nothing. */
typedef struct {
    GArray *blocks; /* sorted uint32_t, none of them among the seed's own */
    GArray *checks; /* sorted uint32_t: those that were forced */
} OpenedBlocks;

void opened_blocks_clear(OpenedBlocks *opened);

bool opened_blocks_get(Store *store, const Program *program, int64_t seed, OpenedBlocks *opened,
                       GError **error);
bool opened_blocks_set(Store *store, const Program *program, int64_t seed, OpenedBlocks opened,
                       GError **error);

/* Of int64_t: the seeds that have any. */
GArray *opened_blocks_seeds(Store *store, const Program *program, GError **error);
