/* Visits the instances of a slot in a process's memory. Private to core/args. */
#pragma once

#include "core/args/layout.h"

typedef struct {
    const ArgSpec *spec;
    const Entries *entries;
    const Slot *slot;
    uint8_t *frame;
    /* For the slot and then each ancestor: where the walk stands within that one's parent. */
    struct {
        uint8_t *element;
        uint32_t left;
        uint32_t instance;
    } levels[MAX_PATH_DEPTH];
} InstanceWalk;

/* `entries` tells the counts of the slot's ancestors, and memory must have as many elements. */
void walk_start(InstanceWalk *walk, const ArgSpec *spec, const Entries *entries, const Slot *slot,
                const void *frame);

/* The address of the next instance, or NULL if it lies behind a NULL pointer. Call it no
 * more often than slot_instances says. */
uint8_t *walk_next(InstanceWalk *walk);

/* The pointer at an address that may be unaligned, or NULL. */
static inline uint8_t *pointer_at(const uint8_t *address)
{
    uint8_t *pointer = NULL;
    if (address)
        memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

/* How many bytes a bit-field touches. */
static inline size_t slot_bit_bytes(const Slot *slot)
{
    return (slot->bit_offset + slot->bit_size + 7u) / 8;
}
