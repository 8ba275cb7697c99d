#include "plugins/cc/unit_data.h"

#include "plugins/wire/unit.h"

/* After the sanitizers' constructors, and before any that a program may have. */
#define REGISTER_PRIORITY 2

/* The linker gathers each section in one run, and AddressSanitizer puts no redzones in a section
 * whose name is an identifier. */
static LLVMValueRef add_global(const Ir *ir, const char *name, const char *section,
                               LLVMValueRef content, unsigned alignment)
{
    LLVMValueRef global = LLVMAddGlobal(ir->module, LLVMTypeOf(content), name);
    LLVMSetInitializer(global, content);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetSection(global, section);
    LLVMSetAlignment(global, alignment);
    return global;
}

static LLVMValueRef add_functions(const Ir *ir, const GPtrArray *functions)
{
    g_autofree VivoFunction *rows = g_new0(VivoFunction, functions->len + 1);
    for (unsigned i = 0; i < functions->len; i++) {
        const InstrumentedFunction *instrumented = functions->pdata[i];
        rows[i] = (VivoFunction){instrumented->id, instrumented->first_counter,
                                 instrumented->source->frame_size};
    }
    LLVMValueRef content = LLVMConstStringInContext(ir->context, (const char *)rows,
                                                    functions->len * sizeof *rows, true);
    LLVMValueRef global =
        add_global(ir, "__vivo_functions", "vivo_functions", content, _Alignof(VivoFunction));
    LLVMSetGlobalConstant(global, true);
    return global;
}

static void add_registration(const Ir *ir, LLVMValueRef unit, const char *name, const char *hook,
                             const char *list)
{
    LLVMValueRef function = ir_begin_helper(ir, name, LLVMFunctionType(ir->none, NULL, 0, false));
    LLVMBasicBlockRef present = ir_block_after(ir, LLVMGetEntryBasicBlock(function));
    LLVMBasicBlockRef done = ir_block_after(ir, present);
    LLVMValueRef address = ir_address(ir, unit, 0);
    LLVMTypeRef param = ir->pointer;
    LLVMValueRef callee = ir_hook(ir, hook, LLVMFunctionType(ir->none, &param, 1, false));
    LLVMBuildCondBr(ir->builder, LLVMBuildIsNotNull(ir->builder, callee, ""), present, done);
    LLVMPositionBuilderAtEnd(ir->builder, present);
    ir_build_hook(ir, hook, ir->none, &address, 1);
    LLVMBuildBr(ir->builder, done);
    LLVMPositionBuilderAtEnd(ir->builder, done);
    LLVMBuildRetVoid(ir->builder);

    LLVMValueRef entry[] = {ir_i32(ir, REGISTER_PRIORITY), function, LLVMConstNull(ir->pointer)};
    ir_append_to_list(ir, list,
                      LLVMConstStructInContext(ir->context, entry, G_N_ELEMENTS(entry), false));
}

UnitData unit_data_add(const Ir *ir, const GPtrArray *functions, const ModelHeader *header)
{
    uint32_t n_counters = header->rows[MODEL_COUNTERS];
    UnitData data;
    data.counters = add_global(ir, "__vivo_counters", "vivo_counters",
                               LLVMConstNull(LLVMArrayType(ir->i32, n_counters)), sizeof(uint32_t));
    data.armed = add_global(ir, "__vivo_armed", "vivo_units",
                            LLVMConstNull(LLVMArrayType(ir->i8, functions->len)), 1);
    uint32_t n_checks = header->rows[MODEL_CHECKS];
    data.checks = add_global(ir, "__vivo_checks", "vivo_checks",
                             LLVMConstNull(LLVMArrayType(ir->i8, n_checks)), 1);
    LLVMValueRef members[] = {
        ir_i32(ir, VIVO_UNIT_VERSION),
        ir_i32(ir, functions->len),
        ir_i32(ir, n_counters),
        LLVMConstNull(
            LLVMArrayType(ir->i8, offsetof(VivoUnit, id) - offsetof(VivoUnit, comparing))),
        LLVMConstInt(ir->i64, header->id, false),
        ir_address(ir, data.counters, 0),
        ir_address(ir, data.armed, 0),
        ir_address(ir, add_functions(ir, functions), 0),
        ir_address(ir, data.checks, 0),
        LLVMConstInt(ir->i64, n_checks, false),
        LLVMConstNull(LLVMArrayType(ir->i8, sizeof(VivoUnit) - offsetof(VivoUnit, next))),
    };
    data.unit =
        add_global(ir, UNIT_SYMBOL, "vivo_units",
                   LLVMConstStructInContext(ir->context, members, G_N_ELEMENTS(members), false),
                   _Alignof(VivoUnit));
    ir_append_to_list(ir, "llvm.compiler.used", ir_address(ir, data.unit, 0));
    add_registration(ir, data.unit, "__vivo_construct", "__vivo_register", "llvm.global_ctors");
    add_registration(ir, data.unit, "__vivo_destruct", "__vivo_unregister", "llvm.global_dtors");
    return data;
}

/* Through assembly, since a global would be loaded into every process and collected as garbage. */
void unit_data_embed_model(const Ir *ir, const GByteArray *record)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, ".pushsection %s,\"\",@progbits\n.balign %d\n.ascii \"", MODEL_SECTION,
                    MODEL_ALIGN);
    for (unsigned i = 0; i < record->len; i++) {
        uint8_t byte = record->data[i];
        char escape[] = {'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)};
        if (g_ascii_isalpha(byte))
            g_string_append_c(text, byte);
        else if (byte == 0)
            g_string_append_len(text, escape, 2);
        else
            g_string_append_len(text, escape, sizeof escape);
    }
    g_string_append(text, "\"\n.popsection\n");
    ir_append_assembly(ir, text->str);
}

LLVMValueRef unit_data_build_test(const Ir *ir, LLVMValueRef global, size_t offset)
{
    LLVMValueRef flag = LLVMBuildLoad2(ir->builder, ir->i8, ir_address(ir, global, offset), "");
    return LLVMBuildIsNotNull(ir->builder, ir_mark_own(ir, flag), "");
}
