#include "plugins/cc/entry.h"

#include "plugins/wire/unit.h"

/* A larger parameter reaches the helper by its address. */
#define MAX_BY_VALUE 16

static bool has_attribute(LLVMValueRef function, const char *name)
{
    return ir_attribute(function, LLVMAttributeFunctionIndex, name) != NULL;
}

static bool contains(LLVMValueRef function, bool (*matches)(LLVMValueRef instruction))
{
    IR_EACH_BLOCK (block, function) {
        IR_EACH_INSTRUCTION (instruction, block) {
            if (matches(instruction))
                return true;
        }
    }
    return false;
}

/* Before optimisation, the only calls that are marked as tail calls and return at once. */
static bool is_forced_tail_call(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction) || !LLVMIsTailCall(instruction))
        return false;
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    return LLVMIsAReturnInst(LLVMIsABitCastInst(next) ? LLVMGetNextInstruction(next) : next);
}

static bool may_need_constants(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (callee)
        return has_attribute(callee, "dontcall-error");
    return LLVMIsACallBrInst(instruction) ||
           (ir_is_call(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)));
}

static bool is_passed_constants(LLVMValueRef function)
{
    IR_EACH_USE (use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        for (unsigned i = 0; ir_callee(call) == function && i < LLVMGetNumArgOperands(call); i++) {
            if (LLVMIsAConstant(LLVMGetOperand(call, i)))
                return true;
        }
    }
    return false;
}

const char *entry_exemption(const SourceFunction *source, EntryLevel level)
{
    LLVMValueRef function = source->function;
    if (has_attribute(function, "naked"))
        return "it is naked";
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return "it is variadic";
    if (has_attribute(function, "alwaysinline"))
        return "it is always inlined";
    if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
        return "it is an inline function with no external definition in the project";
    if (contains(function, is_forced_tail_call))
        return "it ends in a musttail call";
    if (has_attribute(function, "coroutine.presplit") ||
        has_attribute(function, "presplitcoroutine"))
        return "it is a coroutine";
    if (!source->params_located)
        return "it takes a C++ object that cannot be copied";
    if (ir_is_local(function) &&
        ((level >= ENTRY_SPARE_ASSEMBLY && contains(function, may_need_constants)) ||
         (level >= ENTRY_SPARE_CONSTANTS && is_passed_constants(function))))
        return "its file builds only while its parameters stay constants";
    return NULL;
}

static bool is_by_value(const Parameter *param)
{
    return param->size > 0 && param->size <= MAX_BY_VALUE;
}

/* The type in which a parameter, or else its address, travels to the helper. Aggregates become
 * integers, which keep their padding. */
