#include "plugins/cc/counters.h"

/* Returns the first of the new instructions. */
static LLVMValueRef increment_before(const Ir *ir, const UnitData *data, uint32_t counter,
                                     LLVMValueRef instruction)
{
    LLVMValueRef indices[] = {ir_i32(ir, 0), ir_i32(ir, counter)};
    LLVMValueRef address =
        LLVMConstInBoundsGEP2(LLVMGlobalGetValueType(data->counters), data->counters, indices, 2);
    ir_build_before(ir, instruction);
    LLVMValueRef count = ir_mark_own(ir, LLVMBuildLoad2(ir->builder, ir->i32, address, ""));
    LLVMValueRef raised = LLVMBuildAdd(ir->builder, count, ir_i32(ir, 1), "");
    ir_mark_own(ir, LLVMBuildStore(ir->builder, raised, address));
    return count;
}

static bool is_only_way_in(LLVMValueRef terminator, LLVMBasicBlockRef block)
{
    IR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
        if (LLVMGetUser(use) != terminator)
            return false;
    }
    return true;
}

/* The C API cannot change a phi's incoming block, so this makes a new phi. A switch's several
 * entries for `from` become one. */
static void redirect_phi(const Ir *ir, LLVMValueRef phi, LLVMBasicBlockRef from,
                         LLVMBasicBlockRef via)
{
    ir_build_before(ir, phi);
    LLVMValueRef copy = LLVMBuildPhi(ir->builder, LLVMTypeOf(phi), "");
    bool redirected = false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        if (block != from)
            LLVMAddIncoming(copy, &value, &block, 1);
        else if (!redirected)
            LLVMAddIncoming(copy, &value, &via, 1);
        redirected |= block == from;
    }
    LLVMReplaceAllUsesWith(phi, copy);
    LLVMInstructionEraseFromParent(phi);
}

static LLVMBasicBlockRef split_edge(const Ir *ir, LLVMValueRef terminator, LLVMBasicBlockRef target)
{
    LLVMBasicBlockRef from = LLVMGetInstructionParent(terminator);
    LLVMBasicBlockRef via = ir_block_after(ir, from);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        if (LLVMGetSuccessor(terminator, i) == target)
            LLVMSetSuccessor(terminator, i, via);
    }
    LLVMPositionBuilderAtEnd(ir->builder, via);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(terminator));
    LLVMBuildBr(ir->builder, target);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(target), next; LLVMIsAPHINode(phi);
         phi = next) {
        next = LLVMGetNextInstruction(phi);
        redirect_phi(ir, phi, from, via);
    }
    return via;
}

void counters_insert(const Ir *ir, const UnitData *data, const InstrumentedFunction *instrumented)
{
    SourceFunction *source = instrumented->source;
    source->body = increment_before(ir, data, instrumented->first_counter, source->body);
    for (unsigned i = 0; i < instrumented->counters->len; i++) {
        CounterPlace place = g_array_index(instrumented->counters, CounterPlace, i);
        if (place.terminator && !is_only_way_in(place.terminator, place.block))
            place.block = split_edge(ir, place.terminator, place.block);
        LLVMValueRef start = LLVMGetFirstInstruction(place.block);
        while (LLVMIsAPHINode(start) || LLVMIsALandingPadInst(start))
            start = LLVMGetNextInstruction(start);
        increment_before(ir, data, instrumented->first_counter + 1 + i, start);
    }
}
