/* Routing within the gap between two ranks. A net joins pins on the gap's upper side to pins on
 * its lower side, along a track that runs across the gap. No two nets ever share a stretch of
 * line, except on their way to a pin that both have: they can only cross at right angles. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One arrow's way through the gap. */
typedef struct {
    int upper, lower; /* the pins' positions */
    /* Wires with the same upper pin and `shares_upper` are one net; so are wires with the same
     * lower pin and not `shares_upper`. */
    bool shares_upper;

    /* Results. A wire goes down to `track`, across to `bend`, down to `second_track`, across to
     * `lower` and down. Most have no dogleg: their bend is at `lower`, and the tracks are equal. */
    int track, bend, second_track;
} Wire;

/* Routes an array of Wire pointers, and returns the number of tracks. */
int channel_route(const GPtrArray *wires);
