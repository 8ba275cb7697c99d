#include "core/base/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/error.h"

typedef struct {
    const char *names; /* each between spaces */
    double factor;
} QuantityUnit;

static const QuantityUnit duration_units[] = {
    {" us ", 1},
    {" ms ", 1e3},
    {"  s sec secs second seconds ", 1e6},
    {" m min mins minute minutes ", 60e6},
    {" h hour hours ", 3600e6},
    {" d day days ", 86400e6},
    {NULL, 0},
};

static const QuantityUnit size_units[] = {
    {"  b ", 1},
    {" k kb kib ", 0x1p10},
    {" m mb mib ", 0x1p20},
    {" g gb gib ", 0x1p30},
    {" t tb tib ", 0x1p40},
    {NULL, 0},
};

/* Reads one number with its unit, and moves `*text` past them. A unit may be left out only where
 * `bare` allows it. */
static bool read_quantity(const char **text, const QuantityUnit *units, bool bare, double *value)
{
    const char *at = *text + strspn(*text, " \t");
    g_autofree char *digits = g_strndup(at, strspn(at, "0123456789."));
    char *end = NULL;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;
    at += strlen(digits);
    at += strspn(at, " \t");
    g_autoptr(GString) name = g_string_new(" ");
    while (g_ascii_isalpha(*at))
        g_string_append_c(name, g_ascii_tolower(*at++));
    *text = at + strspn(at, " \t");
    if (name->len == 1 && (!bare || **text))
        return false;
    g_string_append_c(name, ' ');
    for (; units->names; units++) {
        if (strstr(units->names, name->str)) {
            *value = number * units->factor;
            return true;
        }
    }
    return false;
}

bool quantity_parse_duration(const char *text, int64_t *microseconds, GError **error)
{
    double total = 0;
    const char *at = text;
    do {
        double part = 0;
        if (!read_quantity(&at, duration_units, at == text, &part))
            return error_set(error, VIVO_ERROR_USAGE,
                             "\"%s\" is not a duration; write it like 5ms, 30s, 10m or 1h30m",
                             text);
        total += part;
    } while (*at);
    if (total > 1e15)
        return error_set(error, VIVO_ERROR_USAGE, "the duration \"%s\" is too long", text);
    *microseconds = llround(total);
    return true;
}

bool quantity_parse_size(const char *text, uint64_t *bytes, GError **error)
{
    double value = 0;
    const char *at = text;
    if (!read_quantity(&at, size_units, true, &value) || *at)
        return error_set(error, VIVO_ERROR_USAGE,
                         "\"%s\" is not a size; write it like 4096, 64K, 512M or 2G", text);
    if (value > 0x1p60)
        return error_set(error, VIVO_ERROR_USAGE, "the size \"%s\" is too large", text);
    *bytes = (uint64_t)llround(value);
    return true;
}

/* With one decimal, unless that is zero or the number is large. The point ignores the locale. */
static char *format_short(double value, const char *unit)
{
    long long tenths = llround(value * 10);
    if (tenths % 10 == 0 || tenths >= 1000)
        return g_strdup_printf("%lld%s", llround(value), unit);
    return g_strdup_printf("%lld.%lld%s", tenths / 10, tenths % 10, unit);
}

static char *format_pair(int64_t count, int64_t per_large, char large, char small)
{
    if (count % per_large == 0)
        return g_strdup_printf("%" PRId64 "%c", count / per_large, large);
    return g_strdup_printf("%" PRId64 "%c%" PRId64 "%c", count / per_large, large,
                           count % per_large, small);
}

char *quantity_format_duration(int64_t microseconds)
{
    int64_t seconds = (microseconds + 500000) / 1000000;
    if (microseconds <= 0)
        return g_strdup("0s");
    if (microseconds < 1000)
        return format_short((double)microseconds, "us");
    if (microseconds < 999500)
        return format_short((double)microseconds / 1e3, "ms");
    if (seconds < 60)
        return format_short((double)microseconds / 1e6, "s");
    if (seconds < 3600)
        return format_pair(seconds, 60, 'm', 's');
    return format_pair((seconds + 30) / 60, 60, 'h', 'm');
}

static char *format_scaled(double value, double step, const char *const units[5])
{
    size_t unit = 0;
    for (; value >= step - 0.5 && unit < 4; unit++)
        value /= step;
    return format_short(value, units[unit]);
}

char *quantity_format_size(uint64_t bytes)
{
    return format_scaled((double)bytes, 1024, (const char *const[]){"B", "K", "M", "G", "T"});
}

char *quantity_format_count(double count)
{
    if (!isfinite(count) || count <= 0)
        count = 0;
    return format_scaled(count, 1000, (const char *const[]){"", "k", "M", "G", "T"});
}

char *quantity_format_rate(double per_second)
{
    g_autofree char *count = quantity_format_count(per_second);
    return g_strconcat(count, "/s", NULL);
}
