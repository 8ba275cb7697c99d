/* Values as text and as JSON. */
#include "core/args/entry.h"
#include "core/args/lang/values.h"
#include "core/base/text.h"

#include <math.h>

#define SHOWN_LENGTHS 8U

static bool is_many(const ArgValue *value)
{
    return value->instances != 1 || (value->name && strstr(value->name, "[*]"));
}

static bool is_bytes(const ArgValue *value)
{
    return value->kind != ARG_SCALAR && value->width == 1 && value->number != ARG_BOOL;
}

/* Steps `instance`, which starts as a copy of `value` with a size of 0, on to number `index`. */
static void next_instance(const ArgValue *value, uint32_t index, ArgValue *instance)
{
    uint32_t count = value->count;
    if (value->kind == ARG_SCALAR)
        count = 1;
    else if (value->counts)
        count = value->counts[index];
    else if (value->is_null)
        count = ARG_NULL;
    instance->data += instance->size;
    instance->is_null = count == ARG_NULL;
    instance->count = count_elements(count);
    instance->size = (size_t)instance->count * value->width;
}

static void append_integer(GString *text, const uint8_t *bytes, unsigned width, bool is_signed)
{
    bool negative = is_signed && (bytes[width - 1] & 0x80);
    unsigned __int128 magnitude = 0;
    if (negative)
        magnitude = ~(unsigned __int128)0;
    memcpy(&magnitude, bytes, width);
    if (negative) {
        magnitude = -magnitude;
        g_string_append_c(text, '-');
    }
    size_t start = text->len;
    do
        g_string_insert_c(text, start, '0' + (int)(magnitude % 10));
    while (magnitude /= 10);
}

/* With the fewest digits that read back as the same number. */
static void append_real(GString *text, double real, bool single)
{
    static const char *const formats[] = {"%.6g", "%.9g", "%.15g", "%.17g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        double read =
            g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], real), NULL);
        if (read == real || (single && (float)read == (float)real))
            break;
    }
    g_string_append(text, digits);
}

static void append_number(GString *text, const ArgValue *value, size_t index)
{
    const uint8_t *bytes = value->data + index * value->width;
    if (value->number == ARG_FLOAT)
        append_real(text, arg_value_real(value, index), value->width == sizeof(float));
    else if (value->number == ARG_BOOL && bytes[0] <= 1)
        g_string_append(text, bytes[0] ? "true" : "false");
    else
        append_integer(text, bytes, value->width, value->number == ARG_SIGNED);
}

void arg_append_escaped(GString *text, uint8_t byte)
{
    static const char plain[] = "\n\r\t\"\\", escaped[] = "nrt\"\\";
    const char *special = byte ? strchr(plain, byte) : NULL;
    if (special)
        g_string_append_printf(text, "\\%c", escaped[special - plain]);
    else if (g_ascii_isprint(byte))
        g_string_append_c(text, (char)byte);
    else
        g_string_append_printf(text, "\\x%02x", byte);
}

static void append_quoted(GString *text, const uint8_t *bytes, size_t size)
{
    g_string_append_c(text, '"');
    for (size_t i = 0; i < size; i++)
        arg_append_escaped(text, bytes[i]);
    g_string_append_c(text, '"');
}

GArray *arg_value_piece_sizes(const ArgValue *value)
{
    GArray *sizes = g_array_new(false, false, sizeof(size_t));
    const uint8_t *end = value->data + value->size;
    for (const uint8_t *start = value->data;;) {
        const uint8_t *separator = is_bytes(value) ? args_find_separator(start, end) : end;
        size_t size = (size_t)(separator - start);
        g_array_append_val(sizes, size);
        if (separator == end)
            return sizes;
        start = separator + ARG_STREAM_SEPARATOR_SIZE;
    }
}

/* The calls of a stream are shown one after the other. */
static void append_pieces(GString *text, const ArgValue *value, size_t shown)
{
    const uint8_t *bytes = value->data;
    const uint8_t *end = bytes + value->count;
    const uint8_t *cut = bytes + shown;
    for (;;) {
        const uint8_t *separator = args_find_separator(bytes, end);
        append_quoted(text, bytes, (size_t)(MIN(separator, cut) - bytes));
        if (separator == end || separator + ARG_STREAM_SEPARATOR_SIZE > cut)
            return;
        g_string_append(text, " then ");
        bytes = separator + ARG_STREAM_SEPARATOR_SIZE;
    }
}

static void append_elements(GString *text, const ArgValue *value, size_t limit)
{
    size_t shown = value->count;
    if (limit)
        shown = MIN(limit, value->count);
    if (is_bytes(value)) {
        append_pieces(text, value, shown);
    } else {
        g_string_append_c(text, '{');
        for (size_t i = 0; i < shown; i++)
            append_number(g_string_append(text, i ? ", " : ""), value, i);
        g_string_append_c(text, '}');
    }
    if (shown == value->count)
        return;
    if (!is_bytes(value)) {
        g_string_append_printf(text, "... (%u elements)", value->count);
        return;
    }
    g_autoptr(GArray) sizes = arg_value_piece_sizes(value);
    size_t total = value->count - (sizes->len - 1) * ARG_STREAM_SEPARATOR_SIZE;
    g_string_append_printf(text, "... (%zu bytes", total);
    if (sizes->len > 1)
        g_string_append_printf(text, " in %u calls", sizes->len);
    g_string_append_c(text, ')');
}

