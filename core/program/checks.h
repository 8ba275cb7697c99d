/* The checks of a program: the branches and comparisons that its build can force.
 * See plugins/wire/checks.h. */
#pragma once

#include "core/program/program.h"

typedef enum {
    CHECK_BRANCH,     /* the conditional that ends its block */
    CHECK_COMPARISON, /* whether two computed values are equal */
} CheckKind;

/* One unit's switch for a check. */
typedef struct {
    uint64_t unit;
    uint32_t number;
} CheckSwitch;

typedef struct {
    uint32_t index;
    uint32_t block;
    uint32_t line; /* in the file of the block's function */
    CheckKind kind;
    /* Of a branch that tests its block's last comparison: the side that it takes for equal
     * operands, EDGE_TRUE or EDGE_FALSE. Else EDGE_JUMP. */
    EdgeKind if_equal;
    const CheckSwitch *switches; /* one for each copy of the function */
    uint32_t n_switches;
} Check;

/* Which operand of a comparison comes from the input. Stored, so the numbers stay. */
typedef enum {
    STORED_UNKNOWN,
    STORED_FIRST,
    STORED_SECOND,
    STORED_NOWHERE, /* the first is a sum over its own field too, and the second a constant */
} StoredSide;

/* A comparison of a value from the input with one that is computed from many of its bytes. */
typedef struct {
    uint32_t check;
    StoredSide stored;
} Checksum;

/* Checks are in the order of their blocks, and within one in the order of execution. */
uint32_t program_n_checks(const Program *program);
const Check *program_check(const Program *program, uint32_t index);

const Function *program_check_function(const Program *program, const Check *check);

/* Whether the branch that ends the block is a check. Switches and the tests of loops are not. */
bool program_can_force_branch(const Program *program, uint32_t block);
