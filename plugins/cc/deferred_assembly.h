/* Inline assembly that AddressSanitizer does not see.
 *
 * The sanitizer looks for no use after return in a function that has inline assembly, and
 * comparison hooks would put some in nearly every function. So a hook goes through the optimiser
 * and the sanitizer as an indirect call, which they treat alike, and carries its text in an
 * attribute. It becomes assembly just before code is generated. */
#pragma once

#include "plugins/cc/ir.h"

/* Before the unit is changed. Deferring takes one more run of clang, so it is done only if some
 * sanitized function gives the address of a local variable away. */
void deferred_assembly_prepare(const Ir *ir);

/* `call` is one of inline assembly with side effects, made from this code and these constraints.
 * It stays as it is if the unit has no need. */
void deferred_assembly_hide(const Ir *ir, LLVMValueRef call, const char *code,
                            const char *constraints);

bool deferred_assembly_is_used(const Ir *ir);

/* The optimised bitcode with all its assembly in place; NULL if it cannot be read. */
GBytes *deferred_assembly_restore(GBytes *bitcode);
