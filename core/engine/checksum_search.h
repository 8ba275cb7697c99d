/* Recognising a checksum by what it does. Names play no part, nor where the sum is computed.
 *
 * A checksum is a comparison that an input passes, in which one operand changes with each of a run
 * of the input's bytes, while the other stays. So the input is run with single bits flipped, and
 * the operands are logged. What is found in that way must also be told from lengths, counts and
 * copies: see is_computed_from(). As the last test, a mutant is repaired. */
#pragma once

#include "core/engine/runner.h"
#include "core/host/bypasses.h"

/* The comparisons in these sorted blocks that `bypasses` does not know as checksums: uint32_t. */
GArray *checksum_search_candidates(const Program *program, const GArray *blocks,
                                   const GArray *bypasses);

/* Of Checksum: those among `candidates` that show with these values. `bypasses` are forced
 * meanwhile. A checksum inside one that is not among them yet stays hidden: search again. */
GArray *checksum_search(Runner *runner, const GArray *bypasses, const ArgValues *values,
                        const GArray *candidates);
