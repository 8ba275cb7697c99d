/* From a frame to the values that the host passed. No byte is read that ArgMemory has not
 * vouched for. */
#include "core/args/solve.h"
#include "core/args/walk.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* How far to look for the end of an object that is not copied. */
#define MAX_EXTENT ((size_t)64 << 20)

typedef struct {
    RuleValues scope; /* its `host` holds the entries written so far */
    ValuesWriter writer;
    const ArgMemory *memory;
    const void *frame;
} FrameReader;

static void scalar_read(const Slot *slot, const uint8_t *address, uint8_t *out)
{
    memset(out, 0, slot->width);
    if (!address)
        return;
    if (!slot->bit_size) {
        bool padded = slot->number == ARG_FLOAT && slot->width > 8;
        memcpy(out, address, padded ? LONG_DOUBLE_BYTES : slot->width);
        return;
    }
    Wide bits = 0, range = (Wide)1 << slot->bit_size;
    memcpy(&bits, address, slot_bit_bytes(slot));
    bits = bits >> slot->bit_offset & (range - 1);
    if (slot->number == ARG_SIGNED && bits >= range / 2)
        bits -= range;
    memcpy(out, &bits, slot->width);
}

static bool readable(const FrameReader *reader, const void *address, size_t size)
{
    bool exact;
    return reader->memory->extent(address, size, &exact) >= size;
}

/* A pointer that is itself fuzzed may be NULL, since it will be given an object. */
static bool can_pass_through(const FrameReader *reader, const Slot *slot, const uint8_t *address)
{
    const uint8_t *object = pointer_at(address);
    if (!object)
        return !address || slot->fuzzed || slot->axis != NO_SLOT;
    return readable(reader, object, slot->span);
}

/* Counts may follow from scalars that come later, so those are read first. */
static bool read_lone_scalars(FrameReader *reader)
{
    const ArgSpec *spec = reader->scope.spec;
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const Slot *slot = &spec->slots[i];
        if (slot->axis != NO_SLOT)
            continue;
        InstanceWalk walk;
        walk_start(&walk, spec, &reader->scope.host, slot, reader->frame);
        uint8_t *address = walk_next(&walk), bytes[16];
        if (slot->role == ROLE_THROUGH && !can_pass_through(reader, slot, address))
            return false;
        if (slot->role == ROLE_SCALAR) {
            scalar_read(slot, address, bytes);
            reader->scope.value[i] = number_load(bytes, slot->number, slot->width);
        }
    }
    return true;
}

static size_t text_count(const FrameReader *reader, const uint8_t *text, unsigned width,
                         size_t limit)
{
    /* Most strings are short, and an extent costs in proportion to its limit. */
    for (size_t step = 256;; step *= 16) {
        size_t wanted = step < limit ? step : limit;
        bool exact;
        size_t available = reader->memory->extent(text, wanted * width, &exact) / width;
        size_t length = string_length(text, width, available);
        if (length < wanted || wanted == limit)
            return length;
    }
}

/* The count that the constraints speak of; failing that, the size of the object. */
static size_t measured_count(FrameReader *reader, int index, const uint8_t *elements, size_t limit)
{
    const ArgSpec *spec = reader->scope.spec;
    const Slot *slot = &spec->slots[index];
    Domain domain = {.low = 0, .high = limit};
    bool stated = false;
    const Rule *rules = spec_rules(spec, slot->measures);
    for (uint32_t i = 0; i < slot->measures.length; i++) {
        domain_narrow(&domain, &reader->scope, &rules[i], &reader->scope.value[index]);
        stated |= rules[i].relation == RELATION_EQ;
    }
    /* A length that no buffer can have, such as -1, says that the text is terminated. */
    if (stated && slot->stride == 1 && (domain.high < 0 || domain.low >= UINT32_MAX))
        return text_count(reader, elements, 1, limit);
    size_t least = limit;
    if (domain.low < (Wide)limit)
        least = (size_t)domain.low;

    bool exact = false;
    size_t wanted = stated ? least : limit;
    size_t found = 0;
    if (wanted)
        found = reader->memory->extent(elements, wanted * slot->stride, &exact);
    found /= slot->stride;
    if (stated || exact)
        return found;
    if (!least)
        least = 1;
    return found < least ? found : least;
}

static size_t range_count(FrameReader *reader, const Slot *slot, const uint8_t *first, size_t limit)
{
    const ArgSpec *spec = reader->scope.spec;
    InstanceWalk walk;
    walk_start(&walk, spec, &reader->scope.host, &spec->slots[slot->peer], reader->frame);
    uintptr_t last = (uintptr_t)pointer_at(walk_next(&walk));
    if (last <= (uintptr_t)first)
        return 0;
    size_t count = (last - (uintptr_t)first) / slot->stride;
    bool exact;
    return reader->memory->extent(first, (count < limit ? count : limit) * slot->stride, &exact) /
           slot->stride;
}

