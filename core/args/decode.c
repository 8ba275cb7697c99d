/* From the fuzzer's bytes to values; solve.h has the overview. Each slot in turn reads a value
 * from the input, and takes the nearest one that its rules admit. Earlier choices may leave no
 * value for a later slot, as when w * h outgrows a buffer. Then the pass starts again with those
 * choices scaled down, further each time, and in the end with the host's own values. */
#include "core/args/failing.h"
#include "core/args/solve.h"

#define AS_THE_HOST 255

static const uint8_t scale_shifts[] = {0,  1,  2,  3,  4,  6,   8,          12,
                                       16, 24, 32, 48, 64, 121, AS_THE_HOST};

typedef struct {
    RuleValues scope;
    Entries out;
    ValuesWriter writer;
    const uint8_t *input;
    size_t size;
    size_t cursor;
    unsigned scale_shift; /* by how many bits to scale down, or AS_THE_HOST */
} Decoder;

/* Beyond its end, an input reads as zeros. */
static void input_copy(const Decoder *decoder, size_t offset, uint8_t *out, size_t size)
{
    size_t left = 0;
    if (offset < decoder->size)
        left = decoder->size - offset;
    if (left)
        memcpy(out, decoder->input + offset, left < size ? left : size);
    if (left < size)
        memset(out + left, 0, size - left);
}

static void input_take(Decoder *decoder, uint8_t *out, size_t size)
{
    input_copy(decoder, decoder->cursor, out, size);
    decoder->cursor += size;
}

static void input_own_bytes(Decoder *decoder, const Slot *slot, uint8_t *out, size_t size)
{
    if (slot->source == FROM_HEADER)
        input_copy(decoder, slot->header, out, size);
    else
        input_take(decoder, out, size);
}

/* How many of a buffer's elements are left in the input; for a string, before a terminator. */
static size_t input_elements(const Decoder *decoder, const Slot *buffer)
{
    if (decoder->cursor >= decoder->size)
        return 0;
    const uint8_t *next = decoder->input + decoder->cursor;
    size_t left = decoder->size - decoder->cursor;
    if (buffer->width == 1) {
        if (buffer->kind == ARG_STRING)
            return strnlen((const char *)next, left);
        return left;
    }
    left /= buffer->width;
    if (buffer->kind == ARG_STRING)
        return string_length(next, buffer->width, left);
    return left;
}

static Number host_number(const Decoder *decoder, int index, size_t instance)
{
    const ValueEntry *host = decoder->scope.host.of[index];
    if (!instance || !host->instances)
        return entry_number(host, 0);
    return entry_number(host, instance % host->instances);
}

static Number scale_down(const Decoder *decoder, int index, size_t instance, bool real)
{
    Number value = decoder->scope.value[index];
    if (decoder->scale_shift == AS_THE_HOST)
        return host_number(decoder, index, instance);
    Wide divisor = (Wide)1 << decoder->scale_shift;
    if (real)
        return (Number){.real = value.real / (double)divisor};
    return (Number){value.integer / divisor};
}

/* Settles one instance of a slot's scalar or count. */
static bool decide(Decoder *decoder, int index, size_t instance, Number wanted, FitMode fit)
{
    RuleValues *scope = &decoder->scope;
    const Slot *slot = &scope->spec->slots[index];
    Number *target = &scope->value[index];
    Domain domain = domain_of(scope, &slot->own, target, EVERY_ELEMENT);
    if (slot->own.default_high && wanted.integer > slot->own.default_high)
        domain_apply_default_bound(&domain, &slot->own,
                                   host_number(decoder, index, instance).integer);
    else if (wanted.integer < domain.low && fit == FIT_WRAP)
        domain_apply_default_bound(&domain, &slot->own, 0);

    if (!domain_fit(&domain, scope, &slot->own, target, wanted, fit))
        return false;
    if (!decoder->scale_shift || !slot->feeds)
        return true;
    return domain_fit(&domain, scope, &slot->own, target,
                      scale_down(decoder, index, instance, slot->own.real), FIT_CLAMP);
}

