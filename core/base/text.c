#include "core/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/error.h"

enum {
    LONGEST_WORD = 256
};

static bool is_unsafe(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *out, gunichar c)
{
    if (c == '\n')
        g_string_append(out, "\\n");
    else if (c == '\t')
        g_string_append(out, "\\t");
    else if (c < 0x80)
        g_string_append_printf(out, "\\x%02x", c);
    else
        g_string_append_printf(out, "\\u%04x", c);
}

static char *escape(const char *text, bool keep_layout)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text ? text : ""; *at;) {
        gunichar c = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        if (is_unsafe(c) && !(keep_layout && (c == '\n' || c == '\t')))
            append_escaped(out, c);
        else
            g_string_append_unichar(out, c);
        at = g_utf8_next_char(at);
    }
    return g_string_free(out, false);
}

char *text_escape(const char *text)
{
    return escape(text, false);
}

char *text_escape_lines(const char *text)
{
    return escape(text, true);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (g_ascii_isprint(text[width]))
        width++;
    g_autofree char *rest = text[width] ? text_escape(text + width) : NULL;
    for (const char *at = rest; at && *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

static bool same_letter(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Insertions, deletions, replacements and swaps of neighbours; letter case is free. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][LONGEST_WORD + 1] = {0};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(replaced, gap);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    size_t size = strlen(word);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; candidates && *candidates && size <= LONGEST_WORD; candidates++) {
        size_t other = strlen(*candidates);
        if (other > LONGEST_WORD)
            continue;
        size_t distance = edit_distance(word, size, *candidates, other);
        size_t shorter = MIN(size, other);
        bool near = distance <= (MAX(size, other) + 1) / 3;
        bool abbreviated = shorter >= 3 && g_ascii_strncasecmp(word, *candidates, shorter) == 0;
        if ((near || abbreviated) && distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

char *text_did_you_mean(const char *word, const char *const *candidates)
{
    const char *nearest = text_nearest(word, candidates);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

char *text_last_lines(const char *text, unsigned count)
{
    const char *end = text + strlen(text);
    while (end > text && end[-1] == '\n')
        end--;
    const char *start = end;
    while (start > text && count > 0 && (start[-1] != '\n' || --count > 0))
        start--;
    return g_strndup(start, end - start);
}

typedef struct {
    const char *names; /* each between spaces */
    double factor;
} Unit;

static const Unit duration_units[] = {
    {" us ", 1},
    {" ms ", 1e3},
    {"  s sec secs second seconds ", 1e6},
    {" m min mins minute minutes ", 60e6},
    {" h hour hours ", 3600e6},
    {" d day days ", 86400e6},
    {NULL, 0},
};

static const Unit size_units[] = {
    {"  b ", 1},
    {" k kb kib ", 0x1p10},
    {" m mb mib ", 0x1p20},
    {" g gb gib ", 0x1p30},
    {" t tb tib ", 0x1p40},
    {NULL, 0},
};

/* Reads one number with its unit, and moves `*text` past them. A unit may be left out only where
 * `bare` allows it. */
static bool read_quantity(const char **text, const Unit *units, bool bare, double *value)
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

bool text_parse_duration(const char *text, int64_t *microseconds, GError **error)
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

bool text_parse_size(const char *text, uint64_t *bytes, GError **error)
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

char *text_format_duration(int64_t microseconds)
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

char *text_format_size(uint64_t bytes)
{
    return format_scaled((double)bytes, 1024, (const char *const[]){"B", "K", "M", "G", "T"});
}

char *text_format_count(double count)
{
    return format_scaled(isfinite(count) && count > 0 ? count : 0, 1000,
                         (const char *const[]){"", "k", "M", "G", "T"});
}

char *text_format_rate(double per_second)
{
    g_autofree char *count = text_format_count(per_second);
    return g_strconcat(count, "/s", NULL);
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_format_in(GStringChunk *texts, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return g_string_chunk_insert(texts, text);
}

/* The finaliser of SplitMix64: a bijection in which every bit affects every other. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

uint64_t text_hash_bytes(uint64_t seed, const void *data, size_t size)
{
    uint64_t hash = mix(mix(seed + 0x9e3779b97f4a7c15U) + size);
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, MIN(sizeof word, size - done));
        hash = mix(hash ^ GUINT64_FROM_LE(word));
    }
    return hash;
}

uint64_t text_hash(const char *text)
{
    return text_hash_bytes(0, text, strlen(text));
}
