#include "plugins/cc/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <string.h>

#define MAX_HOOK_ARGS 5

static LLVMMetadataRef text_node(const Ir *ir, const char *text)
{
    return LLVMMDStringInContext2(ir->context, text, strlen(text));
}

static LLVMValueRef tuple(const Ir *ir, LLVMMetadataRef *items, size_t count)
{
    return LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, items, count));
}

/* A sibling of `char` in the type tree of C, so that not even byte stores alias it. */
static LLVMValueRef own_memory_tag(const Ir *ir)
{
    LLVMMetadataRef zero = LLVMValueAsMetadata(LLVMConstNull(ir->i64));
    LLVMMetadataRef language = text_node(ir, "Simple C/C++ TBAA");
    LLVMMetadataRef root = LLVMMDNodeInContext2(ir->context, &language, 1);
    LLVMMetadataRef type = LLVMMDNodeInContext2(
        ir->context, (LLVMMetadataRef[]){text_node(ir, "vivo"), root, zero}, 3);
    return tuple(ir, (LLVMMetadataRef[]){type, type, zero}, 3);
}

static unsigned metadata_kind(const Ir *ir, const char *name)
{
    return LLVMGetMDKindIDInContext(ir->context, name, strlen(name));
}

/* LLVM's own handler prints, and exits on an error. */
static void ignore_diagnostic(G_GNUC_UNUSED LLVMDiagnosticInfoRef info, G_GNUC_UNUSED void *data)
{
}

Ir *ir_new(GBytes *bitcode)
{
    g_autoptr(Ir) ir = g_new0(Ir, 1);
    ir->context = LLVMContextCreate();
    ir->builder = LLVMCreateBuilderInContext(ir->context);
    LLVMContextSetDiagnosticHandler(ir->context, ignore_diagnostic, NULL);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode), "", false);
    bool failed = LLVMParseBitcodeInContext2(ir->context, buffer, &ir->module);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        return NULL;

#if LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20
    /* Their C API can read declarations of variables only in the form of calls. */
    LLVMSetIsNewDbgInfoFormat(ir->module, false);
#endif
    ir->layout = LLVMGetModuleDataLayout(ir->module);
    ir->none = LLVMVoidTypeInContext(ir->context);
    ir->i8 = LLVMInt8TypeInContext(ir->context);
    ir->i32 = LLVMInt32TypeInContext(ir->context);
    ir->i64 = LLVMInt64TypeInContext(ir->context);
    ir->pointer = LLVMPointerType(ir->i8, 0);
    ir->nosanitize = metadata_kind(ir, "nosanitize");
    ir->profile = metadata_kind(ir, "prof");
    ir->tbaa = metadata_kind(ir, "tbaa");
    ir->own_memory = own_memory_tag(ir);
    return g_steal_pointer(&ir);
}

void ir_free(Ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    LLVMContextDispose(ir->context);
    g_free(ir);
}

GBytes *ir_bitcode(const Ir *ir)
{
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(ir->module);
    GBytes *bitcode = g_bytes_new(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return bitcode;
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    if (length == 0)
        return "";
    /* This byte marks a name that came from an asm label. */
    return name[0] == '\1' ? name + 1 : name;
}

bool ir_block_is_named(LLVMBasicBlockRef block, const char *const *prefixes)
{
    const char *name = ir_name(LLVMBasicBlockAsValue(block));
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef ir_strip_casts(LLVMValueRef value)
{
    while (ir_opcode(value) == LLVMBitCast || LLVMIsAGlobalAlias(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

LLVMValueRef ir_base(LLVMValueRef address)
{
    address = ir_strip_casts(address);
    while (ir_opcode(address) == LLVMGetElementPtr)
        address = ir_strip_casts(LLVMGetOperand(address, 0));
    return address;
}

bool ir_is_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
}

LLVMValueRef ir_callee(LLVMValueRef instruction)
{
    if (!ir_is_call(instruction))
        return NULL;
    return LLVMIsAFunction(ir_strip_casts(LLVMGetCalledValue(instruction)));
}

bool ir_calls(LLVMValueRef instruction, const char *prefix)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && g_str_has_prefix(ir_name(callee), prefix);
}

LLVMValueRef ir_case_value(LLVMValueRef choice, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(choice, successor);
#else
    return LLVMGetOperand(choice, 2 * successor);
#endif
}

bool ir_is_check(const Ir *ir, LLVMValueRef instruction)
{
    return LLVMGetMetadata(instruction, ir->nosanitize) != NULL;
}

bool ir_is_local(LLVMValueRef global)
{
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name)
{
    unsigned kind = attribute_kind(name);
    if (kind == 0)
        return LLVMGetStringAttributeAtIndex(function, where, name, strlen(name));
    return LLVMGetEnumAttributeAtIndex(function, where, kind);
}

static void attach(LLVMValueRef target, LLVMAttributeRef attribute)
{
    if (LLVMIsAFunction(target))
        LLVMAddAttributeAtIndex(target, LLVMAttributeFunctionIndex, attribute);
    else
        LLVMAddCallSiteAttribute(target, LLVMAttributeFunctionIndex, attribute);
}

void ir_add_attribute(const Ir *ir, LLVMValueRef target, const char *name, uint64_t value)
{
    unsigned kind = attribute_kind(name);
    if (kind != 0)
        attach(target, LLVMCreateEnumAttribute(ir->context, kind, value));
}

void ir_add_text_attribute(const Ir *ir, LLVMValueRef target, const char *name, const char *value)
{
    attach(target,
           LLVMCreateStringAttribute(ir->context, name, strlen(name), value, strlen(value)));
}

void ir_remove_attribute(LLVMValueRef target, const char *name)
{
    unsigned kind = attribute_kind(name);
    if (kind == 0)
        return;
    if (LLVMIsAFunction(target))
        LLVMRemoveEnumAttributeAtIndex(target, LLVMAttributeFunctionIndex, kind);
    else
        LLVMRemoveCallSiteEnumAttribute(target, LLVMAttributeFunctionIndex, kind);
}

LLVMValueRef ir_i32(const Ir *ir, uint32_t value)
{
    return LLVMConstInt(ir->i32, value, false);
}

LLVMValueRef ir_address(const Ir *ir, LLVMValueRef global, uint64_t offset)
{
    LLVMValueRef index = LLVMConstInt(ir->i64, offset, false);
    return LLVMConstInBoundsGEP2(ir->i8, LLVMConstPointerCast(global, ir->pointer), &index, 1);
}

void ir_build_before(const Ir *ir, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(ir->builder, instruction);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(instruction));
}

LLVMValueRef ir_build_pointer(const Ir *ir, LLVMValueRef value)
{
    return LLVMBuildPointerCast(ir->builder, value, ir->pointer, "");
}

LLVMBasicBlockRef ir_block_after(const Ir *ir, LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef added =
        LLVMAppendBasicBlockInContext(ir->context, LLVMGetBasicBlockParent(block), "");
    LLVMMoveBasicBlockAfter(added, block);
    return added;
}

LLVMValueRef ir_begin_helper(const Ir *ir, const char *name, LLVMTypeRef type)
{
    LLVMValueRef helper = LLVMAddFunction(ir->module, name, type);
    LLVMSetLinkage(helper, LLVMInternalLinkage);
    ir_add_attribute(ir, helper, "nounwind", 0);
    ir_add_attribute(ir, helper, "uwtable", LLVM_VERSION_MAJOR < 15 ? 0 : 2);
    ir_add_text_attribute(ir, helper, "frame-pointer", "all");
    LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, helper, ""));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    return helper;
}

