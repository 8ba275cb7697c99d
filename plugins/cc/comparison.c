#include "plugins/cc/comparison.h"

#include <string.h>

static const ByteComparer byte_comparers[] = {
    {"memcmp", 0, 1, 2, false, true},
    {"bcmp", 0, 1, 2, false, true},
    {"memmem", 0, 2, 3, false, false},
    {"CRYPTO_memcmp", 0, 1, 2, false, true},
    {"strcmp", 0, 1, -1, true, true},
    {"strncmp", 0, 1, 2, true, true},
    {"strcasecmp", 0, 1, -1, true, true},
    {"strncasecmp", 0, 1, 2, true, true},
    {"strcoll", 0, 1, -1, true, true},
    {"strstr", 0, 1, -1, true, false},
    {"strcasestr", 0, 1, -1, true, false},
    {"g_strcmp0", 0, 1, -1, true, true},
    {"g_str_has_prefix", 0, 1, -1, true, false},
    {"g_ascii_strcasecmp", 0, 1, -1, true, true},
    {"g_ascii_strncasecmp", 0, 1, 2, true, true},
    {"xmlStrcmp", 0, 1, -1, true, true},
    {"xmlStrncmp", 0, 1, 2, true, true},
    {"xmlStrEqual", 0, 1, -1, true, false},
};

static bool has_argument(LLVMValueRef call, int position, LLVMTypeKind kind)
{
    return position < (int)LLVMGetNumArgOperands(call) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, position))) == kind;
}

const ByteComparer *comparison_byte_comparer(LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    for (size_t i = 0; callee && i < G_N_ELEMENTS(byte_comparers); i++) {
        const ByteComparer *known = &byte_comparers[i];
        if (strcmp(ir_name(callee), known->name) == 0 &&
            has_argument(call, known->first, LLVMPointerTypeKind) &&
            has_argument(call, known->second, LLVMPointerTypeKind) &&
            (known->limit < 0 || has_argument(call, known->limit, LLVMIntegerTypeKind)))
            return known;
    }
    return NULL;
}

void comparison_build_byte_args(const Ir *ir, LLVMValueRef call, LLVMValueRef *args)
{
    const ByteComparer *comparer = comparison_byte_comparer(call);
    args[0] = ir_build_pointer(ir, LLVMGetOperand(call, comparer->first));
    args[1] = ir_build_pointer(ir, LLVMGetOperand(call, comparer->second));
    args[2] = LLVMConstAllOnes(ir->i64);
    if (comparer->limit >= 0)
        args[2] = LLVMBuildIntCast2(ir->builder, LLVMGetOperand(call, comparer->limit), ir->i64,
                                    false, "");
    args[3] = ir_i32(ir, comparer->is_text);
}

bool comparison_is_word(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64;
}

static unsigned bytes_for_bits(unsigned bits)
{
    unsigned bytes = 1;
    while (bytes < 8 && bytes * 8 < bits)
        bytes *= 2;
    return bytes;
}

unsigned comparison_width(LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value)) {
        int64_t number = LLVMConstIntGetSExtValue(value);
        return bytes_for_bits(number < 0 ? g_bit_storage(~number) + 1 : g_bit_storage(number));
    }
    if (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        return comparison_width(LLVMGetOperand(value, 0));
    if (ir_opcode(value) == LLVMAnd && LLVMIsAConstantInt(LLVMGetOperand(value, 1))) {
        uint64_t mask = LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
        return MIN(bytes_for_bits(g_bit_storage(mask)), comparison_width(LLVMGetOperand(value, 0)));
    }
    return bytes_for_bits(LLVMGetIntTypeWidth(LLVMTypeOf(value)));
}

bool comparison_is_equality(LLVMValueRef compare)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
    return predicate == LLVMIntEQ || predicate == LLVMIntNE;
}

bool comparison_is_loop_test(LLVMValueRef instruction)
{
    static const char *const tests[] = {"for.cond", "while.cond", "do.cond", NULL};
    return ir_block_is_named(LLVMGetInstructionParent(instruction), tests);
}

bool comparison_is_from_pointers(LLVMValueRef value)
{
    if (ir_opcode(value) == LLVMSDiv)
        value = LLVMGetOperand(value, 0);
    if (ir_opcode(value) == LLVMSub)
        value = LLVMGetOperand(value, 0);
    return ir_opcode(value) == LLVMPtrToInt;
}

static bool operand_is_telling(LLVMValueRef value, bool is_equality)
{
    if (!LLVMIsAConstantInt(value))
        return comparison_width(value) > 1 && !comparison_is_from_pointers(value);
    return is_equality ? !LLVMIsNull(value) : comparison_width(value) > 1;
}

bool comparison_helps_fuzzer(LLVMValueRef instruction)
{
    if (!LLVMIsAICmpInst(instruction) && !LLVMIsASwitchInst(instruction))
        return false;
    LLVMValueRef left = LLVMGetOperand(instruction, 0);
    if (!comparison_is_word(left))
        return false;
    if (LLVMIsASwitchInst(instruction))
        return LLVMGetNumSuccessors(instruction) > 1 && comparison_width(left) > 1;
    bool is_equality = comparison_is_equality(instruction);
    return (is_equality || !comparison_is_loop_test(instruction)) &&
           operand_is_telling(left, is_equality) &&
           operand_is_telling(LLVMGetOperand(instruction, 1), is_equality);
}
