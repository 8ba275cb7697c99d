#include "plugins/cc/deferred_assembly.h"

#include <string.h>

/* Nothing defines it, so a call that was not restored cannot be linked. */
#define PLACEHOLDER "__vivo_deferred_assembly"
#define CODE_ATTRIBUTE "vivo-code"
#define CONSTRAINTS_ATTRIBUTE "vivo-constraints"

static bool is_given_away(LLVMValueRef address)
{
    IR_EACH_USE (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user) || LLVMIsABitCastInst(user)) {
            if (is_given_away(user))
                return true;
        } else if (LLVMIsAStoreInst(user)) {
            if (LLVMGetOperand(user, 0) == address)
                return true;
        } else if (!LLVMIsALoadInst(user) && !LLVMIsAIntrinsicInst(user)) {
            return true;
        }
    }
    return false;
}

static bool gives_local_away(LLVMValueRef function)
{
    IR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
        if (LLVMIsAAllocaInst(instruction) && is_given_away(instruction))
            return true;
    }
    return false;
}

void deferred_assembly_prepare(const Ir *ir)
{
    IR_EACH_FUNCTION (function, ir->module) {
        if (!LLVMIsDeclaration(function) &&
            ir_attribute(function, LLVMAttributeFunctionIndex, "sanitize_address") &&
            gives_local_away(function)) {
            LLVMAddGlobal(ir->module, ir->i8, PLACEHOLDER);
            return;
        }
    }
}

static void set_callee(LLVMValueRef call, LLVMValueRef callee)
{
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, callee);
}

void deferred_assembly_hide(const Ir *ir, LLVMValueRef call, const char *code,
                            const char *constraints)
{
    LLVMValueRef placeholder = LLVMGetNamedGlobal(ir->module, PLACEHOLDER);
    if (!placeholder)
        return;
    set_callee(call, LLVMConstBitCast(placeholder, LLVMTypeOf(LLVMGetCalledValue(call))));
    ir_add_text_attribute(ir, call, CODE_ATTRIBUTE, code);
    ir_add_text_attribute(ir, call, CONSTRAINTS_ATTRIBUTE, constraints);
    ir_add_attribute(ir, call, "nomerge", 0);
}

bool deferred_assembly_is_used(const Ir *ir)
{
    LLVMValueRef placeholder = LLVMGetNamedGlobal(ir->module, PLACEHOLDER);
    return placeholder && LLVMGetFirstUse(placeholder);
}

/* Removes the attribute, and returns its text as a new string; NULL if the call has none. */
static char *take_attribute(LLVMValueRef call, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, name, strlen(name));
    if (!attribute)
        return NULL;
    unsigned length;
    const char *text = LLVMGetStringAttributeValue(attribute, &length);
    char *copy = g_strndup(text, length);
    LLVMRemoveCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, name, strlen(name));
    return copy;
}

static void restore_call(LLVMValueRef call)
{
    g_autofree char *code = take_attribute(call, CODE_ATTRIBUTE);
    g_autofree char *constraints = take_attribute(call, CONSTRAINTS_ATTRIBUTE);
    if (!code || !constraints)
        return;
    set_callee(call,
               LLVMGetInlineAsm(LLVMGetCalledFunctionType(call), code, strlen(code), constraints,
                                strlen(constraints), true, false, LLVMInlineAsmDialectATT, false));
    ir_remove_attribute(call, "nomerge");
    LLVMSetTailCall(call, false);
}

GBytes *deferred_assembly_restore(GBytes *bitcode)
{
    g_autoptr(Ir) ir = ir_new(bitcode);
    if (!ir)
        return NULL;
    IR_EACH_FUNCTION (function, ir->module) {
        IR_EACH_BLOCK (block, function) {
            IR_EACH_INSTRUCTION (instruction, block) {
                if (LLVMIsACallInst(instruction))
                    restore_call(instruction);
            }
        }
    }
    return ir_bitcode(ir);
}
