#include "core/host/stream_calls.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/values.h"
#include "core/host/followed.h"
#include "plugins/wire/unit.h"

const Field *stream_object_parameter(const Signature *signature)
{
    const Field *untyped = NULL;
    for (size_t i = 0; i < signature->n_params; i++) {
        const Field *parameter = &signature->params[i];
        if (!type_is_object_pointer(parameter->type) || parameter->type->target->is_const ||
            type_is_va_list(parameter->type))
            continue;
        if (parameter->type->target->kind != TYPE_VOID)
            return parameter;
        if (!untyped)
            untyped = parameter;
    }
    return untyped;
}

static bool is_passed_as_integer(const Type *type)
{
    return type->size <= sizeof(uint64_t) &&
           (type->kind == TYPE_BOOL || type->kind == TYPE_INT || type->kind == TYPE_ENUM ||
            type->kind == TYPE_POINTER);
}

StreamEntry stream_entry(const Point *point, const char *module)
{
    const Program *program = target_program(point->target);
    const Function *function = program_function(program, point->function);
    const Signature *signature = program_signature(program, function);
    /* The compiler may pass the arguments of a static function in any way. */
    if (function->is_static || signature->n_params > STREAM_PARAMS_MAX ||
        (signature->result->kind != TYPE_VOID && !is_passed_as_integer(signature->result)))
        return (StreamEntry){0};
    StreamEntry entry = {.n_params = (uint32_t)signature->n_params};
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (!is_passed_as_integer(type))
            return (StreamEntry){0};
        entry.widths[i] = (int8_t)(type->is_signed ? -type->size : type->size);
    }
    entry.address =
        symbolizer_find_symbol(target_symbolizer(point->target), module, function->symbol);
    return entry;
}

static const ArgValues *values_of_call(const GPtrArray *calls, unsigned index)
{
    return g_bytes_get_data(calls->pdata[index], NULL);
}

static void append_encoded(GByteArray *input, const ArgSpec *spec, const ArgValues *values)
{
    g_autoptr(GBytes) piece = arg_values_encode(spec, values, values);
    g_byte_array_append(input, g_bytes_get_data(piece, NULL), (guint)g_bytes_get_size(piece));
}

ArgValues *stream_join_as_pieces(const ArgSpec *spec, const GPtrArray *calls)
{
    g_autoptr(GByteArray) input = g_byte_array_new();
    for (unsigned i = 0; i < calls->len; i++) {
        if (i > 0)
            g_byte_array_append(input, (const uint8_t *)ARG_STREAM_SEPARATOR,
                                ARG_STREAM_SEPARATOR_SIZE);
        append_encoded(input, spec, values_of_call(calls, i));
    }
    return arg_values_decode(spec, values_of_call(calls, 0), input->data, input->len);
}

ArgValues *stream_join_as_one(const ArgSpec *spec, const GPtrArray *calls)
{
    g_autoptr(GByteArray) input = g_byte_array_new();
    append_encoded(input, spec, values_of_call(calls, 0));
    for (unsigned i = 1; i < calls->len; i++) {
        ArgValue bytes;
        if (arg_values_find_bytes(values_of_call(calls, i), &bytes))
            g_byte_array_append(input, bytes.data, (guint)bytes.size);
    }
    return arg_values_decode(spec, values_of_call(calls, 0), input->data, input->len);
}
