/* The data that a unit shares with the runtime (plugins/wire/unit.h), and its embedded model. */
#pragma once

#include "plugins/cc/instrumented_function.h"

/* The local symbol of the VivoUnit, for assembly. */
#define UNIT_SYMBOL "__vivo_unit"

typedef struct {
    LLVMValueRef unit;
    LLVMValueRef counters;
    LLVMValueRef armed;
    LLVMValueRef checks;
} UnitData;

/* Adds the globals, and the constructor and destructor that register them. */
UnitData unit_data_add(const Ir *ir, const GPtrArray *functions, const ModelHeader *header);

void unit_data_embed_model(const Ir *ir, const GByteArray *record);

/* Builds the test of the byte at `offset` in `global`, which is the unit or its armed flags. */
LLVMValueRef unit_data_build_test(const Ir *ir, LLVMValueRef global, size_t offset);
