#include "plugins/cc/operand_hooks.h"

#include "plugins/cc/comparison.h"
#include "plugins/cc/deferred_assembly.h"
#include "plugins/wire/unit.h"

#define N_VECTOR_REGISTERS 16

static const char *const scratch_registers[] = {"rax", "rcx", "rdx", "rsi", "rdi",
                                                "r8",  "r9",  "r10", "r11"};

static void append_moves(GString *text, bool saving)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(scratch_registers); i++) {
        if (saving)
            g_string_append_printf(text, "push %%%s\n", scratch_registers[i]);
        else
            g_string_append_printf(text, "mov %d(%%rbp),%%%s\n", -8 * (i + 1),
                                   scratch_registers[i]);
    }
    if (saving)
        g_string_append_printf(text, "and $-16,%%rsp\nsub $%d,%%rsp\n", 16 * N_VECTOR_REGISTERS);
    for (int i = 0; i < N_VECTOR_REGISTERS; i++) {
        if (saving)
            g_string_append_printf(text, "movaps %%xmm%d,%d(%%rsp)\n", i, 16 * i);
        else
            g_string_append_printf(text, "movaps %d(%%rsp),%%xmm%d\n", 16 * i, i);
    }
}

/* A stub steps over the red zone, pushes two operands and calls __vivo_save, which comes back with
 * a frame of saved registers on the stack and the operands as arguments. The runtime knows a
 * comparison by its hook's return address, so the stub itself calls the hook. It then jumps to
 * __vivo_resume with the address to go on at, which undoes all of this. */
void operand_hooks_add_support(const Ir *ir)
{
    g_autoptr(GString) text =
        g_string_new(".weak __vivo_compare,__vivo_compare_cases,__vivo_observe\n"
                     ".weak __vivo_compare_letters\n"
                     ".pushsection .text.unlikely.vivo,\"ax\",@progbits\n"
                     "__vivo_save:\npush %rbp\nmov %rsp,%rbp\n");
    append_moves(text, true);
    g_string_append(text, "mov 24(%rbp),%rdi\nmov 16(%rbp),%rsi\npush 8(%rbp)\nret\n"
                          "__vivo_resume:\nmov %rdi,8(%rbp)\n");
    append_moves(text, false);
    g_string_append(text, "leave\nret $128+16\n.popsection\n");
    ir_append_assembly(ir, text->str);
}

/* `call` completes the arguments and calls the hook. */
static void build_site_for_flag(const Ir *ir, size_t flag, LLVMValueRef left, LLVMValueRef right,
                                const char *call)
{
    g_autofree char *code = g_strdup_printf("cmpb $$0," UNIT_SYMBOL "+%zu(%%rip)\n"
                                            "jne .Lvivo_stub${:uid}\n"
                                            ".Lvivo_back${:uid}:\n"
                                            ".subsection 1\n"
                                            ".Lvivo_stub${:uid}:\n"
                                            "lea -128(%%rsp),%%rsp\n"
                                            "pushq ${0:q}\n"
                                            "pushq ${1:q}\n"
                                            "call __vivo_save\n"
                                            "%s\n"
                                            "lea .Lvivo_back${:uid}(%%rip),%%rdi\n"
                                            "jmp __vivo_resume\n"
                                            ".subsection 0",
                                            flag, call);
    char constraints[] = "re,re,~{flags}";
    LLVMValueRef args[] = {left, right};
    LLVMTypeRef params[] = {LLVMTypeOf(left), LLVMTypeOf(right)};
    LLVMTypeRef type = LLVMFunctionType(ir->none, params, 2, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, code, strlen(code), constraints, strlen(constraints), true, false,
                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef site = LLVMBuildCall2(ir->builder, type, assembly, args, 2, "");
    ir_add_attribute(ir, site, "nounwind", 0);
    ir_add_attribute(ir, site, "willreturn", 0);
    /* The same in two spellings: it touches no memory that the program can see. */
    ir_add_attribute(ir, site, "inaccessiblememonly", 0);
    ir_add_attribute(ir, site, "memory", 3 << 2);
    deferred_assembly_hide(ir, site, code, constraints);
}

static void build_site(const Ir *ir, LLVMValueRef left, LLVMValueRef right, const char *call)
{
    build_site_for_flag(ir, offsetof(VivoUnit, comparing), left, right, call);
}

/* Registers hold no integers of odd widths. */
static LLVMValueRef build_operand(const Ir *ir, LLVMValueRef value)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(value));
    return bits == 32 ? value : LLVMBuildZExtOrBitCast(ir->builder, value, ir->i64, "");
}

