/* Values as the library gets them: the calls of a stream one by one, and bytes without vivo's
 * encoding. */
#pragma once

#include "core/args/lang/values.h"

typedef struct {
    const ArgSpec *spec;
    const ArgValues *host;
    unsigned calls_max; /* of a stream; the last takes all that is left */
} RawContext;

/* Of ArgValues: those of each call that `values` stand for. Only a stream has several. */
GPtrArray *raw_calls(RawContext context, const ArgValues *values);

/* The largest fuzzed buffer, string or file of bytes; for a stream, its pieces joined. NULL if
 * there is none. */
GBytes *raw_bytes(RawContext context, const ArgValues *values);

/* The same for elements of any width, but only if no other buffer, string or file is fuzzed. */
GBytes *raw_bytes_of_only_buffer(RawContext context, const ArgValues *values);

/* The name of that one, borrowed from `values`; or NULL. */
const char *raw_only_buffer_name(const ArgValues *values);
