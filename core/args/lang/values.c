#include "core/args/lang/values.h"

#include "core/args/entry.h"
#include "core/base/error.h"

#define MAX_VALUES 1024

/* Untouched pages cost nothing, so a block of the largest size is cheap. */
static ArgValues *scratch_new(void)
{
    return g_malloc(ARG_VALUES_MAX);
}

ArgValues *arg_values_new(void)
{
    ValuesWriter writer;
    writer_start(&writer, g_new(ArgValues, 1));
    return writer.values;
}

ArgValues *arg_values_copy(const ArgValues *values)
{
    return g_memdup2(values, values->size);
}

bool arg_values_equal(const ArgValues *a, const ArgValues *b)
{
    return a->size == b->size && memcmp(a, b, a->size) == 0;
}

size_t arg_values_length(const ArgValues *values)
{
    return values->length;
}

static uint64_t entry_elements(const ValueEntry *entry)
{
    if (!kind_has_counts(entry->kind)) {
        if (entry->kind != ARG_SCALAR)
            return 0;
        return entry->instances;
    }
    uint64_t sum = 0;
    for (uint32_t i = 0; i < entry->instances; i++)
        sum += count_elements(entry_counts(entry)[i]);
    return sum;
}

static bool has_valid_names(const ValueEntry *entry)
{
    size_t room = entry->head_size - sizeof *entry, name = strnlen(entry_name(entry), room);
    return name && name + 1 < room && memchr(entry_name(entry) + name + 1, 0, room - name - 1);
}

static bool has_valid_type(const ValueEntry *entry)
{
    if (entry->kind > ARG_END || entry->number > ARG_FLOAT || entry->fuzzed > 1)
        return false;
    if (entry->kind == ARG_POINTER || entry->kind == ARG_END)
        return entry->width == 0;
    if (entry->number == ARG_FLOAT)
        return entry->width == 4 || entry->width == 8 || entry->width == 16;
    return entry->width && entry->width <= 16 && (entry->width & (entry->width - 1)) == 0;
}

static bool entry_is_valid(const ValueEntry *entry, size_t room)
{
    if (room < sizeof *entry || entry->size > room || entry->head_size < sizeof *entry ||
        entry->head_size % 8 || !has_valid_type(entry))
        return false;
    size_t counts = counts_size(entry->kind, entry->instances);
    if (entry->size != entry->head_size + counts + align8(entry->data_size) ||
        !has_valid_names(entry))
        return false;
    if (entry->kind == ARG_END)
        return entry->data_size && entry_data(entry)[entry->data_size - 1] == 0;
    return entry_elements(entry) * entry->width == entry->data_size;
}

static bool entries_are_valid(const ArgValues *values)
{
    size_t room = values->size - sizeof *values;
    const ValueEntry *entry = entry_first(values);
    for (uint32_t i = 0; i < values->length; i++) {
        if (!entry_is_valid(entry, room))
            return false;
        room -= entry->size;
        entry = entry_next(entry);
    }
    return room == 0;
}

ArgValues *arg_values_load(const void *data, size_t size, GError **error)
{
    g_autoptr(ArgValues) values = NULL;
    if (size >= sizeof *values && size <= ARG_VALUES_MAX)
        values = g_memdup2(data, size);
    bool marked = values && values->magic == VALUES_MAGIC;
    if (marked && values->version != VALUES_VERSION) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "stored arguments have format %u, and this vivo reads format %d; use the vivo "
                  "that wrote them",
                  values->version, VALUES_VERSION);
        return NULL;
    }
    if (!marked || values->size != size || values->length > MAX_VALUES ||
        !entries_are_valid(values)) {
        error_set(error, VIVO_ERROR_ENVIRONMENT, "stored arguments are damaged");
        return NULL;
    }
    return g_steal_pointer(&values);
}

static ArgValue entry_view(const ValueEntry *entry)
{
    const char *name = entry_name(entry);
    const uint32_t *counts = NULL;
    if (kind_has_counts(entry->kind))
        counts = entry_counts(entry);
    return (ArgValue){
        .name = name,
        .spelling = name + strlen(name) + 1,
        .kind = entry->kind,
        .number = entry->number,
        .width = entry->width,
        .fuzzed = entry->fuzzed,
        .is_inline = entry->is_inline,
        .param = entry->param,
        .place = entry->place,
        .rank = entry->rank,
        .instances = entry->instances,
        .counts = counts,
        .count = entry_elements(entry),
        .is_null = counts && entry->instances == 1 && counts[0] == ARG_NULL,
        .data = entry_data(entry),
        .size = entry->data_size,
    };
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(const ValueEntry *const *)a)->rank - (*(const ValueEntry *const *)b)->rank;
}

