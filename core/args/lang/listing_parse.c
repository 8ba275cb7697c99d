#include "core/args/lang/listing.h"

#include <string.h>

#include "core/args/layout.h"
#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/strings.h"
#include "core/base/text.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r,"

typedef struct {
    const ArgSpec *spec;
    const ArgValues *host;
    ArgValues *values;
    GPtrArray *names; /* that have been given */

    /* The value that is being read; its name is NULL before the first. */
    ArgValue value;
    GByteArray *data;
} Parser;

/* text_decode, without the byte order mark. */
static GString *decode_text(const char *data, size_t size, const char **problem)
{
    g_autofree char *text = text_decode(data, size, problem);
    return g_string_new(g_str_has_prefix(text, UTF8_MARK) ? text + strlen(UTF8_MARK) : text);
}

bool listing_is_one(const void *data, size_t size)
{
    const char *problem;
    g_autoptr(GString) text = decode_text(data, size, &problem);
    return g_str_has_prefix(g_strchug(text->str), LISTING_MARK);
}

static bool holds_bytes(const ArgValue *value)
{
    return value->width == 1 && value->kind != ARG_SCALAR;
}

static void append_byte(Parser *parser, int byte)
{
    g_byte_array_append(parser->data, &(uint8_t){(uint8_t)byte}, 1);
}

static bool is_hex_pair(const char *text)
{
    return g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]);
}

static int hex_pair(const char *text)
{
    return 16 * g_ascii_xdigit_value(text[0]) + g_ascii_xdigit_value(text[1]);
}

/* `*at` is past the backslash. */
static bool read_escape(Parser *parser, const char **at, GError **error)
{
    static const char escaped[] = "nrt0\"'\\", plain[] = "\n\r\t\0\"'\\";
    const char *known = **at ? strchr(escaped, **at) : NULL;
    if (known) {
        append_byte(parser, plain[known - escaped]);
        *at += 1;
    } else if (**at == 'x' && is_hex_pair(*at + 1)) {
        append_byte(parser, hex_pair(*at + 1));
        *at += 3;
    } else {
        return error_set(error, VIVO_ERROR_USAGE,
                         "unknown escape; use \\n, \\r, \\t, \\0, \\\", \\\\ or \\xNN");
    }
    return true;
}

static bool read_string(Parser *parser, const char **at, GError **error)
{
    if (!holds_bytes(&parser->value))
        return error_set(error, VIVO_ERROR_USAGE, "%s takes numbers, not a string",
                         parser->value.name);
    for (++*at; **at != '"';) {
        char character = *(*at)++;
        if (!character)
            return error_set(error, VIVO_ERROR_USAGE, "the string is not closed; end it with \"");
        if (character != '\\')
            append_byte(parser, character);
        else if (!read_escape(parser, at, error))
            return false;
    }
    ++*at;
    return true;
}

static bool read_hex(Parser *parser, const char *word, GError **error)
{
    const char *at = g_str_has_prefix(word, "0x") && word[2] ? word + 2 : word;
    for (; is_hex_pair(at); at += 2)
        append_byte(parser, hex_pair(at));
    return !*at || error_set(error, VIVO_ERROR_USAGE,
                             "%s is not pairs of hexadecimal digits; put text in \"quotes\"", word);
}

/* A number that is written in hexadecimal may be given by its bits. */
static bool parse_integer(const ArgValue *value, const char *word, Number *number)
{
    if (word[0] == '\'' && word[1] && g_str_equal(word + 2, "'")) {
        number->integer = (unsigned char)word[1];
        return true;
    }
    if (g_str_equal(word, "true") || g_str_equal(word, "false")) {
        number->integer = word[0] == 't';
        return true;
    }
    bool is_negative = word[0] == '-';
    const char *digits = word + is_negative;
    bool is_hex = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    guint64 most = value->number == ARG_BOOL ? 1 : G_MAXUINT64 >> (64 - 8 * value->width);
    if (value->number == ARG_SIGNED && (is_negative || !is_hex))
        most = most / 2 + is_negative;
    else if (is_negative)
        return false;
    guint64 size;
    if (!g_ascii_string_to_unsigned(is_hex ? digits + 2 : digits, is_hex ? 16 : 10, 0, most, &size,
                                    NULL))
        return false;
    number->integer = size;
    if (is_negative)
        number->integer = -number->integer;
    return true;
}

static bool parse_real(const char *word, Number *number)
{
    char *end;
    number->real = g_ascii_strtod(word, &end);
    return !*end;
}

static bool read_number(Parser *parser, const char *word, GError **error)
{
    const ArgValue *value = &parser->value;
    Number number = {0};
    if (value->number == ARG_FLOAT ? !parse_real(word, &number)
                                   : !parse_integer(value, word, &number))
        return error_set(error, VIVO_ERROR_USAGE, "%s is not a number that %s (%s) can hold", word,
                         value->name, value->spelling);
    guint end = parser->data->len;
    g_byte_array_set_size(parser->data, end + value->width);
    number_store(parser->data->data + end, value->number, value->width, number);
    return true;
}

static bool read_word(Parser *parser, const char **at, GError **error)
{
    bool is_character = (*at)[0] == '\'' && (*at)[1] && (*at)[2] == '\'';
    g_autofree char *word = g_strndup(*at, is_character ? 3 : strcspn(*at, BLANKS "#\""));
    *at += strlen(word);
    if (g_str_equal(word, "NULL") && parser->value.kind != ARG_SCALAR) {
        parser->value.is_null = true;
        return true;
    }
    if (holds_bytes(&parser->value))
        return read_hex(parser, word, error);
    return read_number(parser, word, error);
}

