/* Follows a value back through arithmetic and local variables, within one function of clang's
 * unoptimised code. */
#pragma once

#include "plugins/cc/source.h"
#include "plugins/wire/model_writer.h"

typedef struct OriginFinder OriginFinder;

/* `call_rows` maps each call of the function to 1 more than its row in MODEL_CALLS. */
OriginFinder *origin_finder_new(const Ir *ir, const SourceFunction *source, ModelWriter *model,
                                GHashTable *call_rows);
void origin_finder_free(OriginFinder *finder);

/* Appends ModelOrigins, with no block or use yet, unless `origins` has them. */
void origins_find(OriginFinder *finder, LLVMValueRef value, GArray *origins);

/* Sets the write's name and offset, if the address is that of a field or a global. */
bool origins_name_place(OriginFinder *finder, LLVMValueRef address, ModelWrite *write);

/* Whether two addresses are spelt alike, as `p->next` is each time. */
bool origins_same_address(LLVMValueRef a, LLVMValueRef b);

/* Without the casts that change its type or its width. */
LLVMValueRef origins_strip_casts(LLVMValueRef value);

/* Whether it is an integer of at most 64 bits, or NULL. `number` gets it. */
bool origins_read_constant(LLVMValueRef value, bool is_signed, uint64_t *number);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OriginFinder, origin_finder_free)
