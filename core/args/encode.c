/* From values to the fuzzer's bytes: the inverse of decode.c. */
#include "core/args/failing.h"
#include "core/args/solve.h"

typedef struct {
    uint8_t *input;
    size_t capacity;
    size_t cursor;
} Encoder;

static void put_at(const Encoder *encoder, size_t offset, const void *data, size_t size)
{
    size_t room = 0;
    if (offset < encoder->capacity)
        room = encoder->capacity - offset;
    if (room)
        memcpy(encoder->input + offset, data, size < room ? size : room);
}

static void put(Encoder *encoder, const void *data, size_t size)
{
    put_at(encoder, encoder->cursor, data, size);
    encoder->cursor += size;
}

static void put_own_bytes(Encoder *encoder, const Slot *slot, const void *data, size_t size)
{
    if (slot->source == FROM_HEADER)
        put_at(encoder, slot->header, data, size);
    else if (slot->source == FROM_CURSOR)
        put(encoder, data, size);
}

static void encode_counted(Encoder *encoder, const Slot *slot, const ValueEntry *entry)
{
    static const uint8_t terminator[16];
    const uint8_t *data = entry_data(entry);
    for (uint32_t i = 0; i < entry->instances; i++) {
        uint8_t null = slot->nullable && entry_counts(entry)[i] == ARG_NULL;
        if (slot->nullable && slot->axis == NO_SLOT)
            put_at(encoder, slot->null_header, &null, 1);
        else if (slot->nullable)
            put(encoder, &null, 1);
        if (null && !slot->linked)
            continue;

        uint32_t count = count_elements(entry_counts(entry)[i]);
        put_own_bytes(encoder, slot, &count, COUNT_BYTES);
        if (slot->source == FROM_TEXT) {
            /* A buffer that became a string may hold a terminator, which would shift the rest. */
            put(encoder, data, string_length(data, slot->width, count) * slot->width);
            put(encoder, terminator, slot->width);
        } else {
            put(encoder, data, (size_t)count * slot->width);
        }
        data += (size_t)count * slot->width;
    }
}

size_t args_encode(const ArgSpec *spec, const ArgValues *values, uint8_t *input, size_t capacity)
{
    Encoder encoder = {input, capacity, spec->header_size};
    Entries entries;
    entries_index(&entries, spec, values);
    if (capacity)
        memset(input, 0, spec->header_size < capacity ? spec->header_size : capacity);

    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const Slot *slot = &spec->slots[i];
        const ValueEntry *entry = entries.of[i];
        if (!entry || !slot->fuzzed || slot->role == ROLE_END)
            continue;
        if (slot->role == ROLE_SCALAR)
            put_own_bytes(&encoder, slot, entry_data(entry), entry->data_size);
        else
            encode_counted(&encoder, slot, entry);
    }
    size_t size = encoder.cursor < capacity ? encoder.cursor : capacity;
    if (!spec->fails_allocations)
        return size;
    return args_put_trailer(input, size, capacity, args_failing_allocation(values));
}

static Wide largest_of_host(const ValueEntry *host)
{
    Wide largest = 0;
    for (uint32_t i = 0; i < host->instances; i++) {
        Wide value = entry_number(host, i).integer;
        if (value > largest)
            largest = value;
    }
    return largest;
}

/* A bound on an integer slot, from the rules that no other fuzzed value has a part in. */
static Wide largest_value(RuleValues *scope, int index)
{
    const Slot *slot = &scope->spec->slots[index];
    if (slot->source == FROM_HOST) {
        if (slot_is_counted(slot))
            return largest_of_host(scope->host.of[index]);
        return slot->length;
    }

    Domain domain = {.low = slot->own.low, .high = slot->own.high};
    const Rule *rules = spec_rules(scope->spec, slot->own.rules);
    for (uint32_t i = 0; i < slot->own.rules.length; i++) {
        if (rules[i].fixed)
            domain_narrow(&domain, scope, &rules[i], &scope->value[index]);
    }
    domain_apply_default_bound(&domain, &slot->own, largest_of_host(scope->host.of[index]));
    if (slot->length_slot != NO_SLOT) {
        const Slot *length = &scope->spec->slots[slot->length_slot];
        Wide tied = largest_value(scope, slot->length_slot) * length->scale + length->bias;
        if (tied < domain.high)
            domain.high = tied;
    }
    return domain.high < 0 ? 0 : domain.high;
}

static size_t cap(Wide size)
{
    if (size < MAX_DATA)
        return (size_t)size;
    return MAX_DATA;
}

/* What one instance takes from the input after its header. */
static size_t bytes_taken(const Slot *slot, size_t count)
{
    if (!slot->fuzzed || slot->role == ROLE_END)
        return 0;
    if (slot->role == ROLE_SCALAR) {
        if (slot->source != FROM_CURSOR)
            return 0;
        return slot->width;
    }
    return (slot->nullable && slot->axis != NO_SLOT) +
           (slot->source == FROM_CURSOR ? COUNT_BYTES : 0) +
           (count + (slot->source == FROM_TEXT)) * slot->width;
}

size_t arg_spec_max_input(const ArgSpec *spec, const ArgValues *host)
{
    RuleValues scope;
    scope.spec = spec;
    entries_index(&scope.host, spec, host);

    uint32_t elements[MAX_SLOTS];
    size_t total = spec->header_size;
    if (spec->fails_allocations)
        total += ARG_FAILING_TRAILER_SIZE;
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const Slot *slot = &spec->slots[i];
        size_t instances;
        if (slot->axis == NO_SLOT)
            instances = 1;
        else
            instances = elements[slot->axis];
        size_t count;
        if (slot->role == ROLE_SCALAR || slot->role == ROLE_END)
            count = 0;
        else
            count = cap(largest_value(&scope, i));
        if (slot->head)
            scope.value[i] = entry_number(scope.host.of[i], 0);
        elements[i] = cap((Wide)instances * count);
        total = cap(total + (Wide)instances * bytes_taken(slot, count));
    }
    return total;
}
