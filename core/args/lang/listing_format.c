#include "core/args/lang/listing.h"

#include <inttypes.h>
#include <string.h>

#define INDENT "    "
#define BYTES_A_ROW 16
#define NUMBERS_A_ROW 8
#define CHARACTERS_A_ROW 72

/* Bytes are shown as strings if this share of them is printable. */
#define PRINTABLE_PERCENT_MIN 90

bool listing_is_plain_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (g_ascii_iscntrl(bytes[i]) && bytes[i] != '\n' && bytes[i] != '\t')
            return false;
    }
    return size == 0 || g_utf8_validate_len((const char *)bytes, size, NULL);
}

bool listing_leaves_out(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                        const ArgValue *value)
{
    if (value->kind == ARG_END || value->kind == ARG_POINTER)
        return true;
    if (value->kind != ARG_SCALAR || value->number == ARG_FLOAT)
        return false;
    uint64_t own = (uint64_t)arg_value_integer(value, 0);
    const int64_t others[] = {(int64_t)(own + 1), (int64_t)(own - 1), 0, INT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(ArgValues) changed = arg_values_with_integer(values, value->name, others[i]);
        g_autoptr(ArgValues) conformed = changed ? arg_values_conform(spec, host, changed) : NULL;
        if (conformed && !arg_values_equal(conformed, values))
            return false;
    }
    return true;
}

static void append_strings(GString *text, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    do {
        size_t length = MIN(size - at, CHARACTERS_A_ROW);
        const uint8_t *newline = length ? memchr(bytes + at, '\n', length) : NULL;
        if (newline)
            length = (size_t)(newline + 1 - (bytes + at));
        g_string_append(text, length == size ? " \"" : "\n" INDENT "\"");
        for (size_t end = at + length; at < end; at++)
            arg_append_escaped(text, bytes[at]);
        g_string_append_c(text, '"');
    } while (at < size);
}

static void append_hex_row(GString *text, const uint8_t *bytes, size_t count, size_t offset)
{
    g_string_append(text, "\n" INDENT);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%02x ", bytes[i]);
    g_string_append_printf(text, "%*s # %04zx ", 3 * (int)(BYTES_A_ROW - count), "", offset);
    for (size_t i = 0; i < count; i++)
        g_string_append_c(text, g_ascii_isgraph(bytes[i]) ? (char)bytes[i] : '.');
}

static void append_bytes(GString *text, const uint8_t *bytes, size_t size)
{
    size_t printable = 0;
    for (size_t i = 0; i < size; i++)
        printable += g_ascii_isprint(bytes[i]) || g_ascii_isspace(bytes[i]);
    if (100 * printable >= PRINTABLE_PERCENT_MIN * size) {
        append_strings(text, bytes, size);
        return;
    }
    for (size_t at = 0; at < size; at += BYTES_A_ROW)
        append_hex_row(text, bytes + at, MIN(size - at, BYTES_A_ROW), at);
}

static void append_numbers(GString *text, const ArgValue *value)
{
    size_t count = value->size / value->width;
    for (size_t i = 0; i < count; i++) {
        bool begins_row = count > NUMBERS_A_ROW && i % NUMBERS_A_ROW == 0;
        g_string_append(text, begins_row ? "\n" INDENT : " ");
        char real[G_ASCII_DTOSTR_BUF_SIZE];
        if (value->number == ARG_FLOAT)
            g_string_append(text, g_ascii_dtostr(real, sizeof real, arg_value_real(value, i)));
        else if (value->number == ARG_SIGNED)
            g_string_append_printf(text, "%" PRId64, arg_value_integer(value, i));
        else
            g_string_append_printf(text, "%" PRIu64, (uint64_t)arg_value_integer(value, i));
    }
}

static void append_value(GString *text, const ArgValue *value)
{
    g_string_append_printf(text, "%s =", value->name);
    if (value->is_null)
        g_string_append(text, " NULL");
    else if (value->width == 1 && value->kind != ARG_SCALAR)
        append_bytes(text, value->data, value->size);
    else
        append_numbers(text, value);
    g_string_append_c(text, '\n');
}

/* How many elements an array of pointers has, and how long each is, cannot be listed. */
static bool is_intricate(const ArgValues *values)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && strstr(value.name, "[*]"))
            return true;
    }
    return false;
}

static void append_values(GString *text, const ArgSpec *spec, const ArgValues *host,
                          const ArgValues *values)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && !listing_leaves_out(spec, host, values, &value))
            append_value(text, &value);
    }
    if (arg_spec_fails_allocations(spec))
        g_string_append_printf(text, ARG_FAILING_NAME " = %u  # the one that fails, or 0\n",
                               args_failing_allocation(values));
}

char *listing_format(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                     unsigned *first_line)
{
    GString *text = g_string_new(
        LISTING_MARK G_STRINGIFY(LISTING_VERSION) "\n"
                                                  "# Bytes are hexadecimal pairs and \"strings\", "
                                                  "in any mix. Lengths follow by themselves.\n");
    *first_line = 3;
    if (is_intricate(values)) {
        g_autoptr(GBytes) input = arg_values_encode(spec, host, values);
        g_string_append(text, LISTING_ENCODED_NAME " =");
        append_bytes(text, g_bytes_get_data(input, NULL), g_bytes_get_size(input));
        g_string_append_c(text, '\n');
    } else {
        append_values(text, spec, host, values);
    }
    return g_string_free(text, false);
}
