#include "core/findings/repro/ctext.h"

#include "core/args/lang/paths.h"
#include "core/base/syntax.h"
#include "core/findings/replay/scalar.h"

#include <math.h>

#define LITERAL_COLUMNS 64
#define EACH "[*]"

static const struct {
    const char *name;
    const char *code;
} helpers[] = {
    {"repro_copy(",
     "/* A heap block of exactly this size, so that any access past it is caught. */\n"
     "static void *repro_copy(const char *data, size_t size)\n"
     "{\n"
     "    return size ? memcpy(malloc(size), data, size) : (char *)malloc(1) + 1;\n"
     "}\n"},
    {"repro_file(", "static char *repro_file(const char *data, size_t size)\n"
                    "{\n"
                    "    static int files;\n"
                    "    char *name = (char *)malloc(32);\n"
                    "    FILE *file;\n"
                    "    sprintf(name, \"repro-%d.in\", ++files);\n"
                    "    file = fopen(name, \"wb\");\n"
                    "    fwrite(data, 1, size, file);\n"
                    "    fclose(file);\n"
                    "    return name;\n"
                    "}\n"},
    {"repro_stream(", "static FILE *repro_stream(const char *data, size_t size)\n"
                      "{\n"
                      "    FILE *file = tmpfile();\n"
                      "    fwrite(data, 1, size, file);\n"
                      "    rewind(file);\n"
                      "    return file;\n"
                      "}\n"},
    {"repro_begins(", "static int repro_begins(const void *buffer, const char *data, size_t size)\n"
                      "{\n"
                      "    size_t i = 0;\n"
                      "    while (buffer && i < size && ((const char *)buffer)[i] == data[i])\n"
                      "        i++;\n"
                      "    return i == size;\n"
                      "}\n"},
    {"REPRO_SET(", "/* Assigns even to a const. */\n"
                   "#define REPRO_SET(to, value) \\\n"
                   "    do { \\\n"
                   "        __typeof__(to) repro_value = (value); \\\n"
                   "        memcpy((void *)&(to), &repro_value, sizeof repro_value); \\\n"
                   "    } while (0)\n"},
};

char *ctext_prelude(const char *code)
{
    GString *text = g_string_new("#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                                 "#include <string.h>\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (strstr(code, helpers[i].name))
            g_string_append_printf(text, "%s\n", helpers[i].code);
    }
    return g_string_free(text, false);
}

char *ctext_bytes(const uint8_t *data, size_t size)
{
    GString *text = g_string_new(NULL);
    for (size_t at = 0; at < size || !text->len;) {
        size_t end = at;
        for (size_t columns = 0; end < size && columns < LITERAL_COLUMNS; end++)
            columns += g_ascii_isprint(data[end]) ? 1 : strlen("\\000");
        g_autofree char *piece = syntax_literal(size ? data + at : NULL, end - at);
        g_string_append_printf(text, "%s%s", at ? "\n            " : "", piece);
        at = end;
    }
    return g_string_free(text, false);
}

static char *real_constant(double real)
{
    if (isnan(real))
        return g_strdup("__builtin_nan(\"\")");
    if (isinf(real))
        return g_strdup(real < 0 ? "-__builtin_inf()" : "__builtin_inf()");
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(text, sizeof text, real);
    return g_strconcat(text, strpbrk(text, ".e") ? "" : ".0", NULL);
}

char *ctext_scalar(const ArgValue *value, size_t index)
{
    if (value->number == ARG_FLOAT)
        return real_constant(arg_value_real(value, index));
    WideInt number = scalar_get(value, index);
    if (number == G_MININT64)
        return g_strdup("INT64_MIN");
    g_autofree char *digits = scalar_format(number);
    return g_strconcat(digits, number > G_MAXINT64 ? "u" : "", NULL);
}

static char *call_with_data(const char *helper, const ArgValue *value, size_t extra)
{
    /* The literal's own NUL ends a narrow string; a wide one needs more. */
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), value->data, value->size);
    for (size_t i = 1; i < extra; i++)
        g_byte_array_append(bytes, (const uint8_t *)"", 1);
    g_autofree char *literal = ctext_bytes(bytes->data, bytes->len);
    return g_strdup_printf("%s%s, %zu)", helper, literal, value->size + extra);
}

static char *end_of_range(const ArgValues *values, const ArgValue *end)
{
    ArgValue buffer;
    if (!arg_values_find(values, (const char *)end->data, &buffer))
        return NULL;
    return g_strdup_printf("(void *)((char *)%s + %zu)", buffer.name, buffer.size);
}