static bool read_items(Parser *parser, const char *at, GError **error)
{
    for (;;) {
        at += strspn(at, BLANKS);
        if (!*at || *at == '#')
            return true;
        if (!parser->value.name)
            return error_set(error, VIVO_ERROR_USAGE, "expected NAME = VALUE");
        if (*at == '"' ? !read_string(parser, &at, error) : !read_word(parser, &at, error))
            return false;
    }
}

static ArgValues *with_value(const Parser *parser)
{
    const GByteArray *data = parser->data;
    if (g_str_equal(parser->value.name, LISTING_ENCODED_NAME))
        return arg_values_decode(parser->spec, parser->host, data->data, data->len);
    ArgValue value = parser->value;
    value.counts = NULL;
    value.data = data->data;
    value.size = value.is_null ? 0 : data->len;
    if (g_str_equal(value.name, ARG_FAILING_NAME))
        return arg_values_with_failing_allocation(parser->values,
                                                  (unsigned)arg_value_integer(&value, 0));
    return arg_values_with(parser->values, &value);
}

static bool finish_value(Parser *parser, GError **error)
{
    const ArgValue *value = &parser->value;
    if (!value->name)
        return true;
    if (value->kind == ARG_SCALAR && parser->data->len != value->width)
        return error_set(error, VIVO_ERROR_USAGE, "%s takes one number", value->name);
    if (arg_values_size(parser->values) + parser->data->len > ARG_VALUES_MAX / 2)
        return error_set(error, VIVO_ERROR_USAGE, "%s is too long for a seed; shorten it",
                         value->name);
    ArgValues *values = with_value(parser);
    if (!values)
        return error_set(error, VIVO_ERROR_USAGE, "no values within the constraints follow from %s",
                         value->name);
    g_free(parser->values);
    parser->values = values;
    return true;
}

static bool can_be_listed(const ArgValue *value)
{
    return value->fuzzed && value->instances == 1 && value->kind != ARG_END &&
           value->kind != ARG_POINTER;
}

static bool refuse_name(const Parser *parser, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < arg_values_length(parser->values); i++) {
        ArgValue value = arg_values_at(parser->values, i);
        if (can_be_listed(&value))
            g_ptr_array_add(names, (char *)value.name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = spelling_hint(name, (const char *const *)names->pdata);
    return error_set(error, VIVO_ERROR_USAGE, "the point fuzzes no \"%s\"%s", name,
                     *hint ? hint : "; see its `fuzz` list and its `faults`");
}

/* Takes `name`. */
static bool begin_value(Parser *parser, char *name, GError **error)
{
    bool is_repeated = strings_contain(parser->names, name);
    g_ptr_array_add(parser->names, name);
    if (is_repeated)
        return error_set(error, VIVO_ERROR_USAGE, "%s is given twice; remove one", name);
    g_byte_array_set_size(parser->data, 0);
    if (g_str_equal(name, LISTING_ENCODED_NAME))
        parser->value = (ArgValue){.name = name, .kind = ARG_BUFFER, .width = 1};
    else if (g_str_equal(name, ARG_FAILING_NAME) && arg_spec_fails_allocations(parser->spec))
        parser->value = (ArgValue){name, "unsigned short", ARG_SCALAR, .width = sizeof(uint16_t)};
    else if (!arg_values_find(parser->values, name, &parser->value) ||
             !can_be_listed(&parser->value))
        return refuse_name(parser, name, error);
    parser->value.is_null = false;
    return true;
}

static bool check_version(const char *line, GError **error)
{
    if (!g_str_has_prefix(line, LISTING_MARK) ||
        g_ascii_strtoull(line + strlen(LISTING_MARK), NULL, 10) == LISTING_VERSION)
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "this vivo reads only format %d; use the vivo that wrote it", LISTING_VERSION);
}

/* `place` gets the number of the line that an error is about. */
static bool read_lines(Parser *parser, char **lines, unsigned *place, GError **error)
{
    unsigned name_line = 0;
    for (unsigned i = 0; lines[i]; i++) {
        const char *rest = lines[i];
        size_t length = strcspn(rest, "=#\"'");
        if (rest[length] == '=') {
            *place = name_line;
            if (!finish_value(parser, error))
                return false;
            *place = name_line = i + 1;
            if (!begin_value(parser, g_strstrip(g_strndup(rest, length)), error))
                return false;
            rest += length + 1;
        }
        *place = i + 1;
        if (!check_version(lines[i], error) || !read_items(parser, rest, error))
            return false;
    }
    *place = name_line;
    return finish_value(parser, error);
}

ArgValues *listing_parse(const ArgSpec *spec, const ArgValues *host, const ArgValues *base,
                         GBytes *listing, const char *file, GError **error)
{
    const char *problem;
    g_autoptr(GString) text =
        decode_text(g_bytes_get_data(listing, NULL), g_bytes_get_size(listing), &problem);
    if (problem) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s holds %s; save it as UTF-8 text, and write a NUL byte as 00", file, problem);
        return NULL;
    }
    g_string_replace(text, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(text->str, "\r\n", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) data = g_byte_array_sized_new(1);
    Parser parser = {spec, host, arg_values_copy(base), names, .data = data};
    unsigned place;
    if (read_lines(&parser, lines, &place, error))
        return parser.values;
    g_prefix_error(error, "%s:%u: ", file, place);
    g_free(parser.values);
    return NULL;
}
