#include "core/args/walk.h"

void walk_start(InstanceWalk *walk, const ArgSpec *spec, const Entries *entries, const Slot *slot,
                const void *frame)
{
    walk->spec = spec;
    walk->entries = entries;
    walk->slot = slot;
    walk->frame = (uint8_t *)frame;
    for (size_t level = 0; slot->parent != NO_SLOT; level++, slot = &spec->slots[slot->parent]) {
        walk->levels[level].left = 0;
        walk->levels[level].instance = 0;
    }
}

static uint8_t *next_at(InstanceWalk *walk, const Slot *slot, size_t level)
{
    if (slot->parent == NO_SLOT)
        return walk->frame + slot->offset;

    const Slot *parent = &walk->spec->slots[slot->parent];
    __auto_type at = &walk->levels[level];
    while (at->left == 0) {
        uint8_t *address = next_at(walk, parent, level + 1);
        if (parent->role == ROLE_ARRAY)
            at->element = address;
        else
            at->element = pointer_at(address);
        at->left = parent->length;
        if (slot_is_counted(parent))
            at->left = count_elements(entry_counts(walk->entries->of[slot->parent])[at->instance]);
        at->instance++;
    }
    at->left--;
    if (!at->element)
        return NULL;
    uint8_t *address = at->element + slot->offset;
    at->element += parent->stride;
    return address;
}

uint8_t *walk_next(InstanceWalk *walk)
{
    return next_at(walk, walk->slot, 0);
}
