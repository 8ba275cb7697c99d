#include "plugins/driver_ir/lazy.h"

#include "plugins/driver_ir/libc.h"

#include <string.h>

#define MAX_ELEMENTS 16 /* of an array in a struct, whose pointers are made one by one */

static LLVMValueRef as_pointer(const Ir *ir, LLVMValueRef value)
{
    return LLVMBuildPointerCast(ir->builder, value, ir->pointer, "");
}

static LLVMValueRef as_size(const Ir *ir, LLVMValueRef value)
{
    return LLVMBuildIntCast2(ir->builder, value, ir->i64, true, "");
}

static LLVMValueRef size_constant(const Ir *ir, uint64_t size)
{
    return LLVMConstInt(ir->i64, size, false);
}

static LLVMTypeKind kind_of(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value));
}

/* Locals and globals are never invented. */
static bool may_be_lazy(LLVMValueRef address)
{
    LLVMValueRef base = ir_base(address);
    return kind_of(address) == LLVMPointerTypeKind && kind_of(base) == LLVMPointerTypeKind &&
           !LLVMGetPointerAddressSpace(LLVMTypeOf(address)) && !LLVMIsAAllocaInst(base) &&
           !LLVMIsAConstant(base);
}

/* The base tells which chunk was meant, however far the address has strayed. */
static void build_access(const Ir *ir, const char *hook, LLVMValueRef address, uint64_t offset,
                         LLVMValueRef size)
{
    LLVMValueRef at = as_pointer(ir, address), step = size_constant(ir, offset);
    LLVMValueRef base = as_pointer(ir, ir_base(address));
    if (offset)
        at = LLVMBuildGEP2(ir->builder, ir->i8, at, &step, 1, "");
    LLVMValueRef args[] = {base, at, size};
    ir_build_hook(ir, hook, ir->none, args, G_N_ELEMENTS(args));
}

/* Makes each pointer that an object of `type` holds. */
static void build_pointer_loads(const Ir *ir, LLVMValueRef address, uint64_t offset,
                                LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMPointerTypeKind)
        build_access(ir, "__vivo_lazy_load_pointer", address, offset, size_constant(ir, 8));
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        build_pointer_loads(ir, address, offset + LLVMOffsetOfElement(ir->layout, type, i),
                            LLVMStructGetTypeAtIndex(type, i));
    for (unsigned i = 0;
         kind == LLVMArrayTypeKind && i < MIN(LLVMGetArrayLength(type), MAX_ELEMENTS); i++) {
        LLVMTypeRef element = LLVMGetElementType(type);
        build_pointer_loads(ir, address, offset + i * LLVMABISizeOfType(ir->layout, element),
                            element);
    }
}

/* The type of the object at an address, where the instruction that made it tells; or NULL. */
static LLVMTypeRef type_at(LLVMValueRef address)
{
    address = ir_strip_casts(address);
    if (LLVMIsAAllocaInst(address))
        return LLVMGetAllocatedType(address);
#if LLVM_VERSION_MAJOR < 15
    return LLVMGetElementType(LLVMTypeOf(address));
#else
    return NULL;
#endif
}

/* A chunk has no end that the sanitizer knows, but an array within it has one by its type.
 * `extent` is how many bytes are touched. */
static void check_element(const Ir *ir, LLVMValueRef access, unsigned operand, LLVMValueRef extent)
{
    LLVMValueRef address = LLVMGetOperand(access, operand);
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 3)
        return;
    LLVMTypeRef array = LLVMGetGEPSourceElementType(address);
    if (LLVMGetTypeKind(array) != LLVMArrayTypeKind || LLVMGetArrayLength(array) < 2)
        return;
    LLVMValueRef args[] = {as_pointer(ir, LLVMGetOperand(address, 0)), as_pointer(ir, address),
                           extent, size_constant(ir, LLVMABISizeOfType(ir->layout, array))};
    LLVMValueRef checked =
        ir_build_hook(ir, "__vivo_lazy_element", ir->pointer, args, G_N_ELEMENTS(args));
    LLVMValueRef same = LLVMBuildPointerCast(ir->builder, checked, LLVMTypeOf(address), "");
    LLVMSetOperand(access, operand, same);
}

static void visit_access(const Ir *ir, LLVMValueRef access, unsigned operand, LLVMTypeRef type)
{
    if (!may_be_lazy(LLVMGetOperand(access, operand)))
        return;
    LLVMValueRef size = size_constant(ir, LLVMStoreSizeOfType(ir->layout, type));
    check_element(ir, access, operand, size);
    LLVMValueRef address = LLVMGetOperand(access, operand);
    if (LLVMIsAStoreInst(access)) {
        build_access(ir, "__vivo_lazy_store", address, 0, size);
        return;
    }
    build_pointer_loads(ir, address, 0, type);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        build_access(ir, "__vivo_lazy_load", address, 0, size);
}

