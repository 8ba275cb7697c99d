/* Durations, sizes and counts as people write them. Every `char *` returned is a new string. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads "250us", "5ms", "1.5s", "10m", "2h", "1d", "1h30m" or a bare number of seconds. The error
 * is a usage error that names no place. */
bool quantity_parse_duration(const char *text, int64_t *microseconds, GError **error);

/* Reads "4096", "64K", "512M", "1.5G" or "1T", with an optional "B" or "iB"; K is 1024. */
bool quantity_parse_size(const char *text, uint64_t *bytes, GError **error);

/* Rounded, and readable by the parsers above: "5ms", "1.5s", "2m41s"; "512B", "1.5G". */
char *quantity_format_duration(int64_t microseconds);
char *quantity_format_size(uint64_t bytes);

/* "783", "48.2k", "1.3M"; and the same with "/s". */
char *quantity_format_count(double count);
char *quantity_format_rate(double per_second);
