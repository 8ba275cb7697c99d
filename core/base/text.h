/* Text for people: making foreign text harmless, spelling hints, and quantities with units.
 * Every `char *` returned here is a new string. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One line of valid UTF-8 that cannot steer a terminal: control characters, direction overrides
 * and stray bytes become \n, \t, \xNN or \uNNNN. Escaping twice changes nothing more. */
char *text_escape(const char *text);

/* The same, but newlines and tabs stay. */
char *text_escape_lines(const char *text);

/* The number of terminal columns that any text fills once it is escaped. */
size_t text_width(const char *text);

/* The one of the NULL-terminated `candidates` of which `word` is most likely a misspelling, or
 * NULL if none is near. */
const char *text_nearest(const char *word, const char *const *candidates);

/* `; did you mean "NEAREST"?`, or an empty string: made to end a message. */
char *text_did_you_mean(const char *word, const char *const *candidates);

/* The last `count` lines of `text`, without the final newline. */
char *text_last_lines(const char *text, unsigned count);

/* Reads "250us", "5ms", "1.5s", "10m", "2h", "1d", "1h30m" or a bare number of seconds. The error
 * is a usage error that names no place. */
bool text_parse_duration(const char *text, int64_t *microseconds, GError **error);

/* Reads "4096", "64K", "512M", "1.5G" or "1T", with an optional "B" or "iB"; K is 1024. */
bool text_parse_size(const char *text, uint64_t *bytes, GError **error);

/* Rounded, and readable by the parsers above: "5ms", "1.5s", "2m41s"; "512B", "1.5G". */
char *text_format_duration(int64_t microseconds);
char *text_format_size(uint64_t bytes);

/* "783", "48.2k", "1.3M"; and the same with "/s". */
char *text_format_count(double count);
char *text_format_rate(double per_second);

/* "s", or for a count of one "". */
const char *text_plural(uint64_t count);

/* Formats a text that belongs to `texts`, not to the caller. */
const char *text_format_in(GStringChunk *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A hash that is the same on every machine and in every version, so it may be stored. Pass 0 as
 * `seed`, or an earlier result to chain. It is no defence against chosen collisions. */
uint64_t text_hash_bytes(uint64_t seed, const void *data, size_t size);
uint64_t text_hash(const char *text);
