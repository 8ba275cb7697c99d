/* It reads unoptimised code, in which every variable has a slot on the stack, and follows a
 * parameter through those slots without regard to the order of instructions. */
#include "plugins/driver_ir/usage.h"

#include "plugins/driver_ir/libc.h"
#include "plugins/wire/usage.h"

#include <stdio.h>
#include <string.h>

/* How a value follows from the parameter. */
typedef enum {
    KIN_SAME,
    KIN_MOVED,  /* by arithmetic */
    KIN_MEMBER, /* it points into the struct that the parameter points at */
    N_KINS,
} Kin;

/* Which uses of such a value are uses of the parameter. */
static const unsigned carried[N_KINS] = {
    [KIN_SAME] = USE_ANY,
    [KIN_MOVED] = USE_READ | USE_WRITE | USE_ARRAY | USE_MEMBER | USE_STRING | USE_SIZE | USE_INDEX,
    [KIN_MEMBER] = USE_READ | USE_WRITE,
};

typedef struct {
    LLVMValueRef function;
    unsigned position;
    unsigned uses;
    GHashTable *seen[N_KINS];
} Trail;

static void follow(Trail *trail, LLVMValueRef value, Kin kin);

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static void follow_slot(Trail *trail, LLVMValueRef slot, Kin kin)
{
    IR_EACH_USE (use, slot) {
        if (LLVMIsALoadInst(LLVMGetUser(use)))
            follow(trail, LLVMGetUser(use), kin);
    }
}

static unsigned use_of_role(char role)
{
    static const unsigned uses[128] = {
        ['r'] = USE_READ | USE_ARRAY,
        ['w'] = USE_WRITE | USE_ARRAY,
        ['z'] = USE_WRITE | USE_ARRAY | USE_CLEAR,
        ['s'] = USE_READ | USE_ARRAY | USE_STRING,
        ['t'] = USE_READ | USE_ARRAY,
        ['o'] = USE_WRITE | USE_ARRAY,
        ['%'] = USE_READ | USE_ARRAY | USE_STRING | USE_FORMAT,
        ['f'] = USE_FREE,
        ['a'] = USE_SIZE,
    };
    return uses[(int)role] | USE_VALUE;
}

static unsigned follow_call(const Trail *trail, LLVMValueRef call, LLVMValueRef value, Kin kin)
{
    LLVMValueRef callee = ir_callee(call);
    const char *roles = libc_roles(callee);
    unsigned uses = 0;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (LLVMGetOperand(call, i) != value)
            continue;
        if (roles)
            uses |= use_of_role(libc_role(roles, i));
        else if (!callee && is_pointer(call)) /* a hook for allocating, as a rule */
            uses |= USE_VALUE | USE_SIZE;
        else if (!callee || i >= LLVMCountParams(callee))
            uses |= USE_VALUE;
        else
            printf("C\t%s\t%u\t%s\t%u\t%u\n", ir_name(trail->function), trail->position,
                   ir_name(callee), i, carried[kin]);
    }
    return uses;
}

static bool fails_assertion(LLVMBasicBlockRef block)
{
    IR_EACH_INSTRUCTION (instruction, block) {
        if (ir_calls(instruction, "__assert"))
            return true;
    }
    return false;
}

static bool is_asserted(LLVMValueRef condition)
{
    IR_EACH_USE (use, condition) {
        LLVMValueRef user = LLVMGetUser(use);
        for (unsigned i = 0; LLVMIsABranchInst(user) && i < LLVMGetNumSuccessors(user); i++) {
            if (fails_assertion(LLVMGetSuccessor(user, i)))
                return true;
        }
    }
    return false;
}

static unsigned use_in_comparison(LLVMValueRef compare, LLVMValueRef value)
{
    LLVMValueRef other = LLVMGetOperand(compare, LLVMGetOperand(compare, 0) == value);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
    if (LLVMIsAConstantPointerNull(other))
        return is_asserted(compare) ? 0 : USE_NULL_TEST;
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
    if (!is_equality && !LLVMIsAConstant(other))
        return USE_VALUE | USE_INDEX;
    return is_equality && LLVMIsAConstantInt(other) ? 0 : USE_VALUE;
}

