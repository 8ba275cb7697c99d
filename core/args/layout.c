#include "core/args/layout.h"

size_t arg_spec_size(const ArgSpec *spec)
{
    return spec->size;
}

bool arg_spec_is_input(const ArgSpec *spec)
{
    return spec->is_input;
}

bool arg_spec_is_stream(const ArgSpec *spec)
{
    return spec->is_stream;
}

const uint8_t *args_input_bytes(const ArgValues *values, size_t *size)
{
    *size = entry_first(values)->data_size;
    return entry_data(entry_first(values));
}

const uint8_t *args_find_separator(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *found =
        memmem(start, (size_t)(end - start), ARG_STREAM_SEPARATOR, ARG_STREAM_SEPARATOR_SIZE);
    return found ? found : end;
}

void entries_index(Entries *entries, const ArgSpec *spec, const ArgValues *values)
{
    const ValueEntry *entry = entry_first(values);
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        entries->of[i] = spec->slots[i].head ? entry : NULL;
        if (spec->slots[i].head)
            entry = entry_next(entry);
    }
}

size_t slot_instances(const ArgSpec *spec, const Entries *entries, const Slot *slot)
{
    if (slot->axis == NO_SLOT)
        return 1;
    const Slot *axis = &spec->slots[slot->axis];
    size_t sum = 0;
    if (!slot_is_counted(axis)) {
        sum = slot_instances(spec, entries, axis) * axis->length;
    } else {
        const ValueEntry *entry = entries->of[slot->axis];
        for (uint32_t i = 0; i < entry->instances; i++)
            sum += count_elements(entry_counts(entry)[i]);
    }
    /* Too many either way, and products of these cannot overflow. */
    if (sum > ARG_VALUES_MAX)
        return ARG_VALUES_MAX + 1;
    return sum;
}

/* Appends `count` scalars: the `available` ones at `data`, then zeros. */
static bool write_scalars(ValuesWriter *writer, const Slot *slot, size_t count,
                          const ValueEntry *from, const uint8_t *data, size_t available)
{
    uint8_t *out = writer_extend(writer, count * slot->width);
    if (!out)
        return false;
    size_t taken = available < count ? available : count;
    bool from_real = from->number == ARG_FLOAT, to_real = slot->number == ARG_FLOAT;
    if (from->width == slot->width && from_real == to_real) {
        memcpy(out, data, taken * slot->width);
    } else {
        for (size_t i = 0; i < taken; i++) {
            Number value = number_load(data + i * from->width, from->number, from->width);
            number_store(out + i * slot->width, slot->number, slot->width,
                         number_convert(value, from_real, to_real));
        }
    }
    memset(out + taken * slot->width, 0, (count - taken) * slot->width);
    return true;
}

static uint32_t count_that_fits(const Slot *slot, uint32_t count)
{
    if (slot->role == ROLE_THROUGH)
        return count == ARG_NULL ? ARG_NULL : 1;
    if (slot->role != ROLE_ARRAY)
        return count;
    if (!slot->terminated)
        return slot->length;
    if (count_elements(count) < slot->length)
        return count_elements(count);
    return slot->length;
}

static bool write_instances(ValuesWriter *writer, const Slot *slot, size_t instances,
                            const ValueEntry *from)
{
    const uint8_t *data = entry_data(from);
    for (size_t i = 0, source = 0; i < instances; i++) {
        uint32_t count;
        if (!from->instances)
            count = 0;
        else if (from->kind == ARG_SCALAR)
            count = 1;
        else
            count = entry_counts(from)[source];
        uint32_t wanted;
        if (slot->kind == ARG_SCALAR)
            wanted = 1;
        else
            wanted = count_that_fits(slot, count);
        if (slot->kind != ARG_SCALAR)
            entry_counts(writer->entry)[i] = wanted;
        if (slot->width &&
            !write_scalars(writer, slot, count_elements(wanted), from, data, count_elements(count)))
            return false;
        data += (size_t)count_elements(count) * from->width;
        if (++source >= from->instances) {
            source = 0;
            data = entry_data(from);
        }
    }
    return true;
}

static bool write_end(ValuesWriter *writer, const ArgSpec *spec, const Slot *slot)
{
    const char *buffer = entry_name(slot_head(spec, &spec->slots[slot->peer]));
    size_t size = strlen(buffer) + 1;
    uint8_t *out = writer_extend(writer, size);
    if (out)
        memcpy(out, buffer, size);
    return out;
}

bool slot_write_from(ValuesWriter *writer, const ArgSpec *spec, const Slot *slot, size_t instances,
                     const ValueEntry *from)
{
    if (!writer_begin(writer, slot_head(spec, slot), instances))
        return false;
    if (slot->role == ROLE_END ? !write_end(writer, spec, slot)
                               : !write_instances(writer, slot, instances, from))
        return false;
    writer_end(writer);
    return true;
}