static void hook_compare(const Ir *ir, LLVMValueRef compare)
{
    unsigned constant_side = LLVMIsAConstantInt(LLVMGetOperand(compare, 0)) ? 0 : 1;
    LLVMValueRef first = LLVMGetOperand(compare, 1 - constant_side);
    LLVMValueRef second = LLVMGetOperand(compare, constant_side);
    unsigned traits = MAX(comparison_width(first), comparison_width(second));
    if (!comparison_is_equality(compare))
        traits |= VIVO_COMPARES_ORDER;
    if (LLVMIsAConstantInt(second))
        traits |= VIVO_COMPARES_CONSTANT;
    g_autofree char *call = g_strdup_printf("mov $$%u,%%edx\ncall __vivo_compare@PLT", traits);
    first = build_operand(ir, first);
    build_site(ir, first, build_operand(ir, second), call);
}

/* The table of cases lies with the stub, so that it goes wherever the code is copied. */
static void hook_switch(const Ir *ir, LLVMValueRef choice)
{
    LLVMValueRef subject = build_operand(ir, LLVMGetOperand(choice, 0));
    unsigned width = comparison_width(LLVMGetOperand(choice, 0));
    unsigned n_cases = LLVMGetNumSuccessors(choice) - 1;
    g_autoptr(GString) call = g_string_new(NULL);
    g_string_printf(call, ".subsection 2\n.Lvivo_cases${:uid}:\n.quad %u,%u", n_cases, width);
    for (unsigned i = 1; i <= n_cases; i++)
        g_string_append_printf(call, ",%#llx", LLVMConstIntGetZExtValue(ir_case_value(choice, i)));
    g_string_append(call, "\n.subsection 1\nlea .Lvivo_cases${:uid}(%rip),%rsi\n"
                          "call __vivo_compare_cases@PLT");
    build_site(ir, subject, ir_i32(ir, 0), call->str);
}

void operand_hooks_insert(const Ir *ir, LLVMValueRef instruction)
{
    ir_build_before(ir, instruction);
    if (LLVMIsASwitchInst(instruction))
        hook_switch(ir, instruction);
    else
        hook_compare(ir, instruction);
}

static LLVMValueRef build_observed(const Ir *ir, LLVMValueRef value)
{
    if (comparison_is_word(value))
        return build_operand(ir, value);
    LLVMValueRef real =
        LLVMBuildFPCast(ir->builder, value, LLVMDoubleTypeInContext(ir->context), "");
    return LLVMBuildBitCast(ir->builder, real, ir->i64, "");
}

void operand_hooks_observe(const Ir *ir, const ObservedComparison *observed, uint32_t site)
{
    ir_build_before(ir, observed->instruction);
    unsigned bits = 64;
    if (comparison_is_word(observed->left))
        bits = LLVMGetIntTypeWidth(LLVMTypeOf(observed->left));
    g_autofree char *call =
        g_strdup_printf("mov $$%u,%%edx\nmov $$%u,%%ecx\ncall __vivo_observe@PLT", site, bits);
    LLVMValueRef left = build_observed(ir, observed->left);
    LLVMValueRef right = observed->right ? build_observed(ir, observed->right) : ir_i32(ir, 0);
    build_site_for_flag(ir, offsetof(VivoUnit, observing), left, right, call);
}

/* A variable with the address of the latest of the loads, or 0. It ends up in a register. */
static LLVMValueRef track_addresses(const Ir *ir, const GPtrArray *loads)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(loads->pdata[0]));
    ir_build_before(ir, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef variable = LLVMBuildAlloca(ir->builder, ir->i64, "");
    ir_mark_own(ir, LLVMBuildStore(ir->builder, LLVMConstNull(ir->i64), variable));
    for (unsigned i = 0; i < loads->len; i++) {
        ir_build_before(ir, loads->pdata[i]);
        LLVMValueRef address =
            LLVMBuildPtrToInt(ir->builder, LLVMGetOperand(loads->pdata[i], 0), ir->i64, "");
        ir_mark_own(ir, LLVMBuildStore(ir->builder, address, variable));
    }
    return variable;
}

void operand_hooks_insert_letters(const Ir *ir, const LetterTest *test)
{
    LLVMValueRef variables[] = {track_addresses(ir, test->loads[0]),
                                track_addresses(ir, test->loads[1])};
    ir_build_before(ir, test->compare);
    LLVMValueRef addresses[2];
    for (unsigned side = 0; side < 2; side++)
        addresses[side] =
            ir_mark_own(ir, LLVMBuildLoad2(ir->builder, ir->i64, variables[side], ""));
    build_site(ir, addresses[0], addresses[1], "call __vivo_compare_letters@PLT");
}
