#include "plugins/cc/call_hooks.h"

#include "plugins/wire/unit.h"

#define MAX_ARGS 5

typedef struct {
    const char *name;
    size_t flag; /* its offset in the unit */
    unsigned n_args;
    void (*build)(const Ir *ir, const UnitData *data, LLVMValueRef *args);
} GuardedHook;

static void build_compare(const Ir *ir, G_GNUC_UNUSED const UnitData *data, LLVMValueRef *args)
{
    ir_build_hook(ir, "__vivo_compare_bytes", ir->none, args, 4);
}

static void build_observe(const Ir *ir, G_GNUC_UNUSED const UnitData *data, LLVMValueRef *args)
{
    ir_build_hook(ir, "__vivo_observe_bytes", ir->none, args, 5);
}

static void build_indirect(const Ir *ir, const UnitData *data, LLVMValueRef *args)
{
    LLVMValueRef all[] = {ir_address(ir, data->unit, 0), args[0], args[1]};
    ir_build_hook(ir, "__vivo_indirect", ir->none, all, G_N_ELEMENTS(all));
}

static void build_setjmp(const Ir *ir, G_GNUC_UNUSED const UnitData *data, LLVMValueRef *args)
{
    ir_build_hook(ir, "__vivo_setjmp", ir->none, args, 2);
}

/* The C API cannot split a block. The inliner can, so the test goes into a function that is always
 * inlined. */
static LLVMValueRef guarded_helper(const Ir *ir, const UnitData *data, const GuardedHook *hook,
                                   const LLVMValueRef *args)
{
    LLVMValueRef helper = LLVMGetNamedFunction(ir->module, hook->name);
    if (helper)
        return helper;
    LLVMTypeRef types[MAX_ARGS];
    for (unsigned i = 0; i < hook->n_args; i++)
        types[i] = LLVMTypeOf(args[i]);
    helper =
        ir_begin_helper(ir, hook->name, LLVMFunctionType(ir->none, types, hook->n_args, false));
    ir_add_attribute(ir, helper, "alwaysinline", 0);
    LLVMBasicBlockRef wanted = ir_block_after(ir, LLVMGetEntryBasicBlock(helper));
    LLVMBasicBlockRef done = ir_block_after(ir, wanted);
    ir_build_unlikely(ir, unit_data_build_test(ir, data->unit, hook->flag), wanted, done);

    LLVMValueRef params[MAX_ARGS];
    LLVMGetParams(helper, params);
    LLVMPositionBuilderAtEnd(ir->builder, wanted);
    hook->build(ir, data, params);
    LLVMBuildBr(ir->builder, done);
    LLVMPositionBuilderAtEnd(ir->builder, done);
    LLVMBuildRetVoid(ir->builder);
    return helper;
}

static void insert_guarded(const Ir *ir, const UnitData *data, const GuardedHook *hook,
                           LLVMValueRef *args, LLVMValueRef before)
{
    LLVMValueRef helper = guarded_helper(ir, data, hook, args);
    ir_build_before(ir, before);
    ir_build_call(ir, helper, args);
}

static LLVMValueRef build_pointer(const Ir *ir, LLVMValueRef value)
{
    return LLVMBuildPointerCast(ir->builder, value, ir->pointer, "");
}

/* Fills in the first four. */
static void build_byte_arguments(const Ir *ir, LLVMValueRef call, const ByteComparer *comparer,
                                 LLVMValueRef *args)
{
    ir_build_before(ir, call);
    args[0] = build_pointer(ir, LLVMGetOperand(call, comparer->first));
    args[1] = build_pointer(ir, LLVMGetOperand(call, comparer->second));
    args[2] = LLVMConstAllOnes(ir->i64);
    if (comparer->limit >= 0)
        args[2] = LLVMBuildIntCast2(ir->builder, LLVMGetOperand(call, comparer->limit), ir->i64,
                                    false, "");
    args[3] = ir_i32(ir, comparer->is_text);
}

void call_hooks_compare(const Ir *ir, const UnitData *data, LLVMValueRef call,
                        const ByteComparer *comparer)
{
    static const GuardedHook hook = {"__vivo_compare_bytes.if", offsetof(VivoUnit, comparing), 4,
                                     build_compare};
    LLVMValueRef args[MAX_ARGS];
    build_byte_arguments(ir, call, comparer, args);
    insert_guarded(ir, data, &hook, args, call);
}

void call_hooks_observe(const Ir *ir, const UnitData *data, LLVMValueRef call, uint32_t site)
{
    static const GuardedHook hook = {"__vivo_observe_bytes.if", offsetof(VivoUnit, observing), 5,
                                     build_observe};
    LLVMValueRef args[MAX_ARGS] = {[4] = ir_i32(ir, site)};
    build_byte_arguments(ir, call, comparison_byte_comparer(call), args);
    insert_guarded(ir, data, &hook, args, call);
}

void call_hooks_indirect(const Ir *ir, const UnitData *data, const IndirectCallSite *indirect)
{
    static const GuardedHook hook = {"__vivo_indirect.if", offsetof(VivoUnit, watching), 2,
                                     build_indirect};
    ir_build_before(ir, indirect->call);
    LLVMValueRef args[] = {ir_i32(ir, indirect->number),
                           build_pointer(ir, LLVMGetCalledValue(indirect->call))};
    insert_guarded(ir, data, &hook, args, indirect->call);
}

void call_hooks_setjmp(const Ir *ir, const UnitData *data, LLVMValueRef call)
{
    static const GuardedHook hook = {"__vivo_setjmp.if", offsetof(VivoUnit, watching), 2,
                                     build_setjmp};
    LLVMValueRef after = LLVMGetNextInstruction(call);
    ir_build_before(ir, after);
    LLVMValueRef args[] = {build_pointer(ir, LLVMGetOperand(call, 0)), NULL};
    args[1] = LLVMBuildIntCast2(ir->builder, call, ir->i32, true, "");
    insert_guarded(ir, data, &hook, args, after);
}
