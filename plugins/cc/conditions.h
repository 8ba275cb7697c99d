/* Writes the rows of plugins/wire/model_conditions.h for one function. */
#pragma once

#include "plugins/cc/flow.h"
#include "plugins/cc/origins.h"

/* What a block decides on: a comparison, a switch, or a call of memcmp or its kin. */
typedef struct {
    LLVMValueRef instruction;
    uint32_t block; /* within the function */
    LLVMValueRef left, right;
} ObservedComparison;

typedef struct {
    const Ir *ir;
    const SourceFunction *source;
    ModelWriter *model;
    GHashTable *call_rows; /* see origin_finder_new */
    uint32_t first_block;
} ConditionsRequest;

/* `nodes` are the function's FlowNodes. It appends an ObservedComparison to `observed` for each
 * condition that is CONDITION_IS_OBSERVABLE. */
void conditions_describe(const ConditionsRequest *request, const GPtrArray *nodes,
                         GArray *observed);
