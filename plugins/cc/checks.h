/* The switches through which a check is bypassed with no rebuild: see plugins/wire/checks.h.
 *
 * A branch's switch is part of its test, and adds no block. That of a comparison guards a call of
 * the runtime, which sees both operands and may have them taken as equal. */
#pragma once

#include "plugins/cc/unit_data.h"

/* Whether a conditional branch gets a switch. The test of a loop gets none. */
bool checks_switch_branch(LLVMValueRef branch);

/* Whether the instruction tells if two values are equal. Neither may be a constant, unless the
 * other looks like a checksum. */
bool checks_switch_comparison(LLVMValueRef instruction);

/* Which target a branch takes if such a comparison, just before it, finds its operands equal: 0 or
 * 1; or -1 if it tests something else. */
int checks_target_if_equal(LLVMValueRef branch);

void checks_insert(const Ir *ir, const UnitData *data, const CheckPlace *check);