char *ctext_value(const ArgValues *values, const ArgValue *value)
{
    if (value->kind == ARG_SCALAR)
        return ctext_scalar(value, 0);
    if (value->is_null)
        return g_strdup("NULL");
    if (value->is_inline || value->kind == ARG_ARRAY)
        return NULL;
    if (value->kind == ARG_END)
        return end_of_range(values, value);
    if (value->kind == ARG_POINTER)
        return g_strdup_printf("calloc(%u, sizeof *%s)", value->count, value->name);
    if (value->kind == ARG_FILE)
        return call_with_data("repro_file(", value, 0);
    if (value->kind != ARG_STREAM)
        return call_with_data("repro_copy(", value, value->kind == ARG_STRING ? value->width : 0);
    g_autofree char *stream = call_with_data("repro_stream(", value, 0);
    return strchr(value->spelling, '*') ? g_strdup(stream) : g_strdup_printf("fileno(%s)", stream);
}

typedef struct {
    GString *code;
    const char *indent;
    const ArgValues *values;
    GPtrArray *paths;
} Assigner;

/* `path` may be NULL. */
static bool is_assignable(const ArgPath *path)
{
    if (!path)
        return false;
    while (!path->type->is_const && path->parent && !path->indirect)
        path = path->parent;
    return !path->type->is_const && !(path->parent && path->parent->type->target->is_const);
}

/* The source may be compiled as C++, which converts neither `void *` nor a number to an enum. */
static char *write_cast(const ArgPath *path, const ArgValue *value)
{
    if (value->is_null)
        return g_strdup("");
    bool is_enum = path && path->type->kind == TYPE_ENUM && !path->bit_size;
    if (value->kind == ARG_SCALAR && !is_enum)
        return g_strdup("");
    return g_strdup_printf("(__typeof__(%s))", value->name);
}

static bool assign_one(const Assigner *assigner, const ArgValue *value)
{
    g_autofree char *expression = ctext_value(assigner->values, value);
    const ArgPath *path = value_find_path(value, assigner->paths);
    g_autofree char *cast = write_cast(path, value);
    g_string_append(assigner->code, assigner->indent);
    if (!expression && value->kind != ARG_END) {
        g_autofree char *call = g_strdup_printf("memcpy((void *)%s, ", value->name);
        g_autofree char *copy =
            call_with_data(call, value, value->kind == ARG_STRING ? value->width : 0);
        g_string_append_printf(assigner->code, "%s;\n", copy);
    } else if (is_assignable(path)) {
        g_string_append_printf(assigner->code, "%s = %s%s;\n", value->name, cast, expression);
    } else {
        g_string_append_printf(assigner->code, "REPRO_SET(%s, %s%s);\n", value->name, cast,
                               expression);
    }
    return expression || value->kind != ARG_END;
}

/* `points[*].x` is a statement for each element. */
static bool assign_each(const Assigner *assigner, const ArgValue *value)
{
    const char *each = strstr(value->name, EACH);
    if (!each)
        return assign_one(assigner, value);
    if (strstr(each + 1, EACH) || value->kind == ARG_END)
        return false;
    const uint8_t *data = value->data;
    for (uint32_t i = 0; i < value->instances; i++) {
        g_autofree char *name = g_strdup_printf("%.*s[%u]%s", (int)(each - value->name),
                                                value->name, i, each + strlen(EACH));
        ArgValue one = *value;
        one.name = name;
        one.instances = 1;
        one.is_null = value->counts && value->counts[i] == ARG_NULL;
        if (one.is_null)
            one.count = 0;
        else if (value->counts)
            one.count = value->counts[i];
        else
            one.count = 1;
        one.data = data;
        one.size = (size_t)one.count * one.width;
        data += one.size;
        assign_one(assigner, &one);
    }
    return true;
}

bool ctext_assign(GString *code, const char *indent, const Signature *signature,
                  const ArgValues *values, bool parameters)
{
    g_autoptr(GPtrArray) paths = arg_paths(signature, 2);
    Assigner assigner = {code, indent, values, paths};
    /* The end of a range is written in terms of its buffer, so ends come last. */
    for (int ends = 0; ends <= 1; ends++) {
        for (size_t i = 0; i < arg_values_length(values); i++) {
            ArgValue value = arg_values_at(values, i);
            bool is_parameter = value.param < signature->n_params &&
                                g_str_equal(value.name, signature->params[value.param].name);
            if (value.fuzzed && (value.kind == ARG_END) == ends &&
                (parameters || !is_parameter || ends) && !assign_each(&assigner, &value))
                return false;
        }
    }
    return true;
}
