#include "core/args/entry.h"

/* Kept free for an entry's padding. */
#define SLACK 8

size_t arg_values_size(const ArgValues *values)
{
    return values->size;
}

const ValueEntry *entry_find(const ArgValues *values, const char *name)
{
    const ValueEntry *entry = entry_first(values);
    for (uint32_t i = 0; i < values->length; i++, entry = entry_next(entry)) {
        if (strcmp(entry_name(entry), name) == 0)
            return entry;
    }
    return NULL;
}

Number entry_number(const ValueEntry *entry, uint32_t instance)
{
    if (instance >= entry->instances || entry->kind == ARG_END)
        return (Number){0};
    if (entry->kind != ARG_SCALAR)
        return (Number){count_elements(entry_counts(entry)[instance])};
    return number_load(entry_data(entry) + (size_t)instance * entry->width, entry->number,
                       entry->width);
}

typedef union {
    float f32;
    double f64;
    long double f80;
    uint8_t bytes[16];
} RealBytes;

static double real_load(const uint8_t *bytes, unsigned width)
{
    RealBytes real = {.bytes = {0}};
    memcpy(real.bytes, bytes, width);
    if (width == 4)
        return real.f32;
    if (width == 8)
        return real.f64;
    return (double)real.f80;
}

static void real_store(uint8_t *bytes, unsigned width, double value)
{
    RealBytes real = {.bytes = {0}};
    if (width == 4) {
        real.f32 = (float)value;
    } else if (width == 8) {
        real.f64 = value;
    } else {
        real.f80 = value;
        memset(real.bytes + LONG_DOUBLE_BYTES, 0, sizeof real.bytes - LONG_DOUBLE_BYTES);
    }
    memcpy(bytes, real.bytes, width);
}

static Wide integer_load(const uint8_t *bytes, bool is_signed, unsigned width)
{
    if (width > 8) {
        Wide wide;
        memcpy(&wide, bytes, sizeof wide);
        if (wide > WIDE_MAX || (wide < 0 && !is_signed))
            return WIDE_MAX;
        return wide < -WIDE_MAX ? -WIDE_MAX : wide;
    }
    uint64_t bits = 0;
    for (unsigned i = 0; i < width; i++)
        bits |= (uint64_t)bytes[i] << (8 * i);
    if (is_signed && (bytes[width - 1] & 0x80))
        return (Wide)bits - ((Wide)1 << (8 * width));
    return bits;
}

Number number_load(const uint8_t *bytes, unsigned number, unsigned width)
{
    if (number == ARG_FLOAT)
        return (Number){.real = real_load(bytes, width)};
    return (Number){integer_load(bytes, number == ARG_SIGNED, width)};
}

void number_store(uint8_t *bytes, unsigned number, unsigned width, Number value)
{
    if (number == ARG_FLOAT)
        real_store(bytes, width, value.real);
    else if (width == 8)
        memcpy(bytes, &value.integer, 8);
    else if (width == 4)
        memcpy(bytes, &value.integer, 4);
    else
        memcpy(bytes, &value.integer, width);
}

Number number_convert(Number value, bool from_real, bool to_real)
{
    if (from_real == to_real)
        return value;
    if (to_real)
        return (Number){.real = (double)value.integer};
    if (__builtin_isnan(value.real))
        return (Number){0};
    if (value.real >= (double)WIDE_MAX)
        return (Number){WIDE_MAX};
    return (Number){value.real <= -(double)WIDE_MAX ? -WIDE_MAX : (Wide)value.real};
}

void writer_start(ValuesWriter *writer, ArgValues *out)
{
    *out = (ArgValues){VALUES_MAGIC, VALUES_VERSION, sizeof *out, 0};
    *writer = (ValuesWriter){.values = out};
}

bool writer_begin(ValuesWriter *writer, const ValueEntry *head, size_t instances)
{
    size_t counts = counts_size(head->kind, instances);
    if (instances > ARG_VALUES_MAX ||
        writer->values->size + head->head_size + counts + SLACK > ARG_VALUES_MAX)
        return false;

    ValueEntry *entry = (ValueEntry *)((uint8_t *)writer->values + writer->values->size);
    memcpy(entry, head, head->head_size);
    entry->instances = instances;
    entry->data_size = 0;
    entry->size = head->head_size + counts;
    if (counts)
        entry_counts(entry)[counts / 4 - 1] = 0;
    writer->entry = entry;
    return true;
}

size_t writer_room(const ValuesWriter *writer, uint8_t **next)
{
    *next = (uint8_t *)writer->entry + writer->entry->size;
    return ARG_VALUES_MAX - SLACK - writer->values->size - writer->entry->size;
}

uint8_t *writer_extend(ValuesWriter *writer, size_t size)
{
    uint8_t *next;
    if (size > writer_room(writer, &next))
        return NULL;
    writer->entry->size += size;
    writer->entry->data_size += size;
    return next;
}

void writer_end(ValuesWriter *writer)
{
    ValueEntry *entry = writer->entry;
    while (entry->size % 8)
        ((uint8_t *)entry)[entry->size++] = 0;
    writer->values->size += entry->size;
    writer->values->length++;
}

size_t string_length(const uint8_t *data, unsigned width, size_t limit)
{
    static const uint8_t zero[16];
    if (width == 1)
        return strnlen((const char *)data, limit);
    size_t length = 0;
    while (length < limit && memcmp(data + length * width, zero, width) != 0)
        length++;
    return length;
}
