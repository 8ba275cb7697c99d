/* Checksums that are computed over the data and their own field, and must then come to a constant,
 * as in Modbus or IP. Nothing is there to be copied into the input, so the last bytes that the sum
 * covers are solved for. Private to core/engine. */
#pragma once

#include "core/engine/comparison_probe.h"
#include "core/engine/stored_value.h"

/* Whether the check compares with a constant, which is then its second operand. */
bool residue_is_tested_by(const Program *program, uint32_t check);

/* Both give Patch for bytes that end at `last`, the last on which the sum depends. `seen` is what
 * the input compares as it is. The first is for sums of bytes or words, and runs nothing. The
 * second is for sums that are linear in the bits, as any CRC is, and flips each bit in turn. */
GArray *residue_solve_sum(const GByteArray *input, const CheckComparison *seen, size_t last);
GArray *residue_solve_bits(ComparisonProbe *probe, const GByteArray *input, Occurrence occurrence,
                           const CheckComparison *seen, size_t last);
