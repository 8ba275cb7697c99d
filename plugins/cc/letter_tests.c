#include "plugins/cc/letter_tests.h"

#include "plugins/cc/comparison.h"

/* For one side of one test. */
#define VALUES_MAX 48
#define LOADS_MAX 4

/* A search backwards from a value, through all that keeps it a letter. */
typedef struct {
    GPtrArray *visited;
    GPtrArray *loads;
    LLVMValueRef difference; /* the last subtraction of two variables that it has met */
} Walk;

static void follow(Walk *walk, LLVMValueRef value);

static void follow_variable(Walk *walk, LLVMValueRef variable)
{
    IR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == variable)
            follow(walk, LLVMGetOperand(user, 0));
    }
}

/* A table that is indexed by a letter, such as one of lower case, gives that letter. */
static void follow_load(Walk *walk, LLVMValueRef load)
{
    LLVMValueRef address = LLVMGetOperand(load, 0);
    if (LLVMIsAAllocaInst(address)) {
        follow_variable(walk, address);
        return;
    }
    unsigned known = walk->loads->len;
    if (LLVMIsAGetElementPtrInst(address))
        follow(walk, LLVMGetOperand(address, (unsigned)LLVMGetNumOperands(address) - 1));
    if (walk->loads->len == known && LLVMGetIntTypeWidth(LLVMTypeOf(load)) == 8 &&
        LLVMGetPointerAddressSpace(LLVMTypeOf(address)) == 0)
        g_ptr_array_add(walk->loads, load);
}

static void follow_arithmetic(Walk *walk, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
        follow(walk, LLVMGetOperand(value, 0));
    else if (opcode == LLVMSub || opcode == LLVMXor)
        walk->difference = value;
}

static void follow(Walk *walk, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value) || !comparison_is_word(value) ||
        walk->visited->len == VALUES_MAX || g_ptr_array_find(walk->visited, value, NULL))
        return;
    g_ptr_array_add(walk->visited, value);
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMLoad:
        follow_load(walk, value);
        break;
    case LLVMCall:
        if (LLVMGetNumArgOperands(value) == 1)
            follow(walk, LLVMGetOperand(value, 0));
        break;
    case LLVMAdd:
    case LLVMSub:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        follow_arithmetic(walk, value);
        break;
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
    case LLVMSelect:
    case LLVMPHI:
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            follow(walk, LLVMGetOperand(value, (unsigned)i));
        break;
    default:
        break;
    }
}

/* The caller gets `loads`. */
static Walk walk_from(LLVMValueRef value)
{
    Walk walk = {g_ptr_array_new(), g_ptr_array_new(), NULL};
    follow(&walk, value);
    g_clear_pointer(&walk.visited, g_ptr_array_unref);
    return walk;
}

/* The instruction whose two operands are compared in effect; NULL if there is none. */
static LLVMValueRef find_pair(LLVMValueRef compare)
{
    LLVMValueRef second = LLVMGetOperand(compare, 1);
    if (!LLVMIsAConstant(second))
        return compare;
    if (!LLVMIsNull(second))
        return NULL;
    Walk walk = walk_from(LLVMGetOperand(compare, 0));
    g_ptr_array_unref(walk.loads);
    return walk.difference;
}

static bool has_few(const GPtrArray *loads)
{
    return loads->len > 0 && loads->len <= LOADS_MAX;
}

LetterTest *letter_test_find(LLVMValueRef instruction)
{
    if (!LLVMIsAICmpInst(instruction) || !comparison_is_equality(instruction))
        return NULL;
    LLVMValueRef pair = find_pair(instruction);
    if (!pair)
        return NULL;
    LetterTest *test = g_new(LetterTest, 1);
    test->compare = instruction;
    for (unsigned side = 0; side < 2; side++)
        test->loads[side] = walk_from(LLVMGetOperand(pair, side)).loads;
    if (has_few(test->loads[0]) && has_few(test->loads[1]))
        return test;
    letter_test_free(test);
    return NULL;
}

void letter_test_free(LetterTest *test)
{
    g_ptr_array_unref(test->loads[0]);
    g_ptr_array_unref(test->loads[1]);
    g_free(test);
}
