#include "plugins/cc/call_hooks.h"

#include "plugins/wire/unit.h"

#define MAX_ARGS 5

/* The C API cannot split a block. The inliner can, so the test goes into a function that is always
 * inlined. */
static LLVMValueRef guarded_helper(const Ir *ir, const UnitData *data, const char *hook,
                                   size_t flag, const LLVMValueRef *args, unsigned n_args)
{
    g_autofree char *name = g_strconcat(hook, ".if", NULL);
    LLVMValueRef helper = LLVMGetNamedFunction(ir->module, name);
    if (helper)
        return helper;
    LLVMTypeRef types[MAX_ARGS];
    for (unsigned i = 0; i < n_args; i++)
        types[i] = LLVMTypeOf(args[i]);
    helper = ir_begin_helper(ir, name, LLVMFunctionType(ir->none, types, n_args, false));
    ir_add_attribute(ir, helper, "alwaysinline", 0);
    LLVMBasicBlockRef wanted = ir_block_after(ir, LLVMGetEntryBasicBlock(helper));
    LLVMBasicBlockRef done = ir_block_after(ir, wanted);
    ir_build_unlikely(ir, unit_data_build_test(ir, data->unit, flag), wanted, done);

    LLVMValueRef params[MAX_ARGS];
    LLVMGetParams(helper, params);
    LLVMPositionBuilderAtEnd(ir->builder, wanted);
    ir_build_hook(ir, hook, ir->none, params, n_args);
    LLVMBuildBr(ir->builder, done);
    LLVMPositionBuilderAtEnd(ir->builder, done);
    LLVMBuildRetVoid(ir->builder);
    return helper;
}

/* The hook is called while the byte at the offset `flag` in the unit is set. */
static void insert_guarded(const Ir *ir, const UnitData *data, const char *hook, size_t flag,
                           LLVMValueRef *args, unsigned n_args, LLVMValueRef before)
{
    LLVMValueRef helper = guarded_helper(ir, data, hook, flag, args, n_args);
    ir_build_before(ir, before);
    ir_build_call(ir, helper, args);
}

void call_hooks_compare(const Ir *ir, const UnitData *data, LLVMValueRef call)
{
    LLVMValueRef args[COMPARISON_BYTE_ARGS];
    ir_build_before(ir, call);
    comparison_build_byte_args(ir, call, args);
    insert_guarded(ir, data, "__vivo_compare_bytes", offsetof(VivoUnit, comparing), args,
                   G_N_ELEMENTS(args), call);
}

void call_hooks_observe(const Ir *ir, const UnitData *data, LLVMValueRef call, uint32_t site)
{
    LLVMValueRef args[] = {[COMPARISON_BYTE_ARGS] = ir_i32(ir, site)};
    ir_build_before(ir, call);
    comparison_build_byte_args(ir, call, args);
    insert_guarded(ir, data, "__vivo_observe_bytes", offsetof(VivoUnit, observing), args,
                   G_N_ELEMENTS(args), call);
}

void call_hooks_indirect(const Ir *ir, const UnitData *data, const IndirectCallSite *indirect)
{
    ir_build_before(ir, indirect->call);
    LLVMValueRef args[] = {ir_address(ir, data->unit, 0), ir_i32(ir, indirect->number),
                           ir_build_pointer(ir, LLVMGetCalledValue(indirect->call))};
    insert_guarded(ir, data, "__vivo_indirect", offsetof(VivoUnit, watching), args,
                   G_N_ELEMENTS(args), indirect->call);
}

void call_hooks_setjmp(const Ir *ir, const UnitData *data, LLVMValueRef call)
{
    LLVMValueRef after = LLVMGetNextInstruction(call);
    ir_build_before(ir, after);
    LLVMValueRef args[] = {ir_build_pointer(ir, LLVMGetOperand(call, 0)), NULL};
    args[1] = LLVMBuildIntCast2(ir->builder, call, ir->i32, true, "");
    insert_guarded(ir, data, "__vivo_setjmp", offsetof(VivoUnit, watching), args,
                   G_N_ELEMENTS(args), after);
}