ArgValue arg_values_at(const ArgValues *values, size_t index)
{
    g_assert(index < values->length);
    g_autoptr(GPtrArray) entries = g_ptr_array_sized_new(values->length);
    for (const ValueEntry *entry = entry_first(values); entries->len < values->length;
         entry = entry_next(entry))
        g_ptr_array_add(entries, (void *)entry);
    g_ptr_array_sort(entries, compare_ranks);
    return entry_view(entries->pdata[index]);
}

bool arg_values_find(const ArgValues *values, const char *name, ArgValue *value)
{
    const ValueEntry *entry = entry_find(values, name);
    if (entry && value)
        *value = entry_view(entry);
    return entry;
}

static void append_padded(GByteArray *block, const void *data, size_t size)
{
    static const uint8_t zeros[8];
    g_byte_array_append(block, data, size);
    g_byte_array_append(block, zeros, align8(block->len) - block->len);
}

static void append_value(GByteArray *block, const ArgValue *value)
{
    size_t start = block->len;
    size_t elements = value->count;
    if (value->width)
        elements = value->size / value->width;
    uint32_t count = value->is_null ? ARG_NULL : elements;
    ValueEntry entry = {
        .instances = 1,
        .data_size = elements * value->width,
        .place = value->place,
        .rank = value->rank,
        .param = value->param,
        .kind = value->kind,
        .number = value->number,
        .width = value->width,
        .fuzzed = value->fuzzed,
        .is_inline = value->is_inline,
    };
    if (value->kind == ARG_SCALAR)
        entry.instances = elements;
    else if (value->counts)
        entry.instances = value->instances;
    if (value->kind == ARG_END)
        entry.data_size = value->size;
    else if (value->is_null)
        entry.data_size = 0;
    const char *spelling = value->spelling ? value->spelling : "";
    g_byte_array_append(block, (const uint8_t *)&entry, sizeof entry);
    g_byte_array_append(block, (const uint8_t *)value->name, strlen(value->name) + 1);
    append_padded(block, spelling, strlen(spelling) + 1);
    entry.head_size = block->len - start;
    if (kind_has_counts(value->kind))
        append_padded(block, value->counts ? value->counts : &count,
                      entry.instances * sizeof count);
    append_padded(block, value->data, entry.data_size);
    entry.size = block->len - start;
    memcpy(block->data + start, &entry, sizeof entry);
}

ArgValues *arg_values_with(const ArgValues *values, const ArgValue *value)
{
    const ValueEntry *replaced = entry_find(values, value->name), *entry = entry_first(values);
    GByteArray *block = g_byte_array_sized_new(values->size + value->size);
    g_byte_array_append(block, (const uint8_t *)values, sizeof *values);
    for (uint32_t i = 0; i < values->length; i++, entry = entry_next(entry)) {
        if (entry == replaced)
            append_value(block, value);
        else
            g_byte_array_append(block, (const uint8_t *)entry, entry->size);
    }
    if (!replaced)
        append_value(block, value);

    ArgValues *result = (ArgValues *)block->data;
    result->size = block->len;
    result->length += !replaced;
    return (ArgValues *)g_byte_array_free(block, FALSE);
}

static ArgValues *with_number(const ArgValues *values, const char *name, Number number, bool real)
{
    ArgValue value;
    if (!arg_values_find(values, name, &value) || value.kind != ARG_SCALAR || !value.instances)
        return NULL;
    g_autofree uint8_t *data = g_malloc(value.size);
    for (size_t at = 0; at < value.size; at += value.width)
        number_store(data + at, value.number, value.width,
                     number_convert(number, real, value.number == ARG_FLOAT));
    value.data = data;
    return arg_values_with(values, &value);
}

ArgValues *arg_values_with_integer(const ArgValues *values, const char *name, int64_t integer)
{
    return with_number(values, name, (Number){integer}, false);
}

