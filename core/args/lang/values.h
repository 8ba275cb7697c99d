/* Looking at, changing and showing ArgValues. They never change in place: each edit returns a new
 * block, which g_free releases. An edited block may leave its spec's shape, so pass it through
 * args_adapt before args_apply or args_encode. */
#pragma once

#include "core/args/failing.h"
#include "core/args/value.h"

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArgValues, g_free)

/* A block with no values. */
ArgValues *arg_values_new(void);
ArgValues *arg_values_copy(const ArgValues *values);

/* Copies a block from untrusted bytes of any alignment, if they are well formed. */
ArgValues *arg_values_load(const void *data, size_t size, GError **error);
bool arg_values_equal(const ArgValues *a, const ArgValues *b);

size_t arg_values_length(const ArgValues *values);

/* The value at `index`, in order of declaration. */
ArgValue arg_values_at(const ArgValues *values, size_t index);
bool arg_values_find(const ArgValues *values, const char *name, ArgValue *value);

/* The largest of the fuzzed buffers, strings and files of bytes; false if there is none. */
bool arg_values_find_bytes(const ArgValues *values, ArgValue *value);

/* With `value` in place of the one of its name, or else added. Where `counts` is NULL, there is
 * one instance, whose count follows from `size`, `count` (ARG_POINTER) or `is_null`. */
ArgValues *arg_values_with(const ArgValues *values, const ArgValue *value);

/* These three return NULL if there is no value of that name and a fitting kind. */
ArgValues *arg_values_with_integer(const ArgValues *values, const char *name, int64_t integer);
ArgValues *arg_values_with_real(const ArgValues *values, const char *name, double real);
ArgValues *arg_values_with_bytes(const ArgValues *values, const char *name, const void *data,
                                 size_t size);

/* With the value that `from` has under `name`; NULL if it has none. */
ArgValues *arg_values_take(const ArgValues *values, const ArgValues *from, const char *name);

/* With this allocation failing, or with 0 none. */
ArgValues *arg_values_with_failing_allocation(const ArgValues *values, unsigned number);

/* args_adapt into a new block. `lost` may be NULL. */
ArgValues *arg_values_adapt(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                            size_t *lost);

/* args_decode into a new block; NULL if the input is skipped. */
ArgValues *arg_values_decode(const ArgSpec *spec, const ArgValues *host, const void *input,
                             size_t size);

/* The fuzzer's input for values of any shape. */
GBytes *arg_values_encode(const ArgSpec *spec, const ArgValues *host, const ArgValues *values);

/* Values of any shape, brought within the constraints: a length follows its buffer, a buffer is
 * cut to its bound. Those that were within them stay as they are. NULL if there are none. */
ArgValues *arg_values_conform(const ArgSpec *spec, const ArgValues *host, const ArgValues *values);

/* The fuzzer's input for the host's values with `bytes` in their largest buffer, brought within the
 * constraints. NULL if they have no buffer, or if that cannot be done. */
GBytes *arg_values_encode_bytes(const ArgSpec *spec, const ArgValues *host, GBytes *bytes);

/* Scalar or element `index`. An unsigned 64-bit integer keeps its bits. */
int64_t arg_value_integer(const ArgValue *value, size_t index);
double arg_value_real(const ArgValue *value, size_t index);

/* Whether both hold the same, whatever their names. */
bool arg_value_equal(const ArgValue *a, const ArgValue *b);

/* One line of printable ASCII: `-3`, `NULL`, `"GIF\x89"`, `{1, 2}`. After `limit` elements, unless
 * that is 0, it ends as `"GIF"... (812 bytes)`. */
char *arg_value_format(const ArgValue *value, size_t limit);

/* One byte as it stands between the quotes of such a line. */
void arg_append_escaped(GString *text, uint8_t byte);

/* arg_value_format for one of `values`. The length of a stream is that of each call: `3 then 0`. */
char *arg_values_format_one(const ArgValues *values, const ArgValue *value, size_t limit);

/* Of size_t: the sizes of the pieces between a stream's separators. Any other value has one. */
GArray *arg_value_piece_sizes(const ArgValue *value);

/* The fuzzed values, as `buf = "abc", len = 3`, and the allocation that fails. */
char *arg_values_format(const ArgValues *values, size_t limit);

/* {NAME: value} of the fuzzed values: each a number, a boolean, null or an array. Bytes become a
 * string with one code point, U+0000 to U+00FF, for each. A number that Jansson cannot hold becomes
 * a string of its digits. */
json_t *arg_values_to_json(const ArgValues *values);
