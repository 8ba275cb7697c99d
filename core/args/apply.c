/* From values into a frame and what it points at, and back to the host after the return. */
#include "core/args/walk.h"

#include <fcntl.h>
#include <stdio.h>

typedef struct {
    const ArgMemory *memory;
    ArgSwaps *swaps;
    const Slot *slot;
    const uint8_t *frame;
    uint8_t *address; /* of the instance */
    uint32_t count;
    uint32_t host_count;
    const uint8_t *data;
} Instance;

static void pointer_store(uint8_t *address, const void *pointer)
{
    memcpy(address, &pointer, sizeof pointer);
}

static void apply_scalar(const Slot *slot, uint8_t *address, const uint8_t *data)
{
    if (!slot->bit_size) {
        memcpy(address, data, slot->width);
        return;
    }
    Wide bits = 0, value = 0, mask = ((Wide)1 << slot->bit_size) - 1;
    memcpy(&bits, address, slot_bit_bytes(slot));
    memcpy(&value, data, slot->width);
    bits = (bits & ~(mask << slot->bit_offset)) | (value & mask) << slot->bit_offset;
    memcpy(address, &bits, slot_bit_bytes(slot));
}

static void apply_array(const Instance *at)
{
    size_t size = (size_t)at->count * at->slot->width;
    memcpy(at->address, at->data, size);
    if (at->count < at->slot->length)
        memset(at->address + size, 0, at->slot->width);
}

/* Where the callee may store a pointer into the buffer, or NULL. */
static const void *end_param_of(const Instance *at)
{
    if (!at->slot->end_param)
        return NULL;
    return pointer_at(at->frame + (at->slot->end_param - 1) * sizeof(void *));
}

/* Points the instance at a new block of `size` bytes. */
static uint8_t *replace(const Instance *at, size_t host_size, size_t size)
{
    uint8_t *host = pointer_at(at->address);
    uint8_t *shadow = at->memory->allocate(size);
    ArgSwaps *swaps = at->swaps;
    if (host && swaps && !at->slot->aliased &&
        swaps->count < sizeof swaps->buffers / sizeof *swaps->buffers) {
        swaps->buffers[swaps->count++] = (ArgSwap){
            .host = host,
            .shadow = shadow,
            .host_size = host_size,
            .shadow_size = size,
            .is_const = at->slot->is_const,
            .returnable = at->slot->returnable,
            .end_param = end_param_of(at),
        };
    }
    pointer_store(at->address, shadow);
    return shadow;
}

/* An object that keeps its size also keeps its address, which others may hold. */
static bool stays_in_place(const Instance *at, size_t size)
{
    uint8_t *host = pointer_at(at->address);
    return host && at->slot->source == FROM_HOST && !at->slot->aliased &&
           at->count == at->host_count && at->memory->writable(host, size);
}

/* The host's buffer, if the host goes on to use it and the value has its length; else NULL. */
static uint8_t *fitting_buffer(const Instance *at, size_t size)
{
    uint8_t *host = pointer_at(at->address);
    if (!host || !at->swaps || !at->swaps->host_goes_on || at->slot->aliased ||
        at->count != at->host_count)
        return NULL;
    bool exact;
    return at->memory->extent(host, size, &exact) == size ? host : NULL;
}

static bool holds_value(const uint8_t *buffer, const uint8_t *data, size_t size, size_t terminator)
{
    static const uint8_t zeros[sizeof(Wide)];
    return memcmp(buffer, data, size) == 0 && memcmp(buffer + size, zeros, terminator) == 0;
}

/* Only the host's own buffer has the address that the host knows. But room behind it would hide an
 * overflow, and others may rely on what a const one holds. */
static bool may_overwrite(const Instance *at, const uint8_t *host, size_t size)
{
    if (!at->memory->writable(host, size))
        return false;
    if (at->slot->returnable || end_param_of(at))
        return true;
    bool exact;
    return !at->slot->is_const && at->memory->extent(host, size + 1, &exact) == size;
}

