#include "plugins/cc/checks.h"

#include "plugins/cc/comparison.h"
#include "plugins/wire/unit.h"

#define HOOK_ARGS_MAX 5
#define FOLDING_DEPTH_MAX 8

bool checks_switch_branch(LLVMValueRef branch)
{
    static const char *const bodies[] = {"for.body", "while.body", "do.body", NULL};
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || comparison_is_loop_test(branch))
        return false;
    if (ir_block_is_named(LLVMGetSuccessor(branch, 0), bodies))
        return false;
    return !LLVMIsAConstant(LLVMGetCondition(branch));
}

/* The one instruction that uses the value, apart from changes of its width; or NULL. */
static LLVMValueRef sole_user(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    if (!use || LLVMGetNextUse(use))
        return NULL;
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAZExtInst(user) || LLVMIsASExtInst(user) || LLVMIsATruncInst(user))
        return sole_user(user);
    return user;
}

/* As in `a - b == 0`, and in the `difference |= a ^ b` of a comparison in constant time. */
static bool is_difference(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef user = opcode == LLVMXor || opcode == LLVMSub ? sole_user(instruction) : NULL;
    if (!user)
        return false;
    if (LLVMIsAICmpInst(user))
        return comparison_is_equality(user) && LLVMIsNull(LLVMGetOperand(user, 1));
    if (opcode != LLVMXor || LLVMGetInstructionOpcode(user) != LLVMOr)
        return false;
    LLVMValueRef store = sole_user(user);
    return store && LLVMIsAStoreInst(store) && LLVMIsAAllocaInst(LLVMGetOperand(store, 1));
}

static bool is_variable_word(LLVMValueRef value)
{
    return comparison_is_word(value) && !LLVMIsAConstant(value) &&
           !comparison_is_from_pointers(value);
}

/* What is stored in a local variable that is written once and only read otherwise; or NULL. */
static LLVMValueRef only_value_of(LLVMValueRef variable)
{
    LLVMValueRef value = NULL;
    IR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAStoreInst(user))
            continue;
        if (value)
            return NULL;
        value = LLVMGetOperand(user, 0);
    }
    return value;
}

/* Whether the optimiser may come to know the value. A parameter is never known, as the entry hook
 * may replace it. */
static bool may_fold(LLVMValueRef value, unsigned depth)
{
    if (LLVMIsAConstant(value))
        return true;
    if (depth == FOLDING_DEPTH_MAX || !LLVMIsAInstruction(value))
        return false;
    if (ir_is_call(value)) {
        LLVMValueRef callee = ir_callee(value);
        return callee && (!LLVMIsDeclaration(callee) || LLVMGetIntrinsicID(callee));
    }
    if (LLVMIsALoadInst(value)) {
        LLVMValueRef base = ir_base(LLVMGetOperand(value, 0));
        if (LLVMIsAGlobalVariable(base))
            return LLVMIsGlobalConstant(base);
        LLVMValueRef stored = LLVMIsAAllocaInst(base) ? only_value_of(base) : NULL;
        return stored && may_fold(stored, depth + 1);
    }
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        if (!may_fold(LLVMGetOperand(value, i), depth + 1))
            return false;
    }
    return true;
}

static bool has_name_of_sum(LLVMValueRef value)
{
    static const char *const words[] = {"crc", "sum", "fcs", "lrc"};
    g_autofree char *name = g_ascii_strdown(ir_name(value), -1);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(name, words[i]))
            return true;
    }
    return false;
}

static bool takes_pointer(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) == LLVMPointerTypeKind)
            return true;
    }
    return false;
}

/* Comparisons with a constant are too many for all to get a switch, so names choose among them.
 * Whether one is a checksum is then decided as for any other. */
