#include "plugins/cc/cmplog.h"

#include "plugins/cc/comparison.h"
#include "plugins/cc/deferred_assembly.h"
#include "plugins/wire/unit.h"

#define N_VECTOR_REGISTERS 16

/* AFL++'s attribute of a comparison. */
enum {
    CMPLOG_EQUAL = 1,
    CMPLOG_GREATER = 2,
    CMPLOG_LESS = 4,
};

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
 * a frame of saved registers on the stack and the operands as arguments. AFL++ knows a comparison
 * by its hook's return address, so the stub itself calls the hook. It then jumps to __vivo_resume
 * with the address to go on at, which undoes all of this. */
void cmplog_add_support(const Ir *ir)
{
    g_autoptr(GString) text =
        g_string_new(".weak __cmplog_ins_hook2,__cmplog_ins_hook4,__cmplog_ins_hook8\n"
                     ".weak __sanitizer_cov_trace_switch\n"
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
static void build_site(const Ir *ir, LLVMValueRef left, LLVMValueRef right, const char *call)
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
                                            offsetof(VivoUnit, comparing), call);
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

/* Registers hold no integers of odd widths. */
static LLVMValueRef build_operand(const Ir *ir, LLVMValueRef value)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(value));
    return bits == 32 ? value : LLVMBuildZExtOrBitCast(ir->builder, value, ir->i64, "");
}

static unsigned attribute_of(LLVMIntPredicate predicate)
{
    switch (predicate) {
    case LLVMIntEQ:
    case LLVMIntNE:
        return CMPLOG_EQUAL;
    case LLVMIntUGT:
    case LLVMIntSGT:
        return CMPLOG_GREATER;
    case LLVMIntUGE:
    case LLVMIntSGE:
        return CMPLOG_GREATER | CMPLOG_EQUAL;
    case LLVMIntULT:
    case LLVMIntSLT:
        return CMPLOG_LESS;
    default:
        return CMPLOG_LESS | CMPLOG_EQUAL;
    }
}

static void hook_compare(const Ir *ir, LLVMValueRef compare)
{
    LLVMValueRef left = LLVMGetOperand(compare, 0), right = LLVMGetOperand(compare, 1);
    unsigned width = MAX(MAX(comparison_width(left), comparison_width(right)), 2);
    g_autofree char *call = g_strdup_printf("%smov $$%u,%%edx\ncall __cmplog_ins_hook%u@PLT",
                                            width == 2 ? "movzwl %di,%edi\nmovzwl %si,%esi\n" : "",
                                            attribute_of(LLVMGetICmpPredicate(compare)), width);
    left = build_operand(ir, left);
    build_site(ir, left, build_operand(ir, right), call);
}

/* The table of cases lies with the stub, so that it goes wherever the code is copied. */
static void hook_switch(const Ir *ir, LLVMValueRef choice)
{
    LLVMValueRef subject = build_operand(ir, LLVMGetOperand(choice, 0));
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(subject));
    unsigned n_cases = LLVMGetNumSuccessors(choice) - 1;
    g_autoptr(GString) call = g_string_new(NULL);
    g_string_printf(call, ".subsection 2\n.Lvivo_cases${:uid}:\n.quad %u,%u", n_cases, bits);
    for (unsigned i = 1; i <= n_cases; i++)
        g_string_append_printf(call, ",%#llx", LLVMConstIntGetZExtValue(ir_case_value(choice, i)));
    g_string_append_printf(call,
                           "\n.subsection 1\n%slea .Lvivo_cases${:uid}(%%rip),%%rsi\n"
                           "call __sanitizer_cov_trace_switch@PLT",
                           bits == 32 ? "mov %edi,%edi\n" : "");
    build_site(ir, subject, ir_i32(ir, 0), call->str);
}

void cmplog_insert(const Ir *ir, LLVMValueRef instruction)
{
    ir_build_before(ir, instruction);
    if (LLVMIsASwitchInst(instruction))
        hook_switch(ir, instruction);
    else
        hook_compare(ir, instruction);
}
