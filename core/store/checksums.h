/* The checksums that campaigns have recognised, and the blocks that seeds run only because a check
 * is bypassed. Checks and blocks are indices into one program, which each query names by its id. */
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
GArray *checksums_rows(Store *store, uint64_t program, GError **error);

/* Of Checksum, each once. */
GArray *checksums_list(Store *store, uint64_t program, GError **error);

/* Adds the row, or its counts to those that are there. */
bool checksums_add(Store *store, uint64_t program, const ChecksumRow *row, GError **error);

/* Forgets all that is about other programs. */
bool checksums_forget_others(Store *store, uint64_t program, GError **error);

/* What one seed runs only by force. Both members are NULL if there is nothing. */
typedef struct {
    GArray *blocks; /* sorted uint32_t, none of them among the seed's own */
    GArray *checks; /* sorted uint32_t: those that were forced */
} OpenedBlocks;

void opened_blocks_clear(OpenedBlocks *opened);

bool opened_blocks_get(Store *store, uint64_t program, int64_t seed, OpenedBlocks *opened,
                       GError **error);
bool opened_blocks_set(Store *store, uint64_t program, int64_t seed, OpenedBlocks opened,
                       GError **error);

/* Of int64_t: the seeds that have any. */
GArray *opened_blocks_seeds(Store *store, uint64_t program, GError **error);
