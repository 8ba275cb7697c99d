#include "plugins/cc/forced_inlining.h"

#define FORCED "alwaysinline"
#define SMALL_BLOCKS 16
#define COPIED_BLOCKS_MAX 100

static bool is_forced(LLVMValueRef function)
{
    return function && ir_attribute(function, LLVMAttributeFunctionIndex, FORCED);
}

static size_t count_uses(LLVMValueRef function)
{
    size_t count = 0;
    IR_EACH_USE (use, function)
        count++;
    return count;
}

/* Decides on a function after its callees, and returns the blocks that it adds to each caller.
 * `added` has that result for the functions that have been met. */
static size_t limit_function(const Ir *ir, LLVMValueRef function, GHashTable *added)
{
    if (g_hash_table_contains(added, function))
        return GPOINTER_TO_SIZE(g_hash_table_lookup(added, function));
    g_hash_table_insert(added, function, GSIZE_TO_POINTER(0));
    size_t blocks = LLVMCountBasicBlocks(function);
    IR_EACH_BLOCK (block, function) {
        IR_EACH_INSTRUCTION (instruction, block) {
            if (is_forced(ir_callee(instruction)))
                blocks += limit_function(ir, ir_callee(instruction), added);
        }
    }
    size_t uses = count_uses(function);
    if (blocks > SMALL_BLOCKS && blocks * uses > COPIED_BLOCKS_MAX && ir_is_local(function)) {
        ir_remove_attribute(function, FORCED);
        ir_add_attribute(ir, function, "noinline", 0);
        return 0;
    }
    /* Its first block merges with the caller's. */
    size_t further = MAX(blocks, 1) - 1;
    g_hash_table_insert(added, function, GSIZE_TO_POINTER(further));
    return further;
}

void forced_inlining_limit(const Ir *ir)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    IR_EACH_FUNCTION (function, ir->module) {
        if (is_forced(function))
            limit_function(ir, function, added);
    }
}
