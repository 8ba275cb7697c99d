/* Turns the terms of a plan into expressions, and into the inputs that those need. */
#include "core/driver_build/internal.h"

#include <string.h>

#include "core/args/lang/paths.h"

#define FRAME_ELEMENTS 1024 /* of a frame's DRIVER_BUFFER, so many may come from the input */

/* A term in the place where it stands. */
typedef struct {
    DriverCode *code;
    const Step *step;
    const Term *term;
    const Type *type;
    GError **error;
} Place;

static const char *refuse(const Place *place, const char *problem)
{
    plan_error(place->error, place->step,
               "%s%s%s where a %s is wanted; mend the line, or "
               "synthesise the driver again",
               place->term->name ? place->term->name : "", place->term->name ? ": " : "", problem,
               place->type->spelling);
    return NULL;
}

uint64_t type_clamp(const Type *type, uint64_t limit)
{
    return type->size >= sizeof limit
               ? limit
               : MIN(limit, (UINT64_C(1) << (8 * type->size - type->is_signed)) - 1);
}

static const char *value_at(const Term *term, guint index)
{
    return index < term->values->len ? term->values->pdata[index] : NULL;
}

static const char *join_values(DriverCode *code, const GPtrArray *values)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)values->pdata[i]);
    return code_format(code, "%s", list->str);
}

Input *term_scalar(DriverCode *code, const char *name, const Type *type)
{
    const char *spelling = strchr(type->spelling, '{') ? "int" : code_mutable(code, type);
    Input *input = code_input(code, INPUT_SCALAR, name, spelling);
    if (input && type->kind == TYPE_BOOL) {
        input->low = "0";
        input->high = "1";
        input->is_implied = true;
    } else if (input && type->n_enumerators) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t i = 0; i < type->n_enumerators; i++) {
            const Enumerator *each = &type->enumerators[i];
            g_ptr_array_add(names, (char *)(spelling == code_mutable(code, type)
                                                ? each->name
                                                : code_format(code, "%d", (int)each->value)));
        }
        input->set = join_values(code, names);
        input->is_implied = spelling == code_mutable(code, type);
    }
    return input;
}

static const char *scalar(const Place *place)
{
    const Term *term = place->term;
    guint bounds = term->kind == TERM_RANGE ? 2 : 0;
    Input *input =
        type_is_scalar(place->type) ? term_scalar(place->code, term->name, place->type) : NULL;
    if (!input || term->values->len < MAX(bounds, term->kind == TERM_ONEOF))
        return refuse(place, input ? "too few values" : "a number");
    input->seed = term->seed ? term->seed : input->seed;
    input->is_implied &= term->kind == TERM_ANY;
    if (term->kind == TERM_ONEOF) {
        input->set = join_values(place->code, term->values);
        input->low = input->high = NULL;
        return term->name;
    }
    if (bounds) {
        input->low = value_at(term, 0);
        input->high = value_at(term, 1);
        input->set = NULL;
    }
    if (term->values->len > bounds)
        code_offer(place->code, term->name, input->type, (char **)term->values->pdata + bounds,
                   term->values->len - bounds);
    return term->name;
}

/* The spelling of what a pointer or an array holds; NULL if the input cannot fill it. */
static const char *element_of(const Type *type)
{
    const Type *element =
        type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY ? type->target : NULL;
    if (element && element->kind == TYPE_VOID)
        return element->is_const ? "const uint8_t" : "uint8_t";
    return element && (type_is_scalar(element) || element->kind == TYPE_STRUCT) ? element->spelling
                                                                                : NULL;
}

static const char *text(const Place *place)
{
    const Term *term = place->term;
    const char *element = element_of(place->type);
    Input *input = element && place->type->target->size <= 1
                       ? code_input(place->code, INPUT_TEXT, term->name, element)
                       : NULL;
    if (!input)
        return refuse(place, "a string");
    input->seed = term->seed ? term->seed : input->seed;
    code_offer(place->code, term->name, "void *", (char **)term->values->pdata, term->values->len);
    return term->callee_owns
               ? code_format(place->code, "(void *)strdup((const char *)%s)", term->name)
               : term->name;
}

