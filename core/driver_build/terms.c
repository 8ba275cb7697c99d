/* Turns the terms of a plan into expressions, and into the inputs that those need. */
#include "core/driver_build/internal.h"

#include <string.h>

#include "core/args/lang/paths.h"

#define FRAME_ELEMENTS 1024 /* of a frame's DRIVER_BUFFER, so many may come from the input */

/* A term in the place where it stands. */
typedef struct {
    DriverCode *code;
    const PlanStep *step;
    const Term *term;
    const Type *type;
    GError **error;
} TermUse;

static const char *refuse(const TermUse *use, const char *problem)
{
    if (use->term->name)
        problem = code_format(use->code, "%s: %s", use->term->name, problem);
    plan_error(use->error, use->step,
               "%s where a %s is wanted; mend the line, or synthesise the driver again", problem,
               use->type->spelling);
    return NULL;
}

uint64_t type_clamp(const Type *type, uint64_t limit)
{
    if (type->size >= sizeof limit)
        return limit;
    return MIN(limit, (UINT64_C(1) << (8 * type->size - type->is_signed)) - 1);
}

static const char *value_at(const Term *term, guint index)
{
    if (index >= term->values->len)
        return NULL;
    return term->values->pdata[index];
}

static const char *join_values(DriverCode *code, const GPtrArray *values)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)values->pdata[i]);
    return code_format(code, "%s", list->str);
}

DriverInput *term_scalar(DriverCode *code, const char *name, const Type *type)
{
    const char *spelling;
    if (strchr(type->spelling, '{'))
        spelling = "int";
    else
        spelling = code_mutable(code, type);
    DriverInput *input = code_input(code, INPUT_SCALAR, name, spelling);
    if (input && type->kind == TYPE_BOOL) {
        input->low = "0";
        input->high = "1";
        input->is_implied = true;
    } else if (input && type->n_enumerators) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t i = 0; i < type->n_enumerators; i++) {
            const Enumerator *each = &type->enumerators[i];
            const char *value = each->name;
            if (spelling != code_mutable(code, type))
                value = code_format(code, "%d", (int)each->value);
            g_ptr_array_add(names, (char *)value);
        }
        input->set = join_values(code, names);
        input->is_implied = spelling == code_mutable(code, type);
    }
    return input;
}

static const char *scalar(const TermUse *use)
{
    const Term *term = use->term;
    guint bounds = term->kind == TERM_RANGE ? 2 : 0;
    DriverInput *input = NULL;
    if (type_is_scalar(use->type))
        input = term_scalar(use->code, term->name, use->type);
    if (!input)
        return refuse(use, "a number");
    if (term->values->len < MAX(bounds, term->kind == TERM_ONEOF))
        return refuse(use, "too few values");
    if (term->seed)
        input->seed = term->seed;
    input->is_implied &= term->kind == TERM_ANY;
    if (term->kind == TERM_ONEOF) {
        input->set = join_values(use->code, term->values);
        input->low = input->high = NULL;
        return term->name;
    }
    if (bounds) {
        input->low = value_at(term, 0);
        input->high = value_at(term, 1);
        input->set = NULL;
    }
    if (term->values->len > bounds)
        code_add_alternatives(use->code, term->name, input->type,
                              (char **)term->values->pdata + bounds, term->values->len - bounds);
    return term->name;
}

/* The spelling of what a pointer or an array holds; NULL if the input cannot fill it. */
static const char *element_of(const Type *type)
{
    const Type *element = NULL;
    if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
        element = type->target;
    if (element && element->kind == TYPE_VOID)
        return element->is_const ? "const uint8_t" : "uint8_t";
    if (element && (type_is_scalar(element) || element->kind == TYPE_STRUCT))
        return element->spelling;
    return NULL;
}

static const char *text(const TermUse *use)
{
    const Term *term = use->term;
    const char *element = element_of(use->type);
    DriverInput *input = NULL;
    if (element && use->type->target->size <= 1)
        input = code_input(use->code, INPUT_TEXT, term->name, element);
    if (!input)
        return refuse(use, "a string");
    if (term->seed)
        input->seed = term->seed;
    code_add_alternatives(use->code, term->name, "void *", (char **)term->values->pdata,
                          term->values->len);
    if (term->callee_owns)
        return code_format(use->code, "(void *)strdup((const char *)%s)", term->name);
    return term->name;
}

