#include "core/args/lang/raw_bytes.h"

static void add_pieces(GPtrArray *calls, RawContext context, const ArgValues *values)
{
    g_autoptr(GBytes) encoded = arg_values_encode(context.spec, context.host, values);
    size_t size;
    const uint8_t *start = g_bytes_get_data(encoded, &size);
    if (size == 0)
        return;
    const uint8_t *end = start + size;
    for (;;) {
        const uint8_t *separator =
            calls->len + 1 < context.calls_max ? args_find_separator(start, end) : end;
        ArgValues *piece =
            arg_values_decode(context.spec, context.host, start, (size_t)(separator - start));
        if (piece)
            g_ptr_array_add(calls, piece);
        if (!piece || separator == end)
            return;
        start = separator + ARG_STREAM_SEPARATOR_SIZE;
    }
}

GPtrArray *raw_calls(RawContext context, const ArgValues *values)
{
    GPtrArray *calls = g_ptr_array_new_with_free_func(g_free);
    if (arg_spec_is_stream(context.spec))
        add_pieces(calls, context, values);
    if (calls->len == 0)
        g_ptr_array_add(calls, arg_values_copy(values));
    return calls;
}

static GBytes *join_calls(RawContext context, const ArgValues *values, const char *name)
{
    g_autoptr(GPtrArray) calls = raw_calls(context, values);
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < calls->len; i++) {
        ArgValue piece;
        if (arg_values_find(calls->pdata[i], name, &piece) && piece.size > 0)
            g_string_append_len(joined, (const char *)piece.data, (gssize)piece.size);
    }
    return g_string_free_to_bytes(joined);
}

GBytes *raw_bytes(RawContext context, const ArgValues *values)
{
    ArgValue largest;
    if (!arg_values_find_bytes(values, &largest))
        return NULL;
    return join_calls(context, values, largest.name);
}

const char *raw_only_buffer_name(const ArgValues *values)
{
    const char *name = NULL;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        bool holds_data = value.kind == ARG_BUFFER || value.kind == ARG_STRING ||
                          value.kind == ARG_FILE || value.kind == ARG_STREAM;
        if (!value.fuzzed || !holds_data)
            continue;
        if (name || value.instances != 1)
            return NULL;
        name = value.name;
    }
    return name;
}

GBytes *raw_bytes_of_only_buffer(RawContext context, const ArgValues *values)
{
    const char *name = raw_only_buffer_name(values);
    return name ? join_calls(context, values, name) : NULL;
}
