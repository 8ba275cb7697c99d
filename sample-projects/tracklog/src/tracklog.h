/* Reads the files of a GPS logger.
 *
 * A file is "TRK1" and then records: a type, a size of two bytes, that many bytes, and a CRC-32 of
 * all three. Numbers are big-endian. The types are:
 *
 *   W  the number of waypoints
 *   S  steps of three bytes each, and then their Fletcher sum, which the logger's own chip made */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    long north, east; /* in metres from the start */
    unsigned steps, pauses;
    unsigned waypoint_count;
    unsigned *visits; /* of each waypoint */
} track;

/* NULL if the file is damaged. */
track *track_read(const uint8_t *data, size_t size);
void track_free(track *walk);
