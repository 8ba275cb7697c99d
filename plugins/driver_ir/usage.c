/* It reads unoptimised code, in which every variable has a slot on the stack, and follows a
 * parameter through those slots without regard to the order of instructions. */
#include "plugins/driver_ir/usage.h"

#include "plugins/driver_ir/libc.h"
#include "plugins/wire/usage.h"

#include <stdio.h>
#include <string.h>

/* How a value follows from the parameter. */
typedef enum {
    DERIVED_SAME,
    DERIVED_MOVED,  /* by arithmetic */
    DERIVED_MEMBER, /* it points into the struct that the parameter points at */
    N_DERIVATIONS,
} Derivation;

/* Which uses of such a value are uses of the parameter. */
static const unsigned carried[N_DERIVATIONS] = {
    [DERIVED_SAME] = USE_ANY,
    [DERIVED_MOVED] =
        USE_READ | USE_WRITE | USE_ARRAY | USE_MEMBER | USE_STRING | USE_SIZE | USE_INDEX,
    [DERIVED_MEMBER] = USE_READ | USE_WRITE,
};

typedef struct {
    LLVMValueRef function;
    unsigned position;
    unsigned uses;
    GHashTable *seen[N_DERIVATIONS];
} ParameterWalk;

static void follow(ParameterWalk *walk, LLVMValueRef value, Derivation derivation);

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static void follow_slot(ParameterWalk *walk, LLVMValueRef slot, Derivation derivation)
{
    IR_EACH_USE (use, slot) {
        if (LLVMIsALoadInst(LLVMGetUser(use)))
            follow(walk, LLVMGetUser(use), derivation);
    }
}

static unsigned use_of_role(char role)
{
    static const unsigned uses[128] = {
        ['r'] = USE_READ | USE_ARRAY,
        ['w'] = USE_WRITE | USE_ARRAY,
        ['z'] = USE_WRITE | USE_ARRAY | USE_CLEAR,
        ['s'] = USE_READ | USE_ARRAY | USE_STRING,
        ['p'] = USE_READ | USE_ARRAY | USE_STRING | USE_PATH,
        ['t'] = USE_READ | USE_ARRAY,
        ['o'] = USE_WRITE | USE_ARRAY,
        ['%'] = USE_READ | USE_ARRAY | USE_STRING | USE_FORMAT,
        ['f'] = USE_FREE,
        ['a'] = USE_SIZE,
    };
    return uses[(int)role] | USE_VALUE;
}

static unsigned follow_call(const ParameterWalk *walk, LLVMValueRef call, LLVMValueRef value,
                            Derivation derivation)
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
            printf("C\t%s\t%u\t%s\t%u\t%u\n", ir_name(walk->function), walk->position,
                   ir_name(callee), i, carried[derivation]);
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
    if (is_equality && LLVMIsAConstantInt(other))
        return 0;
    return USE_VALUE;
}

static unsigned follow_address(ParameterWalk *walk, LLVMValueRef address, Derivation derivation)
{
    LLVMValueRef step = LLVMGetOperand(address, 1);
    bool is_member = LLVMGetNumOperands(address) > 2;
    unsigned uses = 0;
    if (is_member) {
        follow(walk, address, DERIVED_MEMBER);
        uses |= USE_MEMBER;
    } else {
        follow(walk, address, MAX(derivation, DERIVED_MOVED));
    }
    if (!LLVMIsNull(step))
        uses |= USE_ARRAY;
    return uses;
}

static unsigned follow_store(ParameterWalk *walk, LLVMValueRef store, LLVMValueRef value,
                             Derivation derivation)
{
    LLVMValueRef place = LLVMGetOperand(store, 1);
    if (place == value)
        return USE_WRITE;
    if (!LLVMIsAAllocaInst(place))
        return USE_KEEP | USE_VALUE;
    follow_slot(walk, place, derivation);
    return 0;
}

static unsigned follow_user(ParameterWalk *walk, LLVMValueRef user, LLVMValueRef value,
                            Derivation derivation)
{
    if (ir_is_call(user))
        return follow_call(walk, user, value, derivation);
    if (LLVMIsAStoreInst(user))
        return follow_store(walk, user, value, derivation);
    if (LLVMIsALoadInst(user))
        return USE_READ | (is_pointer(user) ? USE_MEMBER : 0);
    if (LLVMIsAICmpInst(user))
        return use_in_comparison(user, value);
    if (LLVMIsAGetElementPtrInst(user)) {
        if (LLVMGetOperand(user, 0) == value)
            return follow_address(walk, user, derivation);
        return USE_VALUE | USE_INDEX;
    }
    if (LLVMIsACastInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
        follow(walk, user, derivation);
        return 0;
    }
    if (LLVMIsABinaryOperator(user))
        follow(walk, user, MAX(derivation, DERIVED_MOVED));
    return LLVMIsASwitchInst(user) ? 0 : USE_VALUE;
}

static void follow(ParameterWalk *walk, LLVMValueRef value, Derivation derivation)
{
    if (!g_hash_table_add(walk->seen[derivation], value))
        return;
    IR_EACH_USE (use, value) {
        unsigned uses = follow_user(walk, LLVMGetUser(use), value, derivation);
        walk->uses |= uses & carried[derivation];
    }
}

static void print_parameter(LLVMValueRef function, unsigned position)
{
    ParameterWalk walk = {function, position, 0, {0}};
    for (Derivation derivation = 0; derivation < N_DERIVATIONS; derivation++)
        walk.seen[derivation] = g_hash_table_new(NULL, NULL);
    LLVMValueRef parameter = LLVMGetParam(function, position);
    follow(&walk, parameter, DERIVED_SAME);
    for (Derivation derivation = 0; derivation < N_DERIVATIONS; derivation++)
        g_hash_table_unref(walk.seen[derivation]);

    /* A narrow parameter of an old-style definition is named by the value it is cut to. */
    LLVMUseRef use = LLVMGetFirstUse(parameter);
    const char *name = ir_name(parameter);
    if (!*name && use)
        name = ir_name(LLVMGetUser(use));
    printf("P\t%s\t%u\t%s\t%u\n", ir_name(function), position, name, walk.uses);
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