static bool decode_scalar(Decoder *decoder, int index, size_t instance)
{
    const Slot *slots = decoder->scope.spec->slots, *slot = &slots[index];
    uint8_t *out = writer_extend(&decoder->writer, slot->width);
    if (!out)
        return false;

    Number wanted = {0};
    if (slot->source == FROM_REST) {
        wanted.integer =
            ((int64_t)input_elements(decoder, &slots[slot->peer]) - slot->bias) / slot->scale;
    } else if (slot->source != FROM_RULES) {
        input_own_bytes(decoder, slot, out, slot->width);
        if (slot->own.plain)
            return true;
        wanted = number_load(out, slot->number, slot->width);
    }
    FitMode fit = slot->source == FROM_REST ? FIT_CLAMP : FIT_WRAP;
    if (!decide(decoder, index, instance, wanted, fit))
        return false;
    number_store(out, slot->number, slot->width, decoder->scope.value[index]);
    return true;
}

static bool fit_elements(Decoder *decoder, const Slot *slot, uint8_t *data, size_t count,
                         int32_t element)
{
    RuleValues *scope = &decoder->scope;
    Domain domain = domain_of(scope, &slot->element, &scope->element, element);
    for (size_t i = 0; i < count; i++, data += slot->width) {
        Number wanted = number_load(data, slot->number, slot->width);
        if (!domain_fit(&domain, scope, &slot->element, &scope->element, wanted, FIT_WRAP))
            return false;
        number_store(data, slot->number, slot->width, scope->element);
    }
    return true;
}

static bool constrain_elements(Decoder *decoder, const Slot *slot, uint8_t *data, size_t count)
{
    if (!slot->element.plain && !fit_elements(decoder, slot, data, count, EVERY_ELEMENT))
        return false;
    const Rule *rules = spec_rules(decoder->scope.spec, slot->element.rules);
    for (uint32_t i = 0; i < slot->element.rules.length; i++) {
        int32_t element = rules[i].element;
        if (element != EVERY_ELEMENT && (size_t)element < count &&
            !fit_elements(decoder, slot, data + (size_t)element * slot->width, 1, element))
            return false;
    }
    return true;
}

/* A string that the rules made longer than its text is filled up with spaces. */
static void blank_terminators(uint8_t *data, unsigned width, size_t count)
{
    for (size_t i = 0; (i += string_length(data + i * width, width, count - i)) < count; i++)
        data[i * width] = ' ';
}

static bool decode_data(Decoder *decoder, const Slot *slot, size_t count)
{
    size_t text = 0;
    if (slot->source == FROM_TEXT)
        text = input_elements(decoder, slot);
    uint8_t *data = writer_extend(&decoder->writer, count * slot->width);
    if (!data)
        return false;
    if (slot->source == FROM_TEXT) {
        size_t start = decoder->cursor, taken = text < count ? text : count;
        input_take(decoder, data, taken * slot->width);
        memset(data + taken * slot->width, 0, (count - taken) * slot->width);
        decoder->cursor = start + (text + 1) * slot->width;
    } else {
        input_take(decoder, data, count * slot->width);
    }
    if (slot->kind == ARG_STRING)
        blank_terminators(data, slot->width, count);
    return constrain_elements(decoder, slot, data, count);
}

static bool decide_count(Decoder *decoder, int index, size_t instance)
{
    const Slot *slot = &decoder->scope.spec->slots[index];
    switch (slot->source) {
    case FROM_HOST:
        if (slot_is_counted(slot))
            decoder->scope.value[index] = host_number(decoder, index, instance);
        else
            decoder->scope.value[index] = (Number){slot->length};
        return true;
    case FROM_RULES:
        return decide(decoder, index, instance, (Number){0}, FIT_CLAMP);
    case FROM_TEXT:
    case FROM_REST:
        return decide(decoder, index, instance, (Number){input_elements(decoder, slot)}, FIT_CLAMP);
    default:
        break;
    }
    uint32_t wanted;
    input_own_bytes(decoder, slot, (uint8_t *)&wanted, COUNT_BYTES);
    /* More than the input has would only add zeros. */
    if (slot->width && wanted > input_elements(decoder, slot))
        wanted %= input_elements(decoder, slot) + 1;
    return decide(decoder, index, instance, (Number){wanted}, FIT_WRAP);
}

