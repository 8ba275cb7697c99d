/* From the fuzzer's bytes to values. Each slot in turn takes a wish from the input and the nearest
 * value that its rules admit. Where earlier choices leave a later slot nothing, as when w * h
 * outgrows a buffer, the pass starts again with those choices scaled down. */
#include "core/args/solve.h"

#define AS_THE_HOST 255

static const uint8_t retreats[] = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 121, AS_THE_HOST};

typedef struct {
    RuleValues scope;
    Entries out;
    Writer writer;
    const uint8_t *input;
    size_t size;
    size_t cursor;
    unsigned retreat; /* by how many bits to scale down, or AS_THE_HOST */
} Decoder;

/* Beyond its end, an input reads as zeros. */
static void input_copy(const Decoder *decoder, size_t offset, uint8_t *out, size_t size)
{
    size_t left = offset < decoder->size ? decoder->size - offset : 0;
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
    if (buffer->width == 1)
        return buffer->kind == ARG_STRING ? strnlen((const char *)next, left) : left;
    left /= buffer->width;
    return buffer->kind == ARG_STRING ? string_length(next, buffer->width, left) : left;
}

static Number host_number(const Decoder *decoder, int index, size_t instance)
{
    const Entry *host = decoder->scope.host.of[index];
    return entry_number(host, instance && host->instances ? instance % host->instances : 0);
}

static Number retreat(const Decoder *decoder, int index, size_t instance, bool real)
{
    Number value = decoder->scope.value[index];
    if (decoder->retreat == AS_THE_HOST)
        return host_number(decoder, index, instance);
    Wide divisor = (Wide)1 << decoder->retreat;
    return real ? (Number){.real = value.real / (double)divisor}
                : (Number){value.integer / divisor};
}

/* Settles one instance of a slot's scalar or count. */
static bool decide(Decoder *decoder, int index, size_t instance, Number wish, Fit fit)
{
    RuleValues *scope = &decoder->scope;
    const Slot *slot = &scope->spec->slots[index];
    Number *target = &scope->value[index];
    Domain domain = domain_of(scope, &slot->own, target, EVERY_ELEMENT);
    if (slot->own.soft_high && wish.integer > slot->own.soft_high)
        domain_soften(&domain, &slot->own, host_number(decoder, index, instance).integer);
    else if (wish.integer < domain.low && fit == FIT_WRAP)
        domain_soften(&domain, &slot->own, 0);

    if (!domain_fit(&domain, scope, &slot->own, target, wish, fit))
        return false;
    if (!decoder->retreat || !slot->feeds)
        return true;
    return domain_fit(&domain, scope, &slot->own, target,
                      retreat(decoder, index, instance, slot->own.real), FIT_CLAMP);
}

static bool decode_scalar(Decoder *decoder, int index, size_t instance)
{
    const Slot *slots = decoder->scope.spec->slots, *slot = &slots[index];
    uint8_t *out = writer_extend(&decoder->writer, slot->width);
    if (!out)
        return false;

    Number wish = {0};
    if (slot->source == FROM_REST) {
        wish.integer =
            ((int64_t)input_elements(decoder, &slots[slot->peer]) - slot->bias) / slot->scale;
    } else if (slot->source != FROM_RULES) {
        input_own_bytes(decoder, slot, out, slot->width);
        if (slot->own.plain)
            return true;
        wish = number_load(out, slot->number, slot->width);
    }
    if (!decide(decoder, index, instance, wish, slot->source == FROM_REST ? FIT_CLAMP : FIT_WRAP))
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
        Number wish = number_load(data, slot->number, slot->width);
        if (!domain_fit(&domain, scope, &slot->element, &scope->element, wish, FIT_WRAP))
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
    size_t text = slot->source == FROM_TEXT ? input_elements(decoder, slot) : 0;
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
        decoder->scope.value[index] =
            slot_is_counted(slot) ? host_number(decoder, index, instance) : (Number){slot->length};
        return true;
    case FROM_RULES:
        return decide(decoder, index, instance, (Number){0}, FIT_CLAMP);
    case FROM_TEXT:
    case FROM_REST:
        return decide(decoder, index, instance, (Number){input_elements(decoder, slot)}, FIT_CLAMP);
    default:
        break;
    }
    uint32_t wish;
    input_own_bytes(decoder, slot, (uint8_t *)&wish, COUNT_BYTES);
    /* More than the input has would only add zeros. */
    if (slot->width && wish > input_elements(decoder, slot))
        wish %= input_elements(decoder, slot) + 1;
    return decide(decoder, index, instance, (Number){wish}, FIT_WRAP);
}

static bool wishes_null(Decoder *decoder, const Slot *slot)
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
    bool null = wishes_null(decoder, slot);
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
        const Entry *host = decoder->scope.host.of[index];
        decoder->scope.value[index] = entry_number(host, 0);
        return slot_write_from(&decoder->writer, spec, slot, instances, host);
    }

    if (!writer_begin(&decoder->writer, slot_head(spec, slot), instances))
        return false;
    for (size_t i = 0; i < instances; i++) {
        if (slot->siblings)
            rule_values_load_siblings(&decoder->scope, &decoder->out, index, i);
        if (slot->role == ROLE_SCALAR ? !decode_scalar(decoder, index, i)
                                      : !decode_counted(decoder, index, i))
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
    entries_index(&decoder.scope.host, spec, host);
    for (size_t i = 0; i < sizeof retreats; i++) {
        decoder.retreat = retreats[i];
        if (decode_slots(&decoder, out))
            return conditions_hold(&decoder.scope);
    }
    return false;
}
