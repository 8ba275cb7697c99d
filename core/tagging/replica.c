#include "core/tagging/replica.h"

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"

#include <string.h>

typedef struct {
    const Sample *sample;
    GPtrArray *copies; /* one for each object */
    bool incomplete;
} Replica;

/* ArgMemory's functions take no context. */
static _Thread_local Replica *current;

static size_t extent(const void *address, size_t limit, bool *exact)
{
    for (guint i = 0; i < current->copies->len; i++) {
        const SampleObject *object = &current->sample->objects[i];
        uintptr_t offset = (uintptr_t)address - (uintptr_t)current->copies->pdata[i];
        if (offset > object->extent)
            continue;
        size_t left = object->extent - offset;
        current->incomplete |= !object->exact && left < limit;
        *exact = object->exact && left <= limit;
        return MIN(left, limit);
    }
    current->incomplete = true;
    *exact = false;
    return 0;
}

static long read_file(const char *path, void *data, size_t limit)
{
    (void)path;
    (void)data;
    (void)limit;
    current->incomplete = true;
    return -1;
}

static uint8_t *copy_object(const SampleObject *object)
{
    uint8_t *copy = g_malloc0(object->extent + 1);
    for (size_t done = 0; object->size && done < object->extent; done += object->size)
        memcpy(copy + done, object->bytes, MIN(object->size, object->extent - done));
    if (object->text >= 0 && (uint64_t)object->text < object->extent)
        copy[object->text] = 0;
    return copy;
}

/* A word may lie in several objects. The one that starts first serves, so that the two ends of a
 * range stay in one copy. */
static void relocate(const Replica *replica, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word, best = UINT64_MAX;
        memcpy(&word, bytes + at, sizeof word);
        for (guint i = 0; i < replica->copies->len; i++) {
            const SampleObject *object = &replica->sample->objects[i];
            if (word - object->address > object->extent || object->address >= best)
                continue;
            best = object->address;
            uint8_t *moved = (uint8_t *)replica->copies->pdata[i] + (word - object->address);
            memcpy(bytes + at, &moved, sizeof moved);
        }
    }
}

ArgValues *replica_read(const ArgSpec *spec, const Sample *sample)
{
    if (arg_spec_has_stream(spec))
        return NULL;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    Replica replica = {sample, copies, false};
    for (uint32_t i = 0; i < sample->n_objects; i++)
        g_ptr_array_add(copies, copy_object(&sample->objects[i]));
    for (uint32_t i = 0; i < sample->n_objects; i++)
        relocate(&replica, copies->pdata[i], sample->objects[i].size);
    g_autofree uint8_t *frame = g_memdup2(sample->frame, sample->frame_size);
    relocate(&replica, frame, sample->frame_size);

    g_autoptr(ArgValues) values = g_malloc(ARG_VALUES_MAX);
    current = &replica;
    bool read =
        args_read(spec, frame, &(ArgMemory){.extent = extent, .read_file = read_file}, values);
    current = NULL;
    return read && !replica.incomplete ? arg_values_copy(values) : NULL;
}