ArgValues *arg_values_with_real(const ArgValues *values, const char *name, double real)
{
    return with_number(values, name, (Number){.real = real}, true);
}

ArgValues *arg_values_with_bytes(const ArgValues *values, const char *name, const void *data,
                                 size_t size)
{
    ArgValue value;
    if (!arg_values_find(values, name, &value) || !value.width)
        return NULL;
    /* Many instances keep their counts only while the bytes still fit them. */
    if (value.instances == 1 || size != value.size)
        value.counts = NULL;
    value.is_null = false;
    value.data = data;
    value.size = size;
    return arg_values_with(values, &value);
}

ArgValues *arg_values_take(const ArgValues *values, const ArgValues *from, const char *name)
{
    ArgValue value;
    if (!arg_values_find(from, name, &value))
        return NULL;
    return arg_values_with(values, &value);
}

ArgValues *arg_values_with_failing_allocation(const ArgValues *values, unsigned number)
{
    g_autoptr(ArgValues) scratch = memcpy(scratch_new(), values, values->size);
    args_set_failing_allocation(scratch, number);
    return arg_values_copy(scratch);
}

ArgValues *arg_values_adapt(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                            size_t *lost)
{
    g_autoptr(ArgValues) scratch = scratch_new();
    size_t unplaced = args_adapt(spec, host, values, scratch);
    if (lost)
        *lost = unplaced;
    return arg_values_copy(scratch);
}

ArgValues *arg_values_decode(const ArgSpec *spec, const ArgValues *host, const void *input,
                             size_t size)
{
    g_autoptr(ArgValues) scratch = scratch_new();
    if (!args_decode(spec, host, input, size, scratch))
        return NULL;
    return arg_values_copy(scratch);
}

GBytes *arg_values_encode(const ArgSpec *spec, const ArgValues *host, const ArgValues *values)
{
    g_autoptr(ArgValues) adapted = arg_values_adapt(spec, host, values, NULL);
    /* An input adds at most a flag and a terminator to each count that is stored. */
    size_t capacity = 3 * (size_t)adapted->size;
    uint8_t *input = g_malloc(capacity);
    size_t size = args_encode(spec, adapted, input, capacity);
    return g_bytes_new_take(g_realloc(input, size + 1), size);
}

ArgValues *arg_values_conform(const ArgSpec *spec, const ArgValues *host, const ArgValues *values)
{
    g_autoptr(GBytes) input = arg_values_encode(spec, host, values);
    return arg_values_decode(spec, host, g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

static Number value_number(const ArgValue *value, size_t index, bool real)
{
    if (!value->width || index >= value->size / value->width)
        return (Number){0};
    Number number = number_load(value->data + index * value->width, value->number, value->width);
    return number_convert(number, value->number == ARG_FLOAT, real);
}

int64_t arg_value_integer(const ArgValue *value, size_t index)
{
    return (int64_t)value_number(value, index, false).integer;
}

double arg_value_real(const ArgValue *value, size_t index)
{
    return value_number(value, index, true).real;
}

bool arg_value_equal(const ArgValue *a, const ArgValue *b)
{
    if (a->size != b->size || a->count != b->count || a->instances != b->instances ||
        a->is_null != b->is_null || (a->size && memcmp(a->data, b->data, a->size) != 0))
        return false;
    return !a->counts || !b->counts ||
           memcmp(a->counts, b->counts, a->instances * sizeof *a->counts) == 0;
}

bool arg_values_find_bytes(const ArgValues *values, ArgValue *value)
{
    bool found = false;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue other = arg_values_at(values, i);
        if (!other.fuzzed || other.width != 1 || other.instances != 1 || other.kind == ARG_SCALAR ||
            other.kind == ARG_END || (found && other.size < value->size))
            continue;
        *value = other;
        found = true;
    }
    return found;
}

GBytes *arg_values_encode_bytes(const ArgSpec *spec, const ArgValues *host, GBytes *bytes)
{
    ArgValue buffer;
    if (!arg_values_find_bytes(host, &buffer))
        return NULL;
    g_autoptr(ArgValues) mixed = arg_values_with_bytes(
        host, buffer.name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(ArgValues) values = mixed ? arg_values_conform(spec, host, mixed) : NULL;
    return values ? arg_values_encode(spec, host, values) : NULL;
}