static DriverInput *add_buffer(const TermUse *use, uint64_t limit)
{
    const Term *term = use->term;
    const char *element = element_of(use->type);
    DriverInput *input = NULL;
    if (element)
        input = code_input(use->code, INPUT_BUFFER, term->name, element);
    if (!input) {
        refuse(use, "a buffer");
        return NULL;
    }
    if (term->seed)
        input->seed = term->seed;
    input->has_own_limit |= value_at(term, 0) != NULL;
    if (value_at(term, 0))
        input->limit = g_ascii_strtoull(value_at(term, 0), NULL, 0);
    else
        input->limit = MIN(input->limit, limit);
    return input;
}

/* The step that names a buffer's count may come later. */
static const char *count_of(DriverCode *code, const char *buffer)
{
    for (guint i = 0; i < code->steps->len; i++) {
        const GPtrArray *terms = ((PlanStep *)code->steps->pdata[i])->terms;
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

static const char *bytes(const TermUse *use)
{
    const char *name = use->term->name;
    if (!add_buffer(use, DRIVER_BUFFER))
        return NULL;
    const char *size = size_of(use->code, name);
    if (use->term->callee_owns)
        return code_format(use->code, "fuzz_block(%s, %s, %s)", size, name, size);
    return name;
}

/* Declares a block of the driver's own, once. */
static const char *own_block(const TermUse *use, const char *name, const char *making)
{
    DriverCode *code = use->code;
    const Type *element = use->type->target;
    const char *type = "uint8_t";
    if (element->size)
        type = code_mutable(code, element);
    if (!g_hash_table_insert(code->variables, (char *)name, (void *)use->type))
        return name;
    g_string_append_printf(code->opening, "    %s = %s;\n",
                           code_declare(code, type, code_format(code, "*%s", name)), making);
    if (!use->term->callee_owns && !use->term->by_address)
        g_string_append_printf(code->closing, "    free(%s);\n", name);
    return name;
}

static const char *frame(const TermUse *use)
{
    const char *name = use->term->name;
    if (!add_buffer(use, FRAME_ELEMENTS))
        return NULL;
    return own_block(use, code_format(use->code, "%s_frame", name),
                     code_format(use->code, "fuzz_block(%d * sizeof *%s, %s, %s)", DRIVER_BUFFER,
                                 name, name, size_of(use->code, name)));
}

static const char *room(const TermUse *use)
{
    const Term *term = use->term;
    if (use->type->kind != TYPE_POINTER)
        return refuse(use, "a buffer");
    const char *count = value_at(term, 0);
    if (!count)
        count = G_STRINGIFY(DRIVER_BUFFER);
    return own_block(use, term->name,
                     code_format(use->code, "calloc(%s, sizeof *%s)", count, term->name));
}

/* A length may stand before its buffer, whose type is then not known yet. */
static DriverInput *named_buffer(const TermUse *use, const char *name)
{
    for (guint i = 0; name && i < use->code->steps->len; i++) {
        const GPtrArray *terms = ((PlanStep *)use->code->steps->pdata[i])->terms;
        for (guint j = 0; j < terms->len; j++) {
            const Term *term = terms->pdata[j];
            if ((term->kind == TERM_BYTES || term->kind == TERM_FRAME) &&
                g_str_equal(term->name, name))
                return code_input(use->code, INPUT_BUFFER, name, NULL);
        }
    }
    return NULL;
}

static const char *length(const TermUse *use)
{
    const Type *type = use->type;
    DriverInput *buffer = NULL;
    if (type->kind == TYPE_INT)
        buffer = named_buffer(use, value_at(use->term, 0));
    if (!buffer)
        return refuse(use, "the length of no buffer");
    buffer->count = count_of(use->code, buffer->name);
    buffer->count_type = code_mutable(use->code, type);
    buffer->limit = type_clamp(type, buffer->limit);
    return buffer->count;
}

static const char *past(const TermUse *use)
{
    const char *name = use->term->name;
    if (use->type->kind != TYPE_POINTER || !named_buffer(use, name))
        return refuse(use, "the end of no buffer");
    return code_format(use->code, "%s + %s", name, count_of(use->code, name));
}

static InputKind file_kind(const Type *type)
{
    if (type_is_stream(type))
        return INPUT_STREAM;
    if (type->kind == TYPE_INT)
        return INPUT_DESCRIPTOR;
    return INPUT_PATH;
}

static const char *file(const TermUse *use)
{
    InputKind kind = file_kind(use->type);
    const Term *term = use->term;
    DriverInput *input = NULL;
    if (kind != INPUT_PATH || element_of(use->type))
        input = code_input(use->code, kind, term->name, code_mutable(use->code, use->type));
    if (!input)
        return refuse(use, "a file");
    if (term->seed)
        input->seed = term->seed;
    input->callee_owns |= term->callee_owns;
    return term->name;
}

static const char *sink(const TermUse *use)
{
    InputKind kind = file_kind(use->type);
    if (kind == INPUT_PATH)
        return "\"/dev/null\"";
    if (use->term->callee_owns && kind == INPUT_STREAM)
        return "fopen(\"/dev/null\", \"wb\")";
    use->code->has_sink = true;
    return kind == INPUT_STREAM ? "fuzz_sink()" : "fileno(fuzz_sink())";
}

static const char *stub(const TermUse *use)
{
    DriverCode *code = use->code;
    const Term *term = use->term;
    if (use->type->kind != TYPE_POINTER || use->type->target->kind != TYPE_FUNCTION)
        return refuse(use, "a callback");
    if (!g_hash_table_insert(code->variables, term->name, (void *)use->type))
        return term->name;
    for (guint i = 0; i < term->values->len; i++) {
        const Function *function = program_find(code->program, value_at(term, i), NULL);
        if (function && !code_include(code, function, use->step, use->error))
            return NULL;
    }
    const char *type = code_mutable(code, use->type);
    const char *own = stub_define(code, term->name, use->type->target);
    g_string_append_printf(code->opening, "    %s = %s;\n", code_declare(code, type, term->name),
                           own);
    code_add_alternatives(code, term->name, type, (char **)term->values->pdata, term->values->len);
    return term->name;
}

static const char *lazy(const TermUse *use)
{
    if (use->type->kind != TYPE_POINTER)
        return refuse(use, "lazy memory");
    use->code->is_lazy = true;
    return "vivo_lazy_new()";
}

static const char *plain(const TermUse *use)
{
    return use->term->name;
}

const char *term_expression(DriverCode *code, const PlanStep *step, const Term *term,
                            const Type *type, GError **error)
{
    static const char *(*const writers[])(const TermUse *) = {
        [TERM_LITERAL] = plain, [TERM_NAME] = plain, [TERM_ANY] = scalar,  [TERM_RANGE] = scalar,
        [TERM_ONEOF] = scalar,  [TERM_TEXT] = text,  [TERM_BYTES] = bytes, [TERM_FRAME] = frame,
        [TERM_LENGTH] = length, [TERM_PAST] = past,  [TERM_FILE] = file,   [TERM_ROOM] = room,
        [TERM_SINK] = sink,     [TERM_STUB] = stub,  [TERM_LAZY] = lazy,
    };
    TermUse use = {code, step, term, type, error};
    if (!term->by_address)
        return writers[term->kind](&use);
    if (type->kind != TYPE_POINTER)
        return refuse(&use, "an address");
    use.type = type->target;
    const char *value = writers[term->kind](&use);
    if (!value)
        return NULL;
    if (term->kind == TERM_NAME)
        return code_format(code, "&%s", value);
    /* A copy, so that what the callee leaves in it does not reach later calls. */
    return code_format(code, "&(%s){%s}", code_mutable(code, use.type), value);
}

const char *term_assignment(DriverCode *code, const PlanStep *step, const Type *type,
                            GError **error)
{
    const Term *term = step->terms->pdata[0];
    const char *value = term_expression(code, step, term, type, error);
    if (!value)
        return NULL;
    if (type->kind != TYPE_ARRAY)
        return code_format(code, "%s = %s", step->target, value);
    if (term->kind == TERM_TEXT)
        return code_format(code,
                           "fuzz_fill(%1$s, sizeof %1$s - 1, %2$s, strlen((const char *)%2$s))",
                           step->target, value);
    return code_format(code, "fuzz_fill(%1$s, sizeof %1$s, %2$s, %3$s)", step->target, value,
                       size_of(code, value));
}