LLVMValueRef ir_hook(const Ir *ir, const char *name, LLVMTypeRef type)
{
    LLVMValueRef hook = LLVMGetNamedFunction(ir->module, name);
    if (!hook) {
        hook = LLVMAddFunction(ir->module, name, type);
        LLVMSetLinkage(hook, LLVMExternalWeakLinkage);
        ir_add_attribute(ir, hook, "nounwind", 0);
    }
    return LLVMConstPointerCast(hook, LLVMPointerType(type, 0));
}

LLVMValueRef ir_build_hook(const Ir *ir, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                           unsigned n_args)
{
    LLVMTypeRef params[MAX_HOOK_ARGS];
    g_assert(n_args <= MAX_HOOK_ARGS);
    for (unsigned i = 0; i < n_args; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, n_args, false);
    LLVMValueRef call =
        LLVMBuildCall2(ir->builder, type, ir_hook(ir, name, type), args, n_args, "");
    /* Hooks tell their sites apart by the return address. */
    ir_add_attribute(ir, call, "nomerge", 0);
    return call;
}

LLVMValueRef ir_build_call(const Ir *ir, LLVMValueRef function, LLVMValueRef *args)
{
    LLVMValueRef call = LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function,
                                       args, LLVMCountParams(function), "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

void ir_build_unlikely(const Ir *ir, LLVMValueRef condition, LLVMBasicBlockRef rare,
                       LLVMBasicBlockRef usual)
{
    LLVMMetadataRef weights[] = {text_node(ir, "branch_weights"),
                                 LLVMValueAsMetadata(ir_i32(ir, 1)),
                                 LLVMValueAsMetadata(ir_i32(ir, 1 << 20))};
    LLVMSetMetadata(LLVMBuildCondBr(ir->builder, condition, rare, usual), ir->profile,
                    tuple(ir, weights, G_N_ELEMENTS(weights)));
}

LLVMValueRef ir_mark_own(const Ir *ir, LLVMValueRef access)
{
    LLVMSetMetadata(access, ir->nosanitize, tuple(ir, NULL, 0));
    LLVMSetMetadata(access, ir->tbaa, ir->own_memory);
    return access;
}

void ir_append_to_list(const Ir *ir, const char *list, LLVMValueRef element)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    LLVMValueRef old = LLVMGetNamedGlobal(ir->module, list);
    if (old) {
        LLVMValueRef content = LLVMGetInitializer(old);
        for (int i = 0; i < LLVMGetNumOperands(content); i++)
            g_ptr_array_add(elements, LLVMGetOperand(content, i));
        LLVMDeleteGlobal(old);
    }
    g_ptr_array_add(elements, element);
    LLVMValueRef content =
        LLVMConstArray(LLVMTypeOf(element), (LLVMValueRef *)elements->pdata, elements->len);
    LLVMValueRef global = LLVMAddGlobal(ir->module, LLVMTypeOf(content), list);
    LLVMSetLinkage(global, LLVMAppendingLinkage);
    LLVMSetInitializer(global, content);
    if (g_str_has_suffix(list, ".used"))
        LLVMSetSection(global, "llvm.metadata");
}

void ir_append_assembly(const Ir *ir, const char *text)
{
    LLVMAppendModuleInlineAsm(ir->module, text, strlen(text));
}
