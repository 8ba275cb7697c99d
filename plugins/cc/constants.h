/* Collects the constants that a function compares its data with. */
#pragma once

#include "plugins/cc/source.h"
#include "plugins/wire/model_writer.h"

typedef struct Constants Constants;

/* It adds each distinct constant to the model's table as it meets it. */
Constants *constants_new(ModelWriter *model, const SourceFunction *source);
void constants_free(Constants *constants);

void constants_visit(Constants *constants, LLVMValueRef instruction);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constants, constants_free)