static void apply_buffer(const Instance *at)
{
    size_t width = at->slot->width;
    size_t size = at->count * width;
    size_t terminator = at->slot->terminated ? width : 0;
    uint8_t *host = fitting_buffer(at, size + terminator);
    if (host && holds_value(host, at->data, size, terminator))
        return;
    uint8_t *block;
    if (stays_in_place(at, size) || (host && may_overwrite(at, host, size + terminator)))
        block = pointer_at(at->address);
    else
        block = replace(at, at->host_count * width, size + terminator);
    if (size)
        memcpy(block, at->data, size);
    if (terminator)
        memset(block + size, 0, terminator);
}

/* Whether the host's array of pointers has NULL after its last, as argv does. */
static bool ends_in_null(const Instance *at, const uint8_t *host, size_t size)
{
    bool exact;
    return at->slot->terminated && host &&
           at->memory->extent(host, size + sizeof host, &exact) == size + sizeof host &&
           !pointer_at(host + size);
}

/* New elements start as the host's, over and over, so that what is not fuzzed stays valid. */
static void apply_records(const Instance *at)
{
    const Slot *slot = at->slot;
    size_t size = (size_t)at->count * slot->stride;
    bool handle = slot->role == ROLE_THROUGH && !slot->writes;
    if (handle || !slot->stride ||
        stays_in_place(at, slot->role == ROLE_THROUGH ? slot->span : size))
        return;

    const uint8_t *host = pointer_at(at->address);
    size_t host_size = (size_t)at->host_count * slot->stride;
    bool exact;
    if (host && host_size)
        host_size = at->memory->extent(host, host_size, &exact);
    else
        host_size = 0;
    size_t terminator = 0;
    if (ends_in_null(at, host, host_size))
        terminator = sizeof host;
    uint8_t *block = replace(at, host_size, size + terminator);
    if (size + terminator)
        memset(block, 0, size + terminator);

    size_t period;
    if (host_size < slot->stride)
        period = slot->stride;
    else
        period = host_size - host_size % slot->stride;
    for (size_t done = 0; host_size && done < size; done += period) {
        size_t part = period;
        if (size - done < period)
            part = size - done;
        memcpy(block + done, host, part < host_size ? part : host_size);
    }
}

static void apply_contents(const Instance *at)
{
    if (at->slot->kind == ARG_FILE) {
        const char *like = (const char *)pointer_at(at->address);
        pointer_store(at->address, at->memory->make_file(like, at->data, at->count));
    } else if (at->slot->descriptor) {
        const char *path = at->memory->make_file(NULL, at->data, at->count);
        int fd = -1;
        if (path)
            fd = open(path, O_RDONLY);
        memcpy(at->address, &fd, sizeof fd);
    } else {
        /* A stream in memory needs no system call. */
        uint8_t *block = at->memory->allocate(at->count + 1);
        memcpy(block, at->data, at->count);
        pointer_store(at->address, fmemopen(block, at->count, "r"));
    }
}

static void apply_instance(const Instance *at)
{
    const Slot *slot = at->slot;
    static const int no_descriptor = -1;
    if (slot->role == ROLE_SCALAR)
        apply_scalar(slot, at->address, at->data);
    else if (slot->role == ROLE_ARRAY)
        apply_array(at);
    else if (at->count == ARG_NULL && slot->descriptor)
        memcpy(at->address, &no_descriptor, sizeof no_descriptor);
    else if (at->count == ARG_NULL)
        pointer_store(at->address, NULL);
    else if (slot->kind == ARG_FILE || slot->kind == ARG_STREAM)
        apply_contents(at);
    else if (slot->width)
        apply_buffer(at);
    else
        apply_records(at);
}

typedef struct {
    const ArgSpec *spec;
    Entries values;
    Entries host;
    void *frame;
} Application;

static uint8_t *lone_address(const Application *call, int index)
{
    InstanceWalk walk;
    walk_start(&walk, call->spec, &call->values, &call->spec->slots[index], call->frame);
    return walk_next(&walk);
}

static void apply_end(const Application *call, int index)
{
    int peer = call->spec->slots[index].peer;
    uint8_t *address = lone_address(call, index), *first = pointer_at(lone_address(call, peer));
    size_t count = count_elements(entry_counts(call->values.of[peer])[0]);
    if (address)
        pointer_store(address, first ? first + count * call->spec->slots[peer].stride : NULL);
}

