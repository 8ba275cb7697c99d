/* What `vivo-ir usage` prints of a unit: a line for each fact, with tabs between its fields.
 *
 *   R  FUNCTION  STATUS                        what it returns when all goes well, if a constant
 *   P  FUNCTION  POSITION  NAME  USES          what its own code does with a parameter
 *   C  FUNCTION  POSITION  CALLEE  POSITION  USES   it passes the parameter on; these uses carry
 * back
 *
 * Positions are those of the IR, and USES is a sum of Use. */
#pragma once

typedef enum {
    USE_READ = 1 << 0,
    USE_WRITE = 1 << 1,
    USE_ARRAY = 1 << 2,  /* more than one element is touched */
    USE_MEMBER = 1 << 3, /* it is taken for a struct, or leads to another pointer */
    USE_STRING = 1 << 4,
    USE_NULL_TEST = 1 << 5,
    USE_FREE = 1 << 6,
    USE_KEEP = 1 << 7,  /* it is stored where it outlives the call */
    USE_CLEAR = 1 << 8, /* memset fills it from its start */
    USE_VALUE = 1 << 9, /* a number serves for more than tests of equality with constants */
    USE_SIZE = 1 << 10, /* a number sizes an allocation */
    USE_FORMAT = 1 << 11,
    USE_INDEX = 1 << 12, /* a number is added to a pointer, or bounds another */
    USE_PATH = 1 << 13,  /* it names a file that is opened */
    USE_ANY = (1 << 14) - 1,
} Use;