static size_t pointer_count(FrameReader *reader, int index, const uint8_t *elements)
{
    const Slot *slot = &reader->scope.spec->slots[index];
    size_t limit = (slot->fuzzed || slot->writes ? MAX_DATA : MAX_EXTENT) / slot->stride;
    if (slot->terminated && slot->stride < sizeof(void *))
        return text_count(reader, elements, slot->stride, limit);
    if (slot->peer != NO_SLOT)
        return range_count(reader, slot, elements, limit);
    return measured_count(reader, index, elements, limit);
}

/* What a pipe holds cannot be seen without taking it from the host, so that gives nothing. */
static long stream_read(const FrameReader *reader, const Slot *slot, const uint8_t *address,
                        uint8_t *out, size_t limit)
{
    int fd;
    off_t position;
    if (slot->descriptor) {
        memcpy(&fd, address, sizeof fd);
        position = lseek(fd, 0, SEEK_CUR);
    } else {
        FILE *stream = (FILE *)pointer_at(address);
        if (!readable(reader, stream, sizeof(int)))
            return 0;
        fd = fileno(stream);
        position = ftello(stream);
    }
    if (position < 0)
        return 0;
    return pread(fd, out, limit, position);
}

static uint32_t read_contents(FrameReader *reader, const Slot *slot, const uint8_t *address)
{
    uint8_t *out;
    size_t room = writer_room(&reader->writer, &out), limit = room < MAX_DATA ? room : MAX_DATA;
    long size = 0;
    if (slot->kind == ARG_STREAM) {
        size = stream_read(reader, slot, address, out, limit);
    } else {
        const uint8_t *path = pointer_at(address);
        size_t length = text_count(reader, path, 1, PATH_MAX);
        if (length < PATH_MAX && readable(reader, path, length + 1))
            size = reader->memory->read_file((const char *)path, out, limit);
    }
    if (size < 0)
        size = 0;
    writer_extend(&reader->writer, size);
    return size;
}

static bool read_counted(FrameReader *reader, int index, const uint8_t *address, uint32_t *count)
{
    const Slot *slot = &reader->scope.spec->slots[index];
    const uint8_t *elements;
    if (slot->role == ROLE_ARRAY || slot->descriptor)
        elements = address;
    else
        elements = pointer_at(address);
    if (slot->role == ROLE_ARRAY && slot->terminated) {
        if (elements)
            *count = string_length(elements, slot->stride, slot->length);
        else
            *count = 0;
    } else if (slot->role == ROLE_ARRAY) {
        *count = slot->length;
    } else if (!elements) {
        *count = ARG_NULL;
    } else if (slot->kind == ARG_FILE || slot->kind == ARG_STREAM) {
        *count = read_contents(reader, slot, address);
        return true;
    } else if (slot->role == ROLE_THROUGH) {
        *count = 1;
    } else {
        *count = pointer_count(reader, index, elements);
    }

    size_t size = (size_t)count_elements(*count) * slot->width;
    uint8_t *out = writer_extend(&reader->writer, size);
    if (out && elements)
        memcpy(out, elements, size);
    else if (out)
        memset(out, 0, size);
    return out;
}

static bool read_instance(FrameReader *reader, int index, size_t instance, const uint8_t *address)
{
    const Slot *slot = &reader->scope.spec->slots[index];
    if (slot->role == ROLE_THROUGH && !can_pass_through(reader, slot, address))
        return false;
    if (!slot->head)
        return true;
    if (slot->role == ROLE_SCALAR) {
        uint8_t *out = writer_extend(&reader->writer, slot->width);
        if (out)
            scalar_read(slot, address, out);
        return out;
    }
    if (slot->siblings)
        rule_values_load_siblings(&reader->scope, &reader->scope.host, index, instance);
    return read_counted(reader, index, address, &entry_counts(reader->writer.entry)[instance]);
}

static bool read_slot(FrameReader *reader, int index)
{
    const ArgSpec *spec = reader->scope.spec;
    const Slot *slot = &spec->slots[index];
    size_t instances = slot_instances(spec, &reader->scope.host, slot);
    if (slot->role == ROLE_END)
        return slot_write_from(&reader->writer, spec, slot, instances, NULL);
    if (instances > ARG_VALUES_MAX ||
        (slot->head && !writer_begin(&reader->writer, slot_head(spec, slot), instances)))
        return false;

    InstanceWalk walk;
    walk_start(&walk, spec, &reader->scope.host, slot, reader->frame);
    for (size_t i = 0; i < instances; i++) {
        if (!read_instance(reader, index, i, walk_next(&walk)))
            return false;
    }
    if (slot->head)
        writer_end(&reader->writer);
    return true;
}

bool args_read(const ArgSpec *spec, const void *frame, const ArgMemory *memory, ArgValues *out)
{
    FrameReader reader;
    reader.scope.spec = spec;
    reader.memory = memory;
    reader.frame = frame;
    writer_start(&reader.writer, out);
    if (!read_lone_scalars(&reader))
        return false;

    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (!read_slot(&reader, i))
            return false;
        reader.scope.host.of[i] = spec->slots[i].head ? reader.writer.entry : NULL;
        if (spec->slots[i].head)
            reader.scope.value[i] = entry_number(reader.writer.entry, 0);
    }
    return true;
}
