#include "plugins/cc/source.h"

#include "plugins/wire/model.h"
#include "plugins/wire/unit.h"

/* The C API has no getters for these operands of a DISubprogram. */
enum {
    SUBPROGRAM_NAME = 2,
    SUBPROGRAM_TYPE = 4,
};

static GPtrArray *node_operands(LLVMValueRef node)
{
    GPtrArray *operands = g_ptr_array_new();
    if (node) {
        g_ptr_array_set_size(operands, (int)LLVMGetMDNodeNumOperands(node));
        LLVMGetMDNodeOperands(node, (LLVMValueRef *)operands->pdata);
    }
    return operands;
}

static unsigned count_params(LLVMValueRef subroutine_type)
{
    g_autoptr(GPtrArray) parts = node_operands(subroutine_type);
    g_autoptr(GPtrArray) types = node_operands(parts->len ? parts->pdata[parts->len - 1] : NULL);
    unsigned count = 0;
    /* The result comes first, and a null type stands for "...". */
    for (unsigned i = 1; i < types->len; i++)
        count += types->pdata[i] != NULL;
    return count;
}

#if LLVM_VERSION_MAJOR >= 22
/* Adds the addresses of the variables that are declared just before `instruction`. */
static void add_declared(LLVMValueRef instruction, GPtrArray *addresses)
{
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        if (LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare)
            g_ptr_array_add(addresses, LLVMDbgVariableRecordGetValue(record, 0));
    }
}
#elif LLVM_VERSION_MAJOR <= 20
static void add_declared(LLVMValueRef instruction, GPtrArray *addresses)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    if (previous && ir_calls(previous, "llvm.dbg.declare")) {
        g_autoptr(GPtrArray) wrapped = node_operands(LLVMGetOperand(previous, 0));
        g_ptr_array_add(addresses, wrapped->len ? wrapped->pdata[0] : NULL);
    }
}
#else
#error "the C API of LLVM 21 cannot read variable declarations"
#endif

/* NULL if the parameter's value is not the function's own to replace. */
static LLVMTypeRef stored_type(LLVMValueRef function, LLVMValueRef address)
{
    /* Newer clangs declare such a parameter through a variable that holds its address. */
    if (LLVMIsAAllocaInst(address))
        return strstr(ir_name(address), ".indirect_addr") ? NULL : LLVMGetAllocatedType(address);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMAttributeRef by_value = ir_attribute(function, i + 1, "byval");
        if (LLVMGetParam(function, i) == address && by_value)
            return LLVMGetTypeAttributeValue(by_value);
    }
    return NULL;
}

/* Parameters are the first variables to be declared, in order, each once it has been stored. */
static bool locate_params(const Ir *ir, SourceFunction *source, unsigned count)
{
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();
    LLVMValueRef at = source->body;
    for (; at; at = LLVMGetNextInstruction(at)) {
        add_declared(at, addresses);
        if (addresses->len >= count)
            break;
    }
    if (!at)
        return false;
    source->body = at;

    uint64_t end = 0;
    for (unsigned i = 0; i < count; i++) {
        Parameter param = {.address = addresses->pdata[i]};
        param.type = stored_type(source->function, param.address);
        if (!param.type)
            return false;
        param.size = LLVMABISizeOfType(ir->layout, param.type);
        param.offset = (end + VIVO_FRAME_ALIGN - 1) / VIVO_FRAME_ALIGN * VIVO_FRAME_ALIGN;
        end = param.offset + param.size;
        g_array_append_val(source->params, param);
    }
    source->frame_size = (end + VIVO_FRAME_ALIGN - 1) / VIVO_FRAME_ALIGN * VIVO_FRAME_ALIGN;
    return true;
}

static char *file_path(LLVMMetadataRef file)
{
    unsigned length;
    const char *text = LLVMDIFileGetFilename(file, &length);
    g_autofree char *name = g_strndup(length ? text : "", length);
    if (g_path_is_absolute(name))
        return g_steal_pointer(&name);
    text = LLVMDIFileGetDirectory(file, &length);
    return g_strdup_printf("%.*s/%s", (int)length, length ? text : "", name);
}

SourceFunction *source_new(const Ir *ir, LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMIsDeclaration(function) ? NULL : LLVMGetSubprogram(function);
    if (!subprogram || LLVMDISubprogramGetLine(subprogram) == 0)
        return NULL;
    g_autoptr(GPtrArray) parts = node_operands(LLVMMetadataAsValue(ir->context, subprogram));
    if (!parts->pdata[SUBPROGRAM_NAME] || !LLVMDIScopeGetFile(subprogram))
        return NULL;

    unsigned length;
    const char *name = LLVMGetMDString(parts->pdata[SUBPROGRAM_NAME], &length);
    SourceFunction *source = g_new0(SourceFunction, 1);
    source->function = function;
    source->subprogram = subprogram;
    source->name = g_strndup(name, length);
    source->file = file_path(LLVMDIScopeGetFile(subprogram));
    source->line = LLVMDISubprogramGetLine(subprogram);
    source->params = g_array_new(FALSE, FALSE, sizeof(Parameter));
    source->body = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(source->body))
        source->body = LLVMGetNextInstruction(source->body);
    source->params_located = locate_params(ir, source, count_params(parts->pdata[SUBPROGRAM_TYPE]));
    if (!source->params_located)
        g_array_set_size(source->params, 0);
    return source;
}

void source_free(SourceFunction *source)
{
    g_free(source->name);
    g_free(source->file);
    g_array_unref(source->params);
    g_free(source);
}

uint32_t source_line(const SourceFunction *source, LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (!location || LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) !=
                         LLVMDIScopeGetFile(source->subprogram))
        return 0;
    return LLVMDILocationGetLine(location);
}

uint32_t source_param_at(const SourceFunction *source, LLVMValueRef address)
{
    for (uint32_t i = 0; i < source->params->len; i++) {
        if (g_array_index(source->params, Parameter, i).address == address)
            return i;
    }
    return MODEL_NONE;
}

uint32_t source_param_of(const SourceFunction *source, LLVMValueRef value)
{
    while (LLVMIsACastInst(value))
        value = LLVMGetOperand(value, 0);
    if (!LLVMIsALoadInst(value))
        return MODEL_NONE;
    return source_param_at(source, LLVMGetOperand(value, 0));
}
