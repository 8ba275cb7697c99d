#include "plugins/cc/link_assertions.h"

#include <string.h>

#include "plugins/cc/toolchain.h"

/* A mark is a local symbol whose name is this and the function's. */
#define MARK "__vivo_assertion."
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* As GNU ld, gold and lld say it. */
#define MISSING_PATTERN "undefined (?:reference to [`']|symbol: )(\\w+)"

static bool is_called_only_by_static_code(LLVMValueRef function)
{
    IR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (ir_opcode(user) == LLVMBitCast && is_called_only_by_static_code(user))
            continue;
        if (!ir_is_call(user) || LLVMGetNumArgOperands(user) > 0)
            return false;
        LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(user));
        if (!ir_is_local(caller) || LLVMCountParams(caller) == 0)
            return false;
    }
    return LLVMGetFirstUse(function) != NULL;
}

void link_assertions_mark(const Ir *ir)
{
    IR_EACH_FUNCTION (function, ir->module) {
        const char *name = ir_name(function);
        if (!LLVMIsDeclaration(function) || name[strspn(name, NAME_CHARACTERS)] ||
            !is_called_only_by_static_code(function))
            continue;
        g_autofree char *mark = g_strdup_printf(MARK "%s = 0\n", name);
        ir_append_assembly(ir, mark);
    }
}

/* The linker names the files that lack a symbol. */
static bool is_marked(const char *symbol, char *const *words)
{
    g_autofree char *mark = g_strconcat(MARK, symbol, NULL);
    for (; *words; words++) {
        if (toolchain_file_has_name(*words, mark))
            return true;
    }
    return false;
}

GBytes *link_assertions_define(const char *messages)
{
    g_autoptr(GRegex) pattern = g_regex_new(MISSING_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(messages, " :(\n", -1);
    for (bool found = g_regex_match(pattern, messages, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        char *symbol = g_match_info_fetch(match, 1);
        if (!g_hash_table_add(defined, symbol))
            continue;
        if (!is_marked(symbol, words))
            return NULL;
        g_string_append_printf(text, ".globl %s\n%s: ud2\n", symbol, symbol);
    }
    if (text->len == 0)
        return NULL;
    g_string_append(text, ".section .note.GNU-stack,\"\",@progbits\n");
    return g_string_free_to_bytes(g_steal_pointer(&text));
}
