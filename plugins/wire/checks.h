/* Which checks a host is to force or to watch, and what it has seen there.
 *
 * A check is a two-way branch, or a test whether two computed values are equal. Each has a switch
 * in its unit (plugins/wire/unit.h). The runtime sets the switches from the orders as a shadow
 * execution begins, so the host's own run up to the point is never changed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CHECK_ORDERS_MAX 512
#define CHECK_LOG_MAX 4096
#define CHECK_OPERAND_MAX 128 /* a SHA-512 in hexadecimal digits */

/* One in so many of afl-fuzz's inputs runs with nothing forced, or a bypass would hide the bugs on
 * the side of the check that it shuts. */
#define CHECK_UNFORCED_PARTS 8

/* This bit of a failure's signature is set if forcing may have changed the execution. */
#define CHECK_SIGNATURE_BIT ((uint64_t)2)

typedef enum {
    CHECK_FORCE_TRUE, /* for a branch, as the next one */
    CHECK_FORCE_FALSE,
    CHECK_FORCE_EQUAL, /* for a comparison, as the next one */
    CHECK_WATCH,
} CheckAction;

typedef struct {
    uint64_t unit;
    uint32_t number;    /* among the unit's checks */
    uint32_t check;     /* core's name for it */
    uint32_t action;    /* a CheckAction */
    uint32_t log_limit; /* how many of its comparisons to log in each execution */
} CheckOrder;

typedef struct {
    atomic_uint generation; /* raised after each change, which may come at any time */
    uint32_t count;
    CheckOrder items[CHECK_ORDERS_MAX];
} CheckOrders;

/* One comparison that an execution has made. Integers have 8 bytes, in little-endian order. */
typedef struct {
    uint32_t check; /* as in its order */
    uint8_t is_integer;
    uint8_t is_equal;
    uint8_t sizes[2];
    uint8_t operands[2][CHECK_OPERAND_MAX];
} CheckComparison;

typedef struct {
    CheckOrders orders;
    /* For each order: how many executions have come there with unequal operands. */
    atomic_ullong failed[CHECK_ORDERS_MAX];
    uint32_t n_logged; /* the client clears it */
    CheckComparison logged[CHECK_LOG_MAX];
} ChannelChecks;

/* The input itself decides, so that it takes the same path each time that afl-fuzz runs it. */
static inline bool checks_spare_input(const uint8_t *input, size_t size)
{
    uint64_t sum = size;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, input + at, sizeof word);
        sum += word;
    }
    for (; at < size; at++)
        sum = sum * 31 + input[at];
    sum = (sum ^ sum >> 32) * 0x9e3779b97f4a7c15U;
    return (sum >> 40) % CHECK_UNFORCED_PARTS == 0;
}
