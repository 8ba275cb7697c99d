/* The operands of the comparisons that one execution has made, and found unequal. A server of its
 * own logs them (plugins/runtime/operands.h), and the plugin writes them into inputs. */
#pragma once

#include <stdint.h>

#define OPERAND_BYTES 32
#define OPERAND_PAIRS 4096

typedef enum {
    OPERANDS_EQUALITY, /* of integers */
    OPERANDS_ORDER,    /* of integers too */
    OPERANDS_BYTES,
    OPERANDS_TEXT,
} OperandsKind;

/* An integer is little-endian. */
typedef struct {
    uint8_t size;
    uint8_t bytes[OPERAND_BYTES];
} Operand;

typedef struct {
    uint32_t site; /* the same for one comparison in the code */
    uint8_t kind;
    uint8_t second_is_constant;
    Operand sides[2];
} OperandPair;

typedef struct {
    uint32_t count;
    OperandPair pairs[OPERAND_PAIRS];
} OperandLog;
