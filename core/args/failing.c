#include "core/args/failing.h"

#include "core/args/layout.h"

#define MARK_SIZE (sizeof ARG_FAILING_MARK - 1)
#define NAMES ARG_FAILING_NAME "\0unsigned short"

typedef struct {
    ValueEntry entry;
    char names[(sizeof NAMES + 7) / 8 * 8];
} Head;

static const Head head = {
    .entry = {.head_size = sizeof(Head),
              .rank = UINT16_MAX,
              .param = UINT16_MAX,
              .kind = ARG_SCALAR,
              .number = ARG_UNSIGNED,
              .width = sizeof(uint16_t)},
    .names = NAMES,
};

bool arg_spec_fails_allocations(const ArgSpec *spec)
{
    return spec->fails_allocations;
}

void arg_spec_set_fails_allocations(ArgSpec *spec, bool fails)
{
    spec->fails_allocations = fails;
}

unsigned args_failing_allocation(const ArgValues *values)
{
    const ValueEntry *entry = entry_find(values, ARG_FAILING_NAME);
    return entry ? (uint16_t)entry_number(entry, 0).integer : 0;
}

static void remove_entry(ArgValues *values, const ValueEntry *entry)
{
    size_t start = (size_t)((const uint8_t *)entry - (const uint8_t *)values);
    size_t end = start + entry->size;
    memmove((uint8_t *)values + start, (const uint8_t *)values + end, values->size - end);
    values->size -= end - start;
    values->length--;
}

void args_set_failing_allocation(ArgValues *values, unsigned number)
{
    const ValueEntry *old = entry_find(values, ARG_FAILING_NAME);
    if (old)
        remove_entry(values, old);
    ValuesWriter writer = {.values = values};
    if (!number || !writer_begin(&writer, &head.entry, 1))
        return;
    uint8_t *data = writer_extend(&writer, head.entry.width);
    if (!data)
        return;
    number_store(data, head.entry.number, head.entry.width, (Number){number});
    writer_end(&writer);
}

unsigned args_take_trailer(const uint8_t *input, size_t *size)
{
    if (*size < ARG_FAILING_TRAILER_SIZE)
        return 0;
    const uint8_t *trailer = input + *size - ARG_FAILING_TRAILER_SIZE;
    if (memcmp(trailer, ARG_FAILING_MARK, MARK_SIZE) != 0)
        return 0;
    *size -= ARG_FAILING_TRAILER_SIZE;
    return (unsigned)number_load(trailer + MARK_SIZE, ARG_UNSIGNED, sizeof(uint16_t)).integer;
}

size_t args_put_trailer(uint8_t *input, size_t size, size_t capacity, unsigned number)
{
    if (!number || capacity - size < ARG_FAILING_TRAILER_SIZE)
        return size;
    memcpy(input + size, ARG_FAILING_MARK, MARK_SIZE);
    number_store(input + size + MARK_SIZE, ARG_UNSIGNED, sizeof(uint16_t), (Number){number});
    return size + ARG_FAILING_TRAILER_SIZE;
}