static bool input_asks_for_null(Decoder *decoder, const Slot *slot)
{
    uint8_t flag = 0;
    if (slot->nullable && slot->axis == NO_SLOT)
        input_copy(decoder, slot->null_header, &flag, 1);
    else if (slot->nullable)
        input_take(decoder, &flag, 1);
    return flag & 1;
}

static bool decode_counted(Decoder *decoder, int index, size_t instance)
{
    const Slot *slot = &decoder->scope.spec->slots[index];
    uint32_t *count = &entry_counts(decoder->writer.entry)[instance];
    bool null = input_asks_for_null(decoder, slot);
    if (null && !slot->linked) {
        *count = ARG_NULL;
        return true;
    }
    if (!decide_count(decoder, index, instance))
        return false;
    *count = decoder->scope.value[index].integer;
    if (slot->width && !decode_data(decoder, slot, *count))
        return false;
    if (null && *count == 0)
        *count = ARG_NULL;
    return true;
}

static bool decode_slot(Decoder *decoder, int index)
{
    const ArgSpec *spec = decoder->scope.spec;
    const Slot *slot = &spec->slots[index];
    size_t instances = slot_instances(spec, &decoder->out, slot);
    if (!slot->fuzzed || slot->role == ROLE_END) {
        const ValueEntry *host = decoder->scope.host.of[index];
        decoder->scope.value[index] = entry_number(host, 0);
        return slot_write_from(&decoder->writer, spec, slot, instances, host);
    }

    if (!writer_begin(&decoder->writer, slot_head(spec, slot), instances))
        return false;
    for (size_t i = 0; i < instances; i++) {
        if (slot->siblings)
            rule_values_load_siblings(&decoder->scope, &decoder->out, index, i);
        bool decoded;
        if (slot->role == ROLE_SCALAR)
            decoded = decode_scalar(decoder, index, i);
        else
            decoded = decode_counted(decoder, index, i);
        if (!decoded)
            return false;
    }
    writer_end(&decoder->writer);
    return true;
}

static bool decode_slots(Decoder *decoder, ArgValues *out)
{
    const ArgSpec *spec = decoder->scope.spec;
    writer_start(&decoder->writer, out);
    decoder->cursor = spec->header_size;
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (spec->slots[i].head && !decode_slot(decoder, i))
            return false;
        decoder->out.of[i] = spec->slots[i].head ? decoder->writer.entry : NULL;
    }
    return true;
}

static bool conditions_hold(const RuleValues *scope)
{
    const Rule *rules = spec_rules(scope->spec, scope->spec->conditions);
    for (uint32_t i = 0; i < scope->spec->conditions.length; i++) {
        if (!rule_holds(scope, &rules[i]))
            return false;
    }
    return true;
}

bool args_decode(const ArgSpec *spec, const ArgValues *host, const uint8_t *input, size_t size,
                 ArgValues *out)
{
    /* No initialiser: clearing its tables would cost more than all the rest. */
    Decoder decoder;
    decoder.scope.spec = spec;
    decoder.input = input;
    decoder.size = size;
    unsigned failing = spec->fails_allocations ? args_take_trailer(input, &decoder.size) : 0;
    entries_index(&decoder.scope.host, spec, host);
    for (size_t i = 0; i < sizeof scale_shifts; i++) {
        decoder.scale_shift = scale_shifts[i];
        if (!decode_slots(&decoder, out))
            continue;
        if (failing)
            args_set_failing_allocation(out, failing);
        return conditions_hold(&decoder.scope);
    }
    return false;
}
