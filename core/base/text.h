/* Text for people: making foreign text harmless, and measuring it. Every
 * `char *` returned here is a new string. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One line of valid UTF-8 that cannot steer a terminal: control characters, direction overrides
 * and stray bytes become \n, \t, \xNN or \uNNNN. Escaping twice changes nothing more. */
char *text_escape(const char *text);

/* The same, but newlines and tabs stay. */
char *text_escape_lines(const char *text);

/* The bytes of a file as a string. UTF-16 with a byte order mark becomes UTF-8, and other bytes
 * stay. `problem` gets NULL, or why the string is not all of it: "NUL bytes" or "damaged UTF-16".
 */
char *text_decode(const char *data, size_t size, const char **problem);

/* The number of terminal columns that any text fills once it is escaped. */
size_t text_width(const char *text);

/* The last `count` lines of `text`, without the final newline. */
char *text_last_lines(const char *text, unsigned count);

/* "s", or for a count of one "". */
const char *text_plural(uint64_t count);

/* Formats a text that belongs to `texts`, not to the caller. */
const char *text_format_in(GStringChunk *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);