static bool may_be_sum(LLVMValueRef value, unsigned depth)
{
    if (depth == FOLDING_DEPTH_MAX || !LLVMIsAInstruction(value))
        return false;
    if (ir_is_call(value))
        return ir_callee(value) && has_name_of_sum(ir_callee(value)) && takes_pointer(value);
    if (LLVMIsALoadInst(value)) {
        LLVMValueRef place = LLVMGetOperand(value, 0);
        LLVMValueRef stored = LLVMIsAAllocaInst(place) ? only_value_of(place) : NULL;
        if (stored && may_be_sum(stored, depth + 1))
            return true;
        return has_name_of_sum(place) && !may_fold(value, 0);
    }
    bool has_constant = LLVMIsABinaryOperator(value) && LLVMIsAConstant(LLVMGetOperand(value, 1));
    return (has_constant || LLVMIsACastInst(value)) &&
           may_be_sum(LLVMGetOperand(value, 0), depth + 1);
}

bool checks_switch_comparison(LLVMValueRef instruction)
{
    const ByteComparer *comparer =
        LLVMIsACallInst(instruction) ? comparison_byte_comparer(instruction) : NULL;
    if (comparer)
        return comparer->is_zero_if_equal && comparison_is_word(instruction) &&
               !LLVMIsAConstant(LLVMGetOperand(instruction, comparer->first)) &&
               !LLVMIsAConstant(LLVMGetOperand(instruction, comparer->second));
    bool tests_equality = LLVMIsAICmpInst(instruction) && comparison_is_equality(instruction);
    if (!tests_equality && !is_difference(instruction))
        return false;
    LLVMValueRef left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
    if (comparison_is_loop_test(instruction) || !is_variable_word(left))
        return false;
    if (tests_equality && LLVMIsAConstantInt(right))
        return may_be_sum(left, 0);
    return is_variable_word(right);
}

int checks_target_if_equal(LLVMValueRef branch)
{
    LLVMValueRef test = LLVMGetCondition(branch);
    if (!LLVMIsAICmpInst(test) || !comparison_is_equality(test))
        return -1;
    LLVMValueRef left = LLVMGetOperand(test, 0);
    bool tests_difference = LLVMIsNull(LLVMGetOperand(test, 1)) && LLVMIsAInstruction(left) &&
                            checks_switch_comparison(left);
    if (!tests_difference && !checks_switch_comparison(test))
        return -1;
    return LLVMGetICmpPredicate(test) == LLVMIntEQ ? 0 : 1;
}

static LLVMValueRef build_is_constant(const Ir *ir, LLVMValueRef value)
{
    static const char name[] = "llvm.is.constant";
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return ir_build_call(ir, LLVMGetIntrinsicDeclaration(ir->module, id, &type, 1), &value);
}

static LLVMValueRef build_switch_load(const Ir *ir, LLVMValueRef address)
{
    return ir_mark_own(ir, LLVMBuildLoad2(ir->builder, ir->i8, address, ""));
}

/* A branch that the optimiser can decide loses its switch, since its dead side may call what does
 * not exist. */
static void switch_branch(const Ir *ir, const UnitData *data, const CheckPlace *check)
{
    G_STATIC_ASSERT(VIVO_BRANCH_TRUE == -1 && VIVO_BRANCH_FALSE == 1);
    LLVMValueRef branch = check->instruction;
    LLVMValueRef condition = LLVMGetCondition(branch);
    ir_build_before(ir, branch);
    LLVMValueRef setting = build_switch_load(ir, ir_address(ir, data->checks, check->number));
    LLVMValueRef truth = check->is_negated ? LLVMBuildNot(ir->builder, condition, "") : condition;
    LLVMValueRef number = LLVMBuildZExt(ir->builder, truth, ir->i8, "");
    LLVMValueRef switched = LLVMBuildICmp(ir->builder, check->is_negated ? LLVMIntSLE : LLVMIntSGT,
                                          number, setting, "");
    if (may_fold(condition, 0))
        switched =
            LLVMBuildSelect(ir->builder, build_is_constant(ir, condition), condition, switched, "");
    LLVMSetCondition(branch, switched);
}

/* A function that is always inlined, since the C API cannot split a block. It takes the switch's
 * address and the hook's arguments, and tells whether the operands are to be taken as equal. */