static LLVMTypeRef passing_type(const Ir *ir, const Parameter *param)
{
    LLVMTypeKind kind = LLVMGetTypeKind(param->type);
    if (!is_by_value(param))
        return ir->pointer;
    if (kind == LLVMPointerTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
        return param->type;
    return LLVMIntTypeInContext(ir->context, param->size * 8);
}

/* All pointers are alike to the helper, so that more functions share one. */
static LLVMTypeRef shared_carrier(const Ir *ir, const Parameter *param)
{
    LLVMTypeRef type = passing_type(ir, param);
    bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    return is_pointer && LLVMGetPointerAddressSpace(type) == 0 ? ir->pointer : type;
}

static LLVMValueRef build_cast(const Ir *ir, LLVMValueRef value, LLVMTypeRef type)
{
    return LLVMBuildBitCast(ir->builder, value, type, "");
}

static LLVMValueRef build_load(const Ir *ir, LLVMTypeRef type, LLVMValueRef address)
{
    LLVMValueRef load =
        LLVMBuildLoad2(ir->builder, type, build_cast(ir, address, LLVMPointerType(type, 0)), "");
    LLVMSetAlignment(load, 1);
    return load;
}

static void build_store(const Ir *ir, LLVMValueRef value, LLVMValueRef address)
{
    address = build_cast(ir, address, LLVMPointerType(LLVMTypeOf(value), 0));
    LLVMSetAlignment(LLVMBuildStore(ir->builder, value, address), 1);
}

static LLVMValueRef build_slot(const Ir *ir, LLVMValueRef frame, const Parameter *param)
{
    LLVMValueRef offset = ir_i32(ir, param->offset);
    return LLVMBuildInBoundsGEP2(ir->builder, ir->i8, frame, &offset, 1, "");
}

static char *enter_helper_name(const Ir *ir, const GArray *params)
{
    GString *name = g_string_new("__vivo_enter.");
    for (unsigned i = 0; i < params->len; i++) {
        const Parameter *param = &g_array_index(params, Parameter, i);
        LLVMTypeRef type = shared_carrier(ir, param);
        LLVMTypeKind kind = LLVMGetTypeKind(type);
        if (!is_by_value(param))
            g_string_append_printf(name, "m%u", param->size);
        else if (kind == LLVMPointerTypeKind)
            g_string_append_printf(name, "p%u", LLVMGetPointerAddressSpace(type));
        else if (kind == LLVMIntegerTypeKind)
            g_string_append_printf(name, "i%u", param->size);
        else
            g_string_append_printf(name, "f%u", param->size);
    }
    return g_string_free(name, FALSE);
}

static void make_cold(const Ir *ir, LLVMValueRef helper)
{
    ir_add_attribute(ir, helper, "cold", 0);
    ir_add_attribute(ir, helper, "noinline", 0);
    ir_add_text_attribute(ir, helper, "disable-tail-calls", "true");
}

static void build_enter_body(const Ir *ir, const UnitData *data, const SourceFunction *source,
                             LLVMValueRef helper)
{
    const GArray *params = source->params;
    LLVMValueRef frame =
        LLVMBuildAlloca(ir->builder, LLVMArrayType(ir->i8, MAX(source->frame_size, 1)), "");
    LLVMSetAlignment(frame, VIVO_FRAME_ALIGN);
    frame = build_cast(ir, frame, ir->pointer);
    /* Equal parameters then give equal frames. */
    LLVMBuildMemSet(ir->builder, frame, LLVMConstNull(ir->i8), ir_i32(ir, source->frame_size),
                    VIVO_FRAME_ALIGN);
    for (unsigned i = 0; i < params->len; i++) {
        const Parameter *param = &g_array_index(params, Parameter, i);
        LLVMValueRef slot = build_slot(ir, frame, param), given = LLVMGetParam(helper, i);
        if (is_by_value(param))
            build_store(ir, given, slot);
        else
            LLVMBuildMemCpy(ir->builder, slot, 1, given, 1, ir_i32(ir, param->size));
    }
    LLVMValueRef args[] = {ir_address(ir, data->unit, 0), LLVMGetLastParam(helper), frame};
    ir_build_hook(ir, "__vivo_enter", ir->none, args, G_N_ELEMENTS(args));

    LLVMValueRef results = LLVMGetUndef(LLVMGetReturnType(LLVMGlobalGetValueType(helper)));
    for (unsigned i = 0; i < params->len; i++) {
        const Parameter *param = &g_array_index(params, Parameter, i);
        LLVMValueRef slot = build_slot(ir, frame, param), given = LLVMGetParam(helper, i);
        if (is_by_value(param))
            results = LLVMBuildInsertValue(ir->builder, results,
                                           build_load(ir, LLVMTypeOf(given), slot), i, "");
        else
            LLVMBuildMemCpy(ir->builder, given, 1, slot, 1, ir_i32(ir, param->size));
    }
    LLVMBuildRet(ir->builder, results);
}

/* A function from the parameters and the function's index to the parameters to go on with. The
 * frame lives in it, so that the hooked function keeps its parameters in registers. */
static LLVMValueRef enter_helper(const Ir *ir, const UnitData *data, const SourceFunction *source)
{
    const GArray *params = source->params;
    g_autofree char *name = enter_helper_name(ir, params);
    LLVMValueRef helper = LLVMGetNamedFunction(ir->module, name);
    if (helper)
        return helper;
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, params->len + 1);
    for (unsigned i = 0; i < params->len; i++)
        types[i] = shared_carrier(ir, &g_array_index(params, Parameter, i));
    types[params->len] = ir->i32;
    LLVMTypeRef result = LLVMStructTypeInContext(ir->context, types, params->len, false);
    helper = ir_begin_helper(ir, name, LLVMFunctionType(result, types, params->len + 1, false));
    make_cold(ir, helper);
    build_enter_body(ir, data, source, helper);
    return helper;
}

static LLVMValueRef leave_helper(const Ir *ir, const UnitData *data)
{
    static const char name[] = "__vivo_leave.cold";
    LLVMValueRef helper = LLVMGetNamedFunction(ir->module, name);
    if (helper)
        return helper;
    LLVMTypeRef types[] = {ir->i32, ir->i64};
    helper = ir_begin_helper(ir, name, LLVMFunctionType(ir->none, types, 2, false));
    make_cold(ir, helper);
    /* The caller then needs no register of its own to keep the result in. */
    LLVMSetFunctionCallConv(helper, LLVMPreserveMostCallConv);
    LLVMValueRef args[] = {ir_address(ir, data->unit, 0), LLVMGetParam(helper, 0),
                           LLVMGetParam(helper, 1)};
    ir_build_hook(ir, "__vivo_leave", ir->none, args, G_N_ELEMENTS(args));
    LLVMBuildRetVoid(ir->builder);
    return helper;
}

/* A call that stays apart from its likes, so that its return address names the function. */
static LLVMValueRef build_cold_call(const Ir *ir, LLVMValueRef helper, LLVMValueRef *args)
{
    LLVMValueRef call = ir_build_call(ir, helper, args);
    ir_add_attribute(ir, call, "nomerge", 0);
    ir_add_text_attribute(ir, call, "call-inline-cost", "0");
    return call;
}

