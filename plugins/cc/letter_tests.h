/* Finds the tests with which a loop compares two strings a letter at a time, as in
 * `while (*a && lower(*a) == *b)`. The two letters say little to a fuzzer, but their addresses give
 * it the whole keyword. */
#pragma once

#include "plugins/cc/ir.h"

/* For each side, the loads of a byte from which its letter may come. */
typedef struct {
    LLVMValueRef compare;
    GPtrArray *loads[2];
} LetterTest;

/* NULL unless the instruction tests two such letters for equality, or their difference for zero. */
LetterTest *letter_test_find(LLVMValueRef instruction);
void letter_test_free(LetterTest *test);