static LLVMValueRef guarded_helper(const Ir *ir, const char *hook, const LLVMValueRef *args,
                                   unsigned n_args)
{
    g_autofree char *name = g_strconcat(hook, ".if", NULL);
    LLVMValueRef helper = LLVMGetNamedFunction(ir->module, name);
    if (helper)
        return helper;
    LLVMTypeRef flag = LLVMInt1TypeInContext(ir->context);
    LLVMTypeRef types[HOOK_ARGS_MAX];
    for (unsigned i = 0; i < n_args; i++)
        types[i] = LLVMTypeOf(args[i]);
    helper = ir_begin_helper(ir, name, LLVMFunctionType(flag, types, n_args, false));
    ir_add_attribute(ir, helper, "alwaysinline", 0);
    LLVMValueRef params[HOOK_ARGS_MAX];
    LLVMGetParams(helper, params);
    LLVMBasicBlockRef on = ir_block_after(ir, LLVMGetEntryBasicBlock(helper));
    LLVMBasicBlockRef off = ir_block_after(ir, on);
    ir_build_unlikely(ir, LLVMBuildIsNotNull(ir->builder, build_switch_load(ir, params[0]), ""), on,
                      off);
    LLVMPositionBuilderAtEnd(ir->builder, on);
    LLVMValueRef answer = ir_build_hook(ir, hook, ir->i32, params, n_args);
    LLVMBuildRet(ir->builder, LLVMBuildIsNotNull(ir->builder, answer, ""));
    LLVMPositionBuilderAtEnd(ir->builder, off);
    LLVMBuildRet(ir->builder, LLVMConstNull(flag));
    return helper;
}

/* Builds two arguments. Sign extension would hide a short value's bytes. */
static void build_word_args(const Ir *ir, LLVMValueRef comparison, LLVMValueRef *args)
{
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    unsigned bits = 8 * MAX(comparison_width(left), comparison_width(right));
    LLVMTypeRef narrow = LLVMIntTypeInContext(ir->context, bits);
    left = LLVMBuildIntCast2(ir->builder, left, narrow, false, "");
    right = LLVMBuildIntCast2(ir->builder, right, narrow, false, "");
    args[0] = LLVMBuildZExtOrBitCast(ir->builder, left, ir->i64, "");
    args[1] = LLVMBuildZExtOrBitCast(ir->builder, right, ir->i64, "");
}

/* The comparison is still made, so that a sanitizer sees what it reads. */
static void switch_comparison(const Ir *ir, const UnitData *data, const CheckPlace *check)
{
    LLVMValueRef comparison = check->instruction;
    LLVMValueRef next = LLVMGetNextInstruction(comparison);
    LLVMValueRef args[HOOK_ARGS_MAX] = {ir_address(ir, data->checks, check->number)};
    ir_build_before(ir, next);
    LLVMValueRef helper;
    if (comparison_byte_comparer(comparison)) {
        comparison_build_byte_args(ir, comparison, args + 1);
        helper = guarded_helper(ir, "__vivo_check_bytes", args, 1 + COMPARISON_BYTE_ARGS);
    } else {
        build_word_args(ir, comparison, args + 1);
        helper = guarded_helper(ir, "__vivo_check_words", args, 1 + 2);
    }

    ir_build_before(ir, next);
    LLVMTypeRef type = LLVMTypeOf(comparison);
    bool is_true_if_equal =
        LLVMIsAICmpInst(comparison) && LLVMGetICmpPredicate(comparison) == LLVMIntEQ;
    LLVMValueRef result =
        LLVMBuildSelect(ir->builder, ir_build_call(ir, helper, args),
                        LLVMConstInt(type, is_true_if_equal, false), LLVMGetUndef(type), "");
    LLVMReplaceAllUsesWith(comparison, result);
    LLVMSetOperand(result, 2, comparison);
}

void checks_insert(const Ir *ir, const UnitData *data, const CheckPlace *check)
{
    if (LLVMIsABranchInst(check->instruction))
        switch_branch(ir, data, check);
    else
        switch_comparison(ir, data, check);
}