static Input *add_buffer(const Place *place, uint64_t limit)
{
    const Term *term = place->term;
    const char *element = element_of(place->type);
    Input *input = element ? code_input(place->code, INPUT_BUFFER, term->name, element) : NULL;
    if (!input) {
        refuse(place, "a buffer");
        return NULL;
    }
    input->seed = term->seed ? term->seed : input->seed;
    input->limit =
        value_at(term, 0) ? g_ascii_strtoull(value_at(term, 0), NULL, 0) : MIN(input->limit, limit);
    return input;
}

/* The step that names a buffer's count may come later. */
static const char *count_of(DriverCode *code, const char *buffer)
{
    for (guint i = 0; i < code->steps->len; i++) {
        const GPtrArray *terms = ((Step *)code->steps->pdata[i])->terms;
        for (guint j = 0; j < terms->len; j++) {
            const Term *term = terms->pdata[j];
            if (term->kind == TERM_LENGTH && g_strcmp0(value_at(term, 0), buffer) == 0)
                return term->name;
        }
    }
    return code_format(code, "%s_count", buffer);
}

static const char *size_of(DriverCode *code, const char *buffer)
{
    return code_format(code, "%s * sizeof *%s", count_of(code, buffer), buffer);
}

static const char *bytes(const Place *place)
{
    const char *name = place->term->name;
    if (!add_buffer(place, DRIVER_BUFFER))
        return NULL;
    const char *size = size_of(place->code, name);
    return place->term->callee_owns
               ? code_format(place->code, "fuzz_block(%s, %s, %s)", size, name, size)
               : name;
}

/* Declares a block of the driver's own, once. */
static const char *own_block(const Place *place, const char *name, const char *making)
{
    DriverCode *code = place->code;
    const Type *element = place->type->target;
    const char *type = element->size ? code_mutable(code, element) : "uint8_t";
    if (!g_hash_table_insert(code->variables, (char *)name, (void *)place->type))
        return name;
    g_string_append_printf(code->opening, "    %s = %s;\n",
                           code_declare(code, type, code_format(code, "*%s", name)), making);
    if (!place->term->callee_owns && !place->term->by_address)
        g_string_append_printf(code->closing, "    free(%s);\n", name);
    return name;
}

static const char *frame(const Place *place)
{
    const char *name = place->term->name;
    if (!add_buffer(place, FRAME_ELEMENTS))
        return NULL;
    return own_block(place, code_format(place->code, "%s_frame", name),
                     code_format(place->code, "fuzz_block(%d * sizeof *%s, %s, %s)", DRIVER_BUFFER,
                                 name, name, size_of(place->code, name)));
}

static const char *room(const Place *place)
{
    const Term *term = place->term;
    if (place->type->kind != TYPE_POINTER)
        return refuse(place, "a buffer");
    return own_block(place, term->name,
                     code_format(place->code, "calloc(%s, sizeof *%s)",
                                 value_at(term, 0) ? value_at(term, 0) : G_STRINGIFY(DRIVER_BUFFER),
                                 term->name));
}

/* A length may stand before its buffer, whose type is then not known yet. */
static Input *named_buffer(const Place *place, const char *name)
{
    for (guint i = 0; name && i < place->code->steps->len; i++) {
        const GPtrArray *terms = ((Step *)place->code->steps->pdata[i])->terms;
        for (guint j = 0; j < terms->len; j++) {
            const Term *term = terms->pdata[j];
            if ((term->kind == TERM_BYTES || term->kind == TERM_FRAME) &&
                g_str_equal(term->name, name))
                return code_input(place->code, INPUT_BUFFER, name, NULL);
        }
    }
    return NULL;
}

static const char *length(const Place *place)
{
    const Type *type = place->type;
    Input *buffer = type->kind == TYPE_INT ? named_buffer(place, value_at(place->term, 0)) : NULL;
    if (!buffer)
        return refuse(place, "the length of no buffer");
    buffer->count = count_of(place->code, buffer->name);
    buffer->count_type = code_mutable(place->code, type);
    buffer->limit = type_clamp(type, buffer->limit);
    return buffer->count;
}

static const char *past(const Place *place)
{
    const char *name = place->term->name;
    if (place->type->kind != TYPE_POINTER || !named_buffer(place, name))
        return refuse(place, "the end of no buffer");
    return code_format(place->code, "%s + %s", name, count_of(place->code, name));
}

