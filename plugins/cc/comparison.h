/* Recognises comparisons, for the model's constants and for the hooks that log operands. */
#pragma once

#include "plugins/cc/ir.h"

/* A library function that compares two runs of bytes. */
typedef struct {
    const char *name;
    int first, second; /* positions of arguments */
    int limit;         /* that of the length, or -1 */
    bool is_text;
    bool is_zero_if_equal;
} ByteComparer;

/* What a call calls, if it is one of those and has fitting arguments; else NULL. */
const ByteComparer *comparison_byte_comparer(LLVMValueRef call);

/* Builds what the hooks take of such a call: both addresses, the limit and `is_text`. */
enum {
    COMPARISON_BYTE_ARGS = 4
};
void comparison_build_byte_args(const Ir *ir, LLVMValueRef call, LLVMValueRef *args);

/* Whether a value is an integer of at most 64 bits. */
bool comparison_is_word(LLVMValueRef value);

/* How many bytes of such an integer carry information: 1, 2, 4 or 8. */
unsigned comparison_width(LLVMValueRef value);

bool comparison_is_equality(LLVMValueRef compare);

/* Whether it lies in the first test of a loop's condition. */
bool comparison_is_loop_test(LLVMValueRef instruction);

/* Whether an integer is an address, or the distance between two. */
bool comparison_is_from_pointers(LLVMValueRef value);

/* Whether knowing the operands of an icmp or a switch could help a fuzzer past it. Those of bytes,
 * zero tests, small limits, pointers and loop bounds do not, and are the ones that run most. */
bool comparison_helps_fuzzer(LLVMValueRef instruction);
