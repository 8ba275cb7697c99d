/* Conveniences over LLVM's C API, the same with typed and with opaque pointers. */
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>

/* A module that is being rewritten. */
typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    LLVMTypeRef none, i8, i32, i64, pointer;
    unsigned nosanitize; /* metadata kinds */
    unsigned profile;
    unsigned tbaa;
    LLVMValueRef own_memory; /* a TBAA tag that aliases none of the program's */
} Ir;

#define IR_EACH_FUNCTION(function, module)                                 \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); (function); \
         (function) = LLVMGetNextFunction(function))
#define IR_EACH_BLOCK(block, function)                                        \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); (block); \
         (block) = LLVMGetNextBasicBlock(block))
#define IR_EACH_INSTRUCTION(instruction, block)                                    \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); (instruction); \
         (instruction) = LLVMGetNextInstruction(instruction))
#define IR_EACH_USE(use, value) \
    for (LLVMUseRef use = LLVMGetFirstUse(value); (use); (use) = LLVMGetNextUse(use))

/* NULL if the bitcode cannot be read. */
Ir *ir_new(GBytes *bitcode);
void ir_free(Ir *ir);
GBytes *ir_bitcode(const Ir *ir);

/* Reading. */

/* The symbol or local name; "" if there is none. */
const char *ir_name(LLVMValueRef value);

/* Whether clang's name for a block begins with one of `prefixes`, which end in NULL. */
bool ir_block_is_named(LLVMBasicBlockRef block, const char *const *prefixes);

/* The opcode of an instruction or a constant expression, else 0. */
LLVMOpcode ir_opcode(LLVMValueRef value);

LLVMValueRef ir_strip_casts(LLVMValueRef value);

/* The object that an address is computed from. */
LLVMValueRef ir_base(LLVMValueRef address);

bool ir_is_call(LLVMValueRef instruction);

/* The function that an instruction calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef instruction);

/* Whether it is a direct call of a function whose name starts with `prefix`. */
bool ir_calls(LLVMValueRef instruction, const char *prefix);

/* The value that leads to a switch's successor, counted from 1. */
LLVMValueRef ir_case_value(LLVMValueRef choice, unsigned successor);

/* Whether a sanitizer emitted the instruction. */
bool ir_is_check(const Ir *ir, LLVMValueRef instruction);

bool ir_is_local(LLVMValueRef global);

/* `where` is a parameter's number from 1, or LLVMAttributeFunctionIndex. NULL if it is absent. */
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name);

/* Writing. */

/* Each takes a function or a call. Attributes that this LLVM lacks are passed over. */
void ir_add_attribute(const Ir *ir, LLVMValueRef target, const char *name, uint64_t value);
void ir_add_text_attribute(const Ir *ir, LLVMValueRef target, const char *name, const char *value);
void ir_remove_attribute(LLVMValueRef target, const char *name);

LLVMValueRef ir_i32(const Ir *ir, uint32_t value);

/* A constant pointer to the byte at `offset` in a global. */
LLVMValueRef ir_address(const Ir *ir, LLVMValueRef global, uint64_t offset);

/* Builds before `instruction`, with its source location. */
void ir_build_before(const Ir *ir, LLVMValueRef instruction);

/* Builds a cast of any pointer to `ir->pointer`. */
LLVMValueRef ir_build_pointer(const Ir *ir, LLVMValueRef value);

/* A new block that lies after `block`. */
LLVMBasicBlockRef ir_block_after(const Ir *ir, LLVMBasicBlockRef block);

/* Adds an internal function that no sanitizer touches, and builds in its entry block. */
LLVMValueRef ir_begin_helper(const Ir *ir, const char *name, LLVMTypeRef type);

/* Declares a function that may be missing at run time. */
LLVMValueRef ir_hook(const Ir *ir, const char *name, LLVMTypeRef type);

/* Builds a call of such a function, whose type follows from the arguments. */
LLVMValueRef ir_build_hook(const Ir *ir, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                           unsigned n_args);

LLVMValueRef ir_build_call(const Ir *ir, LLVMValueRef function, LLVMValueRef *args);

/* Builds a branch whose true side is almost never taken. */
void ir_build_unlikely(const Ir *ir, LLVMValueRef condition, LLVMBasicBlockRef rare,
                       LLVMBasicBlockRef usual);

/* Marks a load or a store of vivo's own data: it is not checked, and aliases nothing else. */
LLVMValueRef ir_mark_own(const Ir *ir, LLVMValueRef access);

/* Appends to one of LLVM's lists, such as llvm.global_ctors. */
void ir_append_to_list(const Ir *ir, const char *list, LLVMValueRef element);

void ir_append_assembly(const Ir *ir, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ir, ir_free)
