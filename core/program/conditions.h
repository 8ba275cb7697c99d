/* What each branch tests, where that comes from, and what writes to it. The rows of
 * plugins/wire/model_conditions.h, in the program's terms. A build by an older vivo has none. */
#pragma once

#include "core/program/program.h"
#include "plugins/wire/model_conditions.h"

typedef struct {
    OriginUse use;
    OriginKind kind;
    bool is_changed;
    const char *name;
    int64_t number;       /* a constant, a parameter's position or a field's offset */
    const CallSite *call; /* with FROM_CALL, whose result it is; with USE_PASSED, what gets it */
    unsigned argument;
} Origin;

typedef struct {
    uint32_t block;
    WriteKind kind;
    uint64_t value;
} Write;

/* NULL if the block neither branches nor returns a comparison. Its `block` is the unit's own. */
const ModelCondition *program_condition(const Program *program, uint32_t block);

/* Of Origin: those of one use in a block. The caller frees the array. */
GArray *program_origins(const Program *program, uint32_t block, OriginUse use);

/* Of Write: all stores to a field, or with an offset of PROGRAM_NONE to a global. The caller frees
 * the array. */
GArray *program_writes(const Program *program, const char *name, uint32_t offset);

/* The side that a condition with a constant takes when its left operand has this value. */
EdgeKind condition_side_for(const ModelCondition *condition, uint64_t value);
