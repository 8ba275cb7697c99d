/* Keeps a worker's ring of draws (plugins/wire/draws.h) full. Most draws are the scheduler's seeds,
 * to be mutated. Some of those are to be solved instead, and between them come the point's seeds
 * that this worker has not run yet, and those of other points.
 *
 * Private to core/engine. */
#pragma once

#include "core/engine/worker.h"

typedef struct DrawFeed DrawFeed;

/* `plan` must outlive it. */
DrawFeed *draw_feed_new(const WorkerPlan *plan);
void draw_feed_free(DrawFeed *feed);

/* The worker has found this seed itself, or it fails here, so it need not be tried. */
void draw_feed_pass_over(DrawFeed *feed, int64_t seed);

/* Tells the listener of the draws that are done. */
void draw_feed_settle(DrawFeed *feed, Channel *channel);

/* The same, and fills the ring once half of it is free. */
void draw_feed_refill(DrawFeed *feed, Channel *channel);
