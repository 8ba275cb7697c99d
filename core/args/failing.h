/* The allocation that an input makes fail. Allocations are numbered from 1, and 0 means none.
 *
 * The fuzzer's input names it in a trailer, so that an input without one is still the plain file.
 * Values hold it in one entry after all others, which does not count as fuzzed and is left out for
 * 0. So a seed in which nothing fails is the same with `faults` and without. */
#pragma once

#include "core/args/args.h"

#define ARG_FAILING_NAME "@allocation"
#define ARG_FAILING_MAX UINT16_MAX

/* The trailer is this mark, and the number in two bytes. */
#define ARG_FAILING_MARK "<!\037>"
#define ARG_FAILING_TRAILER_SIZE (sizeof ARG_FAILING_MARK - 1 + sizeof(uint16_t))

/* Any other spec takes a trailer for data, and drops the number from values. */
bool arg_spec_fails_allocations(const ArgSpec *spec);
void arg_spec_set_fails_allocations(ArgSpec *spec, bool fails);

unsigned args_failing_allocation(const ArgValues *values);

/* `values` have room for ARG_VALUES_MAX. */
void args_set_failing_allocation(ArgValues *values, unsigned number);

/* The number in an input's trailer. It takes the trailer's size off `size`. */
unsigned args_take_trailer(const uint8_t *input, size_t *size);

/* Appends one, unless the number is 0 or there is no room. Returns the new size. */
size_t args_put_trailer(uint8_t *input, size_t size, size_t capacity, unsigned number);
