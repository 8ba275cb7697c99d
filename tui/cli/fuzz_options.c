#include "tui/cli/fuzz_options.h"

#include "core/base/error.h"
#include "core/base/quantity.h"

bool fuzz_option_number(const char *flag, const char *text, uint64_t least, uint64_t most,
                        uint64_t *number, GError **error)
{
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL))
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "--%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                     ", not \"%s\"",
                     flag, least, most, text);
}

bool fuzz_option_time(const char *flag, const char *text, int64_t *microseconds, GError **error)
{
    if (!text)
        return true;
    if (!quantity_parse_duration(text, microseconds, error)) {
        g_prefix_error(error, "--%s: ", flag);
        return false;
    }
    if (*microseconds <= 0)
        return error_set(error, VIVO_ERROR_USAGE, "--%s must be more than 0", flag);
    return true;
}
