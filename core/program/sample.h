/* A sample is what a function could see at one of the host's calls: its frame, the objects that
 * the frame points at, and the objects that those point at. It has no types: read it with the
 * function's signature. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint64_t extent; /* bytes from the address on that may be read, up to 1 MiB */
    bool exact;      /* the object ends at `extent`; never so without AddressSanitizer */
    bool names_file; /* it holds the name of a regular file that existed at the call */
    int64_t text;    /* the offset of the first NUL within the extent, or -1 */
    uint32_t size;   /* of `bytes`: up to 1024 for the frame's pointees, 64 for theirs */
    const uint8_t *bytes;
} SampleObject;

typedef struct {
    const char *host;  /* the name of the host that made the call */
    uint32_t process;  /* samples of one process share this, and their addresses compare */
    uint32_t sequence; /* the order of calls within the process */
    uint32_t depth;    /* how many sampled calls were under way */
    const uint8_t *frame;
    uint32_t frame_size;
    bool returned;
    uint64_t result; /* the returned pointer or integer */
    const SampleObject *objects;
    uint32_t n_objects;
    bool process_reads_nothing; /* it opens no file for reading, nor reads its standard input */
} Sample;

/* The object that starts at `address`, or NULL. */
static inline const SampleObject *sample_object(const Sample *sample, uint64_t address)
{
    for (uint32_t i = 0; i < sample->n_objects; i++) {
        if (sample->objects[i].address == address)
            return &sample->objects[i];
    }
    return NULL;
}