static InputKind file_kind(const Type *type)
{
    return type_is_stream(type)     ? INPUT_STREAM
           : type->kind == TYPE_INT ? INPUT_DESCRIPTOR
                                    : INPUT_PATH;
}

static const char *file(const Place *place)
{
    InputKind kind = file_kind(place->type);
    const Term *term = place->term;
    Input *input =
        kind != INPUT_PATH || element_of(place->type)
            ? code_input(place->code, kind, term->name, code_mutable(place->code, place->type))
            : NULL;
    if (!input)
        return refuse(place, "a file");
    input->seed = term->seed ? term->seed : input->seed;
    input->callee_owns |= term->callee_owns;
    return term->name;
}

static const char *sink(const Place *place)
{
    InputKind kind = file_kind(place->type);
    if (kind == INPUT_PATH)
        return "\"/dev/null\"";
    if (place->term->callee_owns && kind == INPUT_STREAM)
        return "fopen(\"/dev/null\", \"wb\")";
    place->code->has_sink = true;
    return kind == INPUT_STREAM ? "fuzz_sink()" : "fileno(fuzz_sink())";
}

static const char *stub(const Place *place)
{
    DriverCode *code = place->code;
    const Term *term = place->term;
    if (place->type->kind != TYPE_POINTER || place->type->target->kind != TYPE_FUNCTION)
        return refuse(place, "a callback");
    if (!g_hash_table_insert(code->variables, term->name, (void *)place->type))
        return term->name;
    for (guint i = 0; i < term->values->len; i++) {
        const Function *function = program_find(code->program, value_at(term, i), NULL);
        if (function && !code_include(code, function, place->step, place->error))
            return NULL;
    }
    const char *type = code_mutable(code, place->type);
    const char *own = stub_define(code, term->name, place->type->target);
    g_string_append_printf(code->opening, "    %s = %s;\n", code_declare(code, type, term->name),
                           own);
    code_offer(code, term->name, type, (char **)term->values->pdata, term->values->len);
    return term->name;
}

static const char *lazy(const Place *place)
{
    if (place->type->kind != TYPE_POINTER)
        return refuse(place, "lazy memory");
    place->code->is_lazy = true;
    return "vivo_lazy_new()";
}

static const char *plain(const Place *place)
{
    return place->term->name;
}

const char *term_expression(DriverCode *code, const Step *step, const Term *term, const Type *type,
                            GError **error)
{
    static const char *(*const writers[])(const Place *) = {
        [TERM_LITERAL] = plain, [TERM_NAME] = plain, [TERM_ANY] = scalar,  [TERM_RANGE] = scalar,
        [TERM_ONEOF] = scalar,  [TERM_TEXT] = text,  [TERM_BYTES] = bytes, [TERM_FRAME] = frame,
        [TERM_LENGTH] = length, [TERM_PAST] = past,  [TERM_FILE] = file,   [TERM_ROOM] = room,
        [TERM_SINK] = sink,     [TERM_STUB] = stub,  [TERM_LAZY] = lazy,
    };
    Place place = {code, step, term, type, error};
    if (!term->by_address)
        return writers[term->kind](&place);
    if (type->kind != TYPE_POINTER)
        return refuse(&place, "an address");
    place.type = type->target;
    const char *value = writers[term->kind](&place);
    if (!value || term->kind == TERM_NAME)
        return value ? code_format(code, "&%s", value) : NULL;
    /* A copy, so that what the callee leaves in it does not reach later calls. */
    return code_format(code, "&(%s){%s}", code_mutable(code, place.type), value);
}

const char *term_assignment(DriverCode *code, const Step *step, const Type *type, GError **error)
{
    const Term *term = step->terms->pdata[0];
    const char *value = term_expression(code, step, term, type, error);
    if (!value || type->kind != TYPE_ARRAY)
        return value ? code_format(code, "%s = %s", step->target, value) : NULL;
    if (term->kind == TERM_TEXT)
        return code_format(code,
                           "fuzz_fill(%1$s, sizeof %1$s - 1, %2$s, strlen((const char *)%2$s))",
                           step->target, value);
    return code_format(code, "fuzz_fill(%1$s, sizeof %1$s, %2$s, %3$s)", step->target, value,
                       size_of(code, value));
}