static void append_instance(GString *text, const ArgValue *value, size_t limit)
{
    if (value->is_null)
        g_string_append(text, "NULL");
    else if (value->kind == ARG_SCALAR)
        append_number(text, value, 0);
    else if (value->kind == ARG_POINTER)
        g_string_append_printf(text, "(%u element%s)", value->count, text_plural(value->count));
    else if (value->kind == ARG_FILE || value->kind == ARG_STREAM)
        append_elements(g_string_append(text, "file of "), value, limit);
    else
        append_elements(text, value, limit);
}

char *arg_value_format(const ArgValue *value, size_t limit)
{
    if (value->kind == ARG_END) {
        g_autofree char *buffer = g_strescape((const char *)value->data, NULL);
        return g_strdup_printf("end of %s", buffer);
    }
    bool many = is_many(value);
    size_t shown = value->instances;
    if (limit)
        shown = MIN(limit, value->instances);
    GString *text = g_string_new(many ? "{" : "");
    ArgValue instance = *value;
    instance.size = 0;
    for (uint32_t i = 0; i < shown; i++) {
        next_instance(value, i, &instance);
        append_instance(g_string_append(text, i ? ", " : ""), &instance, limit);
    }
    if (many)
        g_string_append_c(text, '}');
    if (shown < value->instances)
        g_string_append_printf(text, "... (%u elements)", value->instances);
    return g_string_free(text, FALSE);
}

/* The integer that follows a stream's buffer holds the length of all pieces and separators. */
static bool is_length_of(const ArgValue *value, const ArgValue *buffer)
{
    return value->kind == ARG_SCALAR && value->number != ARG_FLOAT && !is_many(value) &&
           arg_value_integer(value, 0) == buffer->count;
}

char *arg_values_format_one(const ArgValues *values, const ArgValue *value, size_t limit)
{
    ArgValue buffer;
    if (!arg_values_find_bytes(values, &buffer) || !buffer.size || !is_length_of(value, &buffer))
        return arg_value_format(value, limit);
    g_autoptr(GArray) sizes = arg_value_piece_sizes(&buffer);
    if (sizes->len == 1)
        return arg_value_format(value, limit);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(sizes->len, SHOWN_LENGTHS); i++)
        g_string_append_printf(text, "%s%zu", i ? " then " : "", g_array_index(sizes, size_t, i));
    if (sizes->len > SHOWN_LENGTHS)
        g_string_append_printf(text, "... (%u calls)", sizes->len);
    return g_string_free(text, FALSE);
}

char *arg_values_format(const ArgValues *values, size_t limit)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (!value.fuzzed)
            continue;
        g_autofree char *name = g_strescape(value.name, NULL);
        g_autofree char *shown = arg_values_format_one(values, &value, limit);
        g_string_append_printf(text, "%s%s = %s", text->len ? ", " : "", name, shown);
    }
    if (args_failing_allocation(values))
        g_string_append_printf(text, ", allocation %u fails", args_failing_allocation(values));
    return g_string_free(text, FALSE);
}

static json_t *number_to_json(const ArgValue *value, size_t index)
{
    Number number = number_load(value->data + index * value->width, value->number, value->width);
    if (value->number == ARG_BOOL && number.integer <= 1)
        return json_boolean(number.integer);
    if (value->number == ARG_FLOAT && isfinite(number.real))
        return json_real(number.real);
    if (value->number != ARG_FLOAT && number.integer == (json_int_t)number.integer)
        return json_integer((json_int_t)number.integer);
    g_autoptr(GString) digits = g_string_new(NULL);
    append_number(digits, value, index);
    return json_string(digits->str);
}

static json_t *instance_to_json(const ArgValue *value)
{
    if (value->is_null)
        return json_null();
    if (value->kind == ARG_SCALAR)
        return number_to_json(value, 0);
    if (value->kind == ARG_POINTER)
        return json_pack("{s:I}", "count", (json_int_t)value->count);
    if (is_bytes(value)) {
        g_autoptr(GString) text = g_string_sized_new(value->size);
        for (size_t i = 0; i < value->size; i++)
            g_string_append_unichar(text, value->data[i]);
        return json_stringn(text->str, text->len);
    }
    json_t *array = json_array();
    for (size_t i = 0; i < value->count; i++)
        json_array_append_new(array, number_to_json(value, i));
    return array;
}

static json_t *value_to_json(const ArgValue *value)
{
    if (value->kind == ARG_END) {
        g_autofree char *text = arg_value_format(value, 0);
        return json_string(text);
    }
    json_t *array = NULL;
    if (is_many(value))
        array = json_array();
    ArgValue instance = *value;
    instance.size = 0;
    for (uint32_t i = 0; i < value->instances; i++) {
        next_instance(value, i, &instance);
        if (!array)
            return instance_to_json(&instance);
        json_array_append_new(array, instance_to_json(&instance));
    }
    return array;
}

json_t *arg_values_to_json(const ArgValues *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed)
            json_object_set_new(object, value.name, value_to_json(&value));
    }
    return object;
}
