/* The rows of the program model (model.h) that tell what each branch tests, and where that comes
 * from. The rows of each table are in the order of their blocks. */
#pragma once

#include <stdint.h>

/* Each is next to its opposite. */
typedef enum {
    RELATION_EQUAL,
    RELATION_UNEQUAL,
    RELATION_LESS,
    RELATION_AT_LEAST,
    RELATION_GREATER,
    RELATION_AT_MOST,
    RELATION_SWITCH,
    RELATION_COUNT,
} Relation;

typedef enum {
    OPERANDS_ARE_UNSIGNED,
    OPERANDS_ARE_SIGNED,
    OPERANDS_ARE_POINTERS,
    OPERANDS_ARE_REALS,
    OPERANDS_ARE_BYTES, /* the arguments of memcmp or one of its kin */
    OPERANDS_TYPE_COUNT,
} OperandsType;

enum {
    CONDITION_HAS_CONSTANT = 1 << 0, /* as its right operand */
    CONDITION_IS_OBSERVABLE = 1 << 1,
    /* The code that only this side leads to is part of the same use of a macro as the branch. */
    CONDITION_TRUE_IN_MACRO = 1 << 2,
    CONDITION_FALSE_IN_MACRO = 1 << 3,
    CONDITION_IS_OF_BYTE = 1 << 4, /* the left operand has been widened from one */
};

/* `(left & mask) relation right` holds where a block takes its true side, or returns true. */
typedef struct {
    uint32_t block;
    uint8_t relation;
    uint8_t type; /* an OperandsType */
    uint8_t bits; /* of each operand */
    uint8_t flags;
    uint64_t constant; /* extended as its type says */
    uint64_t mask;
} ModelCondition;

typedef enum {
    USE_TESTED,
    USE_PASSED,
    USE_RETURNED,
    USE_COUNT,
} OriginUse;

typedef enum {
    FROM_CONSTANT,
    FROM_PARAMETER,
    FROM_FIELD,
    FROM_GLOBAL,
    FROM_CALL,
    FROM_ELSEWHERE, /* the bytes of a buffer, or too far back to be followed */
    FROM_COUNT,
} OriginKind;

/* One of the things that a value is computed from. An argument has rows only if it comes from
 * nothing but parameters, fields and globals. */
typedef struct {
    uint32_t block;
    uint8_t use;
    uint8_t kind;
    uint8_t is_changed; /* by more than a cast, or the condition's mask */
    uint8_t argument;   /* with USE_PASSED: its position, and the row of the call */
    uint32_t call;
    uint32_t name;  /* text: a field's struct, a global, or a function or a pointer to one */
    int64_t number; /* the constant, the parameter's position, the field's offset, the call's row */
} ModelOrigin;

typedef enum {
    WRITE_COMPUTED,
    WRITE_CONSTANT,
    WRITE_PARAMETER,
    WRITE_SETS_BITS,
    WRITE_CLEARS_BITS,
    WRITE_KIND_COUNT,
} WriteKind;

/* A store to a field or a global. */
typedef struct {
    uint32_t block;
    uint32_t kind;
    uint32_t name;   /* text: the field's struct, or the global */
    uint32_t offset; /* MODEL_NONE for a global */
    uint64_t value;  /* the constant, or the bits */
} ModelWrite;
