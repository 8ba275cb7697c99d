/* Checking the options of a campaign, which `vivo fuzz` and the workbench take. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define FUZZ_JOBS_MAX 256

/* A NULL `text` is fine, and leaves the result as it is. `flag` is for messages. */
bool fuzz_option_number(const char *flag, const char *text, uint64_t least, uint64_t most,
                        uint64_t *number, GError **error);
bool fuzz_option_time(const char *flag, const char *text, int64_t *microseconds, GError **error);
