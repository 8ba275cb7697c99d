/* Hooks that report the operands of integer comparisons and switches to the runtime.
 *
 * Each is one piece of inline assembly that tests the unit's flag and jumps to a stub at the end
 * of the section. The stub saves every register, so that the optimiser sees no call and no new
 * block, and a hook that is off costs two instructions. */
#pragma once

#include "plugins/cc/conditions.h"
#include "plugins/cc/letter_tests.h"
#include "plugins/cc/unit_data.h"

/* Adds the code that all of a unit's stubs share. */
void operand_hooks_add_support(const Ir *ir);

/* `instruction` is one that comparison_helps_fuzzer() accepts. */
void operand_hooks_insert(const Ir *ir, LLVMValueRef instruction);

void operand_hooks_insert_letters(const Ir *ir, const LetterTest *test);

/* The same kind of hook, for showing the operands to the user: see plugins/wire/observed.h. */
void operand_hooks_observe(const Ir *ir, const ObservedComparison *observed, uint32_t site);
