/* Values as text that a user can edit:
 *
 *     # vivo seed, format 1
 *     flags = 3
 *     name = "a.png"
 *     data =
 *         89 50 4e 47 "IHDR"    # bytes in hexadecimal, among strings as in C
 *
 * A value that a listing does not name stays as it was. */
#pragma once

#include "core/args/lang/values.h"

/* The name for all of the fuzzer's input, where the values are too intricate to be listed. */
#define LISTING_ENCODED_NAME "@encoded"

/* Whether the bytes begin as a listing of any version does. */
bool listing_is_one(const void *data, size_t size);

/* `values` are in the spec's shape. Those that the constraints decide, such as the length of a
 * buffer, are left out. `first_line` gets the number of the line with the first value. */
char *listing_format(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                     unsigned *first_line);

/* `base` with the listed values, which may then break constraints. An error names the line in
 * `file`. */
ArgValues *listing_parse(const ArgSpec *spec, const ArgValues *host, const ArgValues *base,
                         GBytes *listing, const char *file, GError **error);

/* Whether bytes can go through any editor as they are: UTF-8 with no control character but tab and
 * newline. */
bool listing_is_plain_text(const uint8_t *bytes, size_t size);

/* Whether the constraints decide this value, given the others. */
bool listing_leaves_out(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                        const ArgValue *value);

/* For listing_parse.c. */
#define LISTING_MARK "# vivo seed, format "
#define LISTING_VERSION 1