static unsigned follow_address(Trail *trail, LLVMValueRef address, Kin kin)
{
    LLVMValueRef step = LLVMGetOperand(address, 1);
    bool is_member = LLVMGetNumOperands(address) > 2;
    follow(trail, address, is_member ? KIN_MEMBER : MAX(kin, KIN_MOVED));
    return (is_member ? USE_MEMBER : 0) | (LLVMIsNull(step) ? 0 : USE_ARRAY);
}

static unsigned follow_store(Trail *trail, LLVMValueRef store, LLVMValueRef value, Kin kin)
{
    LLVMValueRef place = LLVMGetOperand(store, 1);
    if (place == value)
        return USE_WRITE;
    if (!LLVMIsAAllocaInst(place))
        return USE_KEEP | USE_VALUE;
    follow_slot(trail, place, kin);
    return 0;
}

static unsigned follow_user(Trail *trail, LLVMValueRef user, LLVMValueRef value, Kin kin)
{
    if (ir_is_call(user))
        return follow_call(trail, user, value, kin);
    if (LLVMIsAStoreInst(user))
        return follow_store(trail, user, value, kin);
    if (LLVMIsALoadInst(user))
        return USE_READ | (is_pointer(user) ? USE_MEMBER : 0);
    if (LLVMIsAICmpInst(user))
        return use_in_comparison(user, value);
    if (LLVMIsAGetElementPtrInst(user))
        return LLVMGetOperand(user, 0) == value ? follow_address(trail, user, kin)
                                                : USE_VALUE | USE_INDEX;
    if (LLVMIsACastInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
        follow(trail, user, kin);
        return 0;
    }
    if (LLVMIsABinaryOperator(user))
        follow(trail, user, MAX(kin, KIN_MOVED));
    return LLVMIsASwitchInst(user) ? 0 : USE_VALUE;
}

static void follow(Trail *trail, LLVMValueRef value, Kin kin)
{
    if (!g_hash_table_add(trail->seen[kin], value))
        return;
    IR_EACH_USE (use, value) {
        unsigned uses = follow_user(trail, LLVMGetUser(use), value, kin);
        trail->uses |= uses & carried[kin];
    }
}

static void print_parameter(LLVMValueRef function, unsigned position)
{
    Trail trail = {function, position, 0, {0}};
    for (Kin kin = 0; kin < N_KINS; kin++)
        trail.seen[kin] = g_hash_table_new(NULL, NULL);
    LLVMValueRef parameter = LLVMGetParam(function, position);
    follow(&trail, parameter, KIN_SAME);
    for (Kin kin = 0; kin < N_KINS; kin++)
        g_hash_table_unref(trail.seen[kin]);

    /* A narrow parameter of an old-style definition is named by the value it is cut to. */
    LLVMUseRef use = LLVMGetFirstUse(parameter);
    const char *name = ir_name(*ir_name(parameter) || !use ? parameter : LLVMGetUser(use));
    printf("P\t%s\t%u\t%s\t%u\n", ir_name(function), position, name, trail.uses);
}

/* clang's own blocks have a dot in their names, or one of a few words. */
static bool is_label(LLVMBasicBlockRef block)
{
    const char *name = LLVMGetBasicBlockName(block);
    return *name && !strchr(name, '.') && !g_str_has_prefix(name, "entry") &&
           !g_str_has_prefix(name, "return") && !g_str_has_prefix(name, "cleanup");
}

/* Failures return early, or behind a label; so the last return before any label is success. */
static void print_status(LLVMValueRef function)
{
    LLVMValueRef last = NULL;
    IR_EACH_BLOCK (block, function) {
        if (last && is_label(block))
            break;
        IR_EACH_INSTRUCTION (instruction, block) {
            bool sets_result = LLVMIsAStoreInst(instruction) &&
                               g_str_equal(ir_name(LLVMGetOperand(instruction, 1)), "retval");
            if (sets_result ||
                (!last && LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction)))
                last = LLVMGetOperand(instruction, 0);
        }
    }
    if (last && LLVMIsAConstantInt(last) && LLVMGetIntTypeWidth(LLVMTypeOf(last)) <= 64)
        printf("R\t%s\t%lld\n", ir_name(function), LLVMConstIntGetSExtValue(last));
}

void usage_print(const Ir *ir)
{
    IR_EACH_FUNCTION (function, ir->module) {
        if (LLVMIsDeclaration(function) || libc_roles(function))
            continue;
        print_status(function);
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            print_parameter(function, i);
    }
}
