/* Harmless callbacks: they touch nothing that they are given, and answer as the input says. */
#include "core/driver_build/internal.h"

#include "core/args/lang/paths.h"

/* After so many calls the answer is 0, so that a loop that waits for it ends. */
#define ANSWERS_MAX 64

static const char *parameter_name(DriverCode *code, size_t index)
{
    return code_format(code, "arg%zu", index + 1);
}

static bool is_writable(const Type *type)
{
    return type->kind == TYPE_POINTER && !type->target->is_const;
}

/* A reader takes a buffer and its size, and then the place for how much it has read. */
static void write_count(DriverCode *code, const Type *function)
{
    size_t n = function->n_fields;
    if (n < 3)
        return;
    const Type *buffer = function->fields[n - 3].type, *count = function->fields[n - 1].type;
    if (is_writable(buffer) && buffer->target->size <= 1 &&
        function->fields[n - 2].type->kind == TYPE_INT && is_writable(count) &&
        count->target->kind == TYPE_INT && count->target->size > 1)
        g_string_append_printf(code->helpers, "    *%s = 0;\n", parameter_name(code, n - 1));
}

/* What gives untyped memory for some numbers is an allocator. */
static void write_pointer_result(DriverCode *code, const Type *function)
{
    g_autoptr(GString) size = g_string_new(NULL);
    for (size_t i = 0; function->target->target->kind == TYPE_VOID && i < function->n_fields; i++) {
        if (function->fields[i].type->kind == TYPE_INT)
            g_string_append_printf(size, "%s%s", size->len ? " * " : "(size_t)",
                                   parameter_name(code, i));
    }
    if (size->len)
        g_string_append_printf(code->helpers, "    return calloc(1, %s);\n", size->str);
    else
        g_string_append(code->helpers, "    return NULL;\n");
}

static bool add_answer(DriverCode *code, const char *name, const Type *result)
{
    if (!type_is_scalar(result) || result->kind == TYPE_FLOAT)
        return false;
    DriverInput *input = term_scalar(code, code_format(code, "%s_result", name), result);
    if (!input)
        return false;
    if (result->kind == TYPE_INT) {
        input->low = "0";
        input->high = "1";
    }
    g_string_append_printf(code->helpers, "static %s;\nstatic unsigned %s_calls;\n\n",
                           code_declare(code, input->type, code_format(code, "%s_answer", name)),
                           name);
    g_string_append_printf(code->opening, "    %1$s_answer = %1$s_result;\n    %1$s_calls = 0;\n",
                           name);
    return true;
}

const char *stub_define(DriverCode *code, const char *name, const Type *type)
{
    const char *own = code_format(code, "%s_stub", name);
    const Type *result = type->target;
    bool answers = add_answer(code, name, result);
    g_string_append_printf(code->helpers, "static %s(", code_declare(code, result->spelling, own));
    for (size_t i = 0; i < type->n_fields; i++)
        g_string_append_printf(
            code->helpers, "%s%s", i ? ", " : "",
            code_declare(code, type->fields[i].type->spelling, parameter_name(code, i)));
    if (type->n_fields && type->is_variadic)
        g_string_append(code->helpers, ", ...");
    if (!type->n_fields && !type->is_variadic)
        g_string_append(code->helpers, "void");
    g_string_append(code->helpers, ")\n{\n");
    write_count(code, type);
    if (answers)
        g_string_append_printf(code->helpers, "    return %1$s_calls++ < %2$d ? %1$s_answer : 0;\n",
                               name, ANSWERS_MAX);
    else if (result->kind == TYPE_POINTER)
        write_pointer_result(code, type);
    else if (result->kind != TYPE_VOID)
        g_string_append_printf(code->helpers, "    return (%s){0};\n", result->spelling);
    g_string_append(code->helpers, "}\n\n");
    return own;
}