static void apply_slot(const Application *call, int index, Instance *at)
{
    const Slot *slot = at->slot;
    const ValueEntry *entry = call->values.of[index], *host = call->host.of[index];
    bool has_counts = entry && slot->role != ROLE_SCALAR;
    size_t instances;
    if (entry)
        instances = entry->instances;
    else
        instances = slot_instances(call->spec, &call->values, slot);
    at->data = entry ? entry_data(entry) : (const uint8_t *)"";

    InstanceWalk walk;
    walk_start(&walk, call->spec, &call->values, slot, call->frame);
    for (size_t i = 0; i < instances; i++) {
        at->address = walk_next(&walk);
        at->count = has_counts ? entry_counts(entry)[i] : 1;
        at->host_count = slot->length;
        if (slot_is_counted(slot) && host->instances)
            at->host_count = count_elements(entry_counts(host)[i ? i % host->instances : 0]);
        if (at->address)
            apply_instance(at);
        if (entry)
            at->data += (size_t)count_elements(at->count) * slot->width;
    }
}

void args_apply(const ArgSpec *spec, const ArgValues *host, const ArgValues *values, void *frame,
                const ArgMemory *memory, ArgSwaps *swaps)
{
    Application call;
    call.spec = spec;
    call.frame = frame;
    entries_index(&call.values, spec, values);
    entries_index(&call.host, spec, host);
    if (swaps)
        swaps->count = 0;

    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const Slot *slot = &spec->slots[i];
        Instance instance = {.memory = memory, .swaps = swaps, .slot = slot, .frame = frame};
        if (slot->role == ROLE_END)
            apply_end(&call, i);
        else if (slot->role == ROLE_ARRAY ? slot->width : slot->fuzzed || slot->writes)
            apply_slot(&call, i, &instance);
    }
}

void args_copy_back(const ArgSwaps *swaps, const ArgMemory *memory)
{
    for (size_t i = 0; i < swaps->count; i++) {
        const ArgSwap *swap = &swaps->buffers[i];
        if (swap->is_const || !swap->shadow)
            continue;
        size_t size = swap->shadow_size;
        if (swap->host_size < swap->shadow_size)
            size = swap->host_size;
        bool exact;
        /* The callee may have freed either. */
        if (size && memory->extent(swap->shadow, size, &exact) >= size &&
            memory->extent(swap->host, size, &exact) >= size && memory->writable(swap->host, size))
            memcpy(swap->host, swap->shadow, size);
    }
}

static bool points_into_copy(const ArgSwap *swap, uintptr_t pointer)
{
    return swap->shadow && pointer - (uintptr_t)swap->shadow <= swap->shadow_size;
}

bool args_hand_back_copy(const ArgSwaps *swaps, uint64_t result, const ArgMemory *memory)
{
    for (size_t i = 0; i < swaps->count; i++) {
        const ArgSwap *swap = &swaps->buffers[i];
        if (swap->returnable && points_into_copy(swap, result))
            return true;
        bool exact;
        if (swap->end_param &&
            memory->extent(swap->end_param, sizeof(void *), &exact) == sizeof(void *) &&
            points_into_copy(swap, (uintptr_t)pointer_at(swap->end_param)))
            return true;
    }
    return false;
}

/* The buffer may be only a part of the block that was freed. */
static bool went_with(const ArgSwap *swap, const void *freed, const ArgMemory *memory)
{
    if (swap->host == freed)
        return true;
    bool exact;
    return (uintptr_t)freed < (uintptr_t)swap->host && swap->host_size > 0 &&
           memory->extent(swap->host, 1, &exact) == 0;
}

void *args_next_to_free(ArgSwaps *swaps, const void *freed, const ArgMemory *memory)
{
    for (size_t i = 0; swaps->host_goes_on && i < swaps->count; i++) {
        ArgSwap *swap = &swaps->buffers[i];
        void *shadow = swap->shadow;
        if (shadow && (shadow == freed || went_with(swap, freed, memory))) {
            swap->shadow = NULL;
            return shadow == freed ? swap->host : shadow;
        }
    }
    return NULL;
}