/* Passes an operand through a hook, which may give another pointer. */
static void filter_operand(const Ir *ir, LLVMValueRef call, unsigned operand, const char *hook)
{
    LLVMValueRef old = LLVMGetOperand(call, operand), arg = as_pointer(ir, old);
    LLVMValueRef given = ir_build_hook(ir, hook, ir->pointer, &arg, 1);
    LLVMSetOperand(call, operand, LLVMBuildPointerCast(ir->builder, given, LLVMTypeOf(old), ""));
}

static void visit_source(const Ir *ir, LLVMValueRef call, unsigned operand, LLVMValueRef size)
{
    LLVMValueRef address = LLVMGetOperand(call, operand);
    LLVMTypeRef type = NULL;
    if (LLVMIsAMemIntrinsic(call))
        type = type_at(LLVMGetOperand(call, 0));
    if (type && LLVMTypeIsSized(type) && LLVMIsAConstantInt(size) &&
        LLVMConstIntGetZExtValue(size) == LLVMABISizeOfType(ir->layout, type))
        build_pointer_loads(ir, address, 0, type);
    build_access(ir, "__vivo_lazy_load", address, 0, size);
}

static void visit_argument(const Ir *ir, LLVMValueRef call, unsigned operand, char role,
                           LLVMValueRef size)
{
    LLVMValueRef value = LLVMGetOperand(call, operand);
    if (role == 'a' && kind_of(value) == LLVMIntegerTypeKind && !LLVMIsAConstant(value))
        ir_build_hook(ir, "__vivo_lazy_size", ir->none, (LLVMValueRef[]){as_size(ir, value)}, 1);
    if (!may_be_lazy(value))
        return;
    if (role == 'r' && size) {
        visit_source(ir, call, operand, size);
    } else if ((role == 'w' || role == 'z') && size) {
        check_element(ir, call, operand, size);
        build_access(ir, "__vivo_lazy_store", LLVMGetOperand(call, operand), 0, size);
    } else if (strchr("st%", role)) {
        LLVMValueRef limit = size_constant(ir, UINT64_MAX);
        if (role == 't' && size)
            limit = size;
        build_access(ir, "__vivo_lazy_string", value, 0, limit);
    } else if (role == 'o') {
        build_access(ir, "__vivo_lazy_store", value, 0, size_constant(ir, 4096));
    } else if (role == 'f') {
        filter_operand(ir, call, operand, "__vivo_lazy_block");
    } else if (role == 'F') {
        filter_operand(ir, call, operand, "__vivo_lazy_stream");
    }
}

/* Sources come first, so that they have their values when a destination overlaps them. */
static void visit_call(const Ir *ir, LLVMValueRef call)
{
    unsigned n_arguments = LLVMGetNumArgOperands(call);
    LLVMValueRef called = LLVMGetCalledValue(call);
    if (!LLVMIsAInlineAsm(called) && may_be_lazy(called))
        filter_operand(ir, call, LLVMGetNumOperands(call) - 1, "__vivo_lazy_callee");
    const char *roles = libc_roles(ir_callee(call));
    if (!roles)
        return;
    size_t counter = strcspn(roles, "n");
    bool counted = roles[counter] && counter < n_arguments &&
                   kind_of(LLVMGetOperand(call, counter)) == LLVMIntegerTypeKind;
    LLVMValueRef size = NULL;
    if (counted)
        size = as_size(ir, LLVMGetOperand(call, counter));
    for (unsigned i = n_arguments; i-- > 0;)
        visit_argument(ir, call, i, libc_role(roles, i), size);
}

static void visit(const Ir *ir, LLVMValueRef instruction)
{
    bool is_atomic = LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
    if (ir_is_check(ir, instruction))
        return;
    ir_build_before(ir, instruction);
    if (LLVMIsALoadInst(instruction))
        visit_access(ir, instruction, 0, LLVMTypeOf(instruction));
    else if (LLVMIsAStoreInst(instruction))
        visit_access(ir, instruction, 1, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    else if (is_atomic)
        visit_access(ir, instruction, 0, LLVMTypeOf(LLVMGetOperand(instruction, 1)));
    else if (ir_is_call(instruction))
        visit_call(ir, instruction);
}

/* The hooks write memory and may jump away, which the optimiser must not rule out. */
static void forget_purity(LLVMValueRef target)
{
    static const char *const claims[] = {"readnone", "readonly", "argmemonly", "willreturn",
                                         "memory"};
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++)
        ir_remove_attribute(target, claims[i]);
}

void lazy_instrument(const Ir *ir)
{
    IR_EACH_FUNCTION (function, ir->module) {
        if (libc_roles(function) || LLVMIsDeclaration(function))
            continue;
        forget_purity(function);
        IR_EACH_BLOCK (block, function) {
            IR_EACH_INSTRUCTION (instruction, block)
                visit(ir, instruction);
        }
    }
}
