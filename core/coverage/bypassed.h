/* The bypassed checks and the checksums of a Reach, and the code that only bypasses have opened. */
#pragma once

#include "core/coverage/reach.h"
#include "core/host/bypasses.h"
#include "core/store/checksums.h"

/* Of Bypass; it holds until the next refresh. */
const GArray *reach_bypasses(const Reach *reach);

/* At one point, or with NULL at all where mutants have come to fail it. */
ChecksumCounts reach_checksum_counts(const Reach *reach, uint32_t check, const char *point);

/* The part of the mutants that fail, from 0 to 1. */
double checksum_failing_share(ChecksumCounts counts);

/* For each block, whether seeds run it only while a check is forced: those of one point, or with
 * NULL of all. Whether hosts run it is not asked. To be freed with g_free. */
bool *reach_bypassed_blocks(const Reach *reach, const char *point);

/* How many blocks are run only while checks are forced, this one among them. */
uint32_t reach_count_opened_by(const Reach *reach, uint32_t check);