static void build_enter(const Ir *ir, const InstrumentedFunction *instrumented, LLVMValueRef helper)
{
    const GArray *params = instrumented->source->params;
    g_autofree LLVMValueRef *args = g_new(LLVMValueRef, params->len + 1);
    for (unsigned i = 0; i < params->len; i++) {
        const Parameter *param = &g_array_index(params, Parameter, i);
        LLVMValueRef value = is_by_value(param)
                                 ? build_load(ir, passing_type(ir, param), param->address)
                                 : param->address;
        args[i] = build_cast(ir, value, shared_carrier(ir, param));
    }
    args[params->len] = ir_i32(ir, instrumented->index);
    LLVMValueRef results = build_cold_call(ir, helper, args);
    for (unsigned i = 0; i < params->len; i++) {
        const Parameter *param = &g_array_index(params, Parameter, i);
        if (!is_by_value(param))
            continue;
        LLVMValueRef value = LLVMBuildExtractValue(ir->builder, results, i, "");
        build_store(ir, build_cast(ir, value, passing_type(ir, param)), param->address);
    }
}

static void locate_at_start(const Ir *ir, const SourceFunction *source)
{
    LLVMSetCurrentDebugLocation2(
        ir->builder,
        LLVMDIBuilderCreateDebugLocation(ir->context, source->line, 0, source->subprogram, NULL));
}

/* Moves the prologue to a new entry block, and returns the test that ends it. */
static LLVMValueRef hook_entry(const Ir *ir, const UnitData *data,
                               const InstrumentedFunction *instrumented)
{
    const SourceFunction *source = instrumented->source;
    LLVMValueRef helper = enter_helper(ir, data, source);
    LLVMBasicBlockRef body = LLVMGetInstructionParent(source->body);
    LLVMBasicBlockRef prologue = LLVMInsertBasicBlockInContext(ir->context, body, "");
    LLVMBasicBlockRef enter = ir_block_after(ir, prologue);
    LLVMPositionBuilderAtEnd(ir->builder, prologue);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(body)) != source->body;) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(ir->builder, moved);
    }
    locate_at_start(ir, source);
    LLVMValueRef armed = unit_data_build_test(ir, data->armed, instrumented->index);
    ir_build_unlikely(ir, armed, enter, body);
    LLVMPositionBuilderAtEnd(ir->builder, enter);
    build_enter(ir, instrumented, helper);
    LLVMBuildBr(ir->builder, body);
    return armed;
}

static LLVMValueRef build_result(const Ir *ir, LLVMValueRef function, LLVMValueRef value)
{
    LLVMTypeKind kind = value ? LLVMGetTypeKind(LLVMTypeOf(value)) : LLVMVoidTypeKind;
    if (kind == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(ir->builder, value, ir->i64, "");
    if (kind != LLVMIntegerTypeKind)
        return LLVMConstNull(ir->i64);
    bool is_signed = !ir_attribute(function, LLVMAttributeReturnIndex, "zeroext");
    return LLVMBuildIntCast2(ir->builder, value, ir->i64, is_signed, "");
}

static void hook_return(const Ir *ir, const InstrumentedFunction *instrumented, LLVMValueRef armed,
                        LLVMValueRef helper, LLVMValueRef old)
{
    LLVMValueRef value = LLVMGetNumOperands(old) ? LLVMGetOperand(old, 0) : NULL;
    LLVMBasicBlockRef leave = ir_block_after(ir, LLVMGetInstructionParent(old));
    LLVMBasicBlockRef done = ir_block_after(ir, leave);
    ir_build_before(ir, old);
    if (!LLVMInstructionGetDebugLoc(old))
        locate_at_start(ir, instrumented->source);
    ir_build_unlikely(ir, armed, leave, done);
    LLVMPositionBuilderAtEnd(ir->builder, leave);
    LLVMValueRef args[] = {ir_i32(ir, instrumented->index),
                           build_result(ir, instrumented->source->function, value)};
    build_cold_call(ir, helper, args);
    LLVMBuildBr(ir->builder, done);
    LLVMPositionBuilderAtEnd(ir->builder, done);
    LLVMInstructionRemoveFromParent(old);
    LLVMInsertIntoBuilder(ir->builder, old);
}

void entry_insert(const Ir *ir, const UnitData *data, const InstrumentedFunction *instrumented)
{
    g_autoptr(GPtrArray) returns = g_ptr_array_new();
    IR_EACH_BLOCK (block, instrumented->source->function) {
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            g_ptr_array_add(returns, LLVMGetBasicBlockTerminator(block));
    }
    LLVMValueRef armed = hook_entry(ir, data, instrumented);
    for (unsigned i = 0; i < returns->len; i++)
        hook_return(ir, instrumented, armed, leave_helper(ir, data), returns->pdata[i]);
}
