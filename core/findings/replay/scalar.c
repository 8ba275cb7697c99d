#include "core/findings/replay/scalar.h"

bool scalar_is_integer(const ArgValue *value)
{
    return value->kind == ARG_SCALAR && value->number != ARG_FLOAT && value->count == 1 &&
           value->width <= sizeof(int64_t) && !strstr(value->name, "[*]");
}

WideInt scalar_get(const ArgValue *value, size_t index)
{
    int64_t bits = arg_value_integer(value, index);
    return value->number == ARG_SIGNED ? (WideInt)bits : (WideInt)(uint64_t)bits;
}

WideInt scalar_min(const ArgValue *value)
{
    return value->number == ARG_SIGNED ? -scalar_max(value) - 1 : 0;
}

WideInt scalar_max(const ArgValue *value)
{
    if (value->number == ARG_BOOL)
        return 1;
    unsigned bits = value->width * 8;
    if (value->number == ARG_SIGNED)
        bits--;
    return ((WideInt)1 << bits) - 1;
}

char *scalar_format(WideInt number)
{
    if (number < 0)
        return g_strdup_printf("-%" G_GUINT64_FORMAT, (uint64_t)-number);
    return g_strdup_printf("%" G_GUINT64_FORMAT, (uint64_t)number);
}

bool value_is_resizable(const ArgValue *value)
{
    return (value->kind == ARG_BUFFER || value->kind == ARG_STRING || value->kind == ARG_FILE ||
            value->kind == ARG_STREAM) &&
           value->instances == 1 && value->width && !value->is_null;
}

bool value_is_among(const ArgValue *value, const ArgValues *values)
{
    ArgValue own;
    return arg_values_find(values, value->name, &own) && arg_value_equal(value, &own);
}

const ArgPath *value_find_path(const ArgValue *value, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        if (g_str_equal(path->name, value->name))
            return path;
    }
    return NULL;
}

WideInt value_measure(const ArgValue *value)
{
    return scalar_is_integer(value) ? scalar_get(value, 0) : value->count;
}

ValueRange value_range_of(const GPtrArray *seeds, const char *name)
{
    ValueRange range = {0};
    for (guint i = 0; i < seeds->len; i++) {
        ArgValue value;
        if (!arg_values_find(g_bytes_get_data(seeds->pdata[i], NULL), name, &value) ||
            !(scalar_is_integer(&value) || value_is_resizable(&value)))
            continue;
        WideInt number = value_measure(&value);
        if (!range.known || number < range.min)
            range.min = number;
        if (!range.known || number > range.max)
            range.max = number;
        range.known = true;
    }
    return range;
}

bool value_range_holds(ValueRange range, WideInt number)
{
    return !range.known || (number >= range.min && number <= range.max);
}
