/* Keeps the orders in afl-fuzz's channel in step with the campaign's bypasses, and passes on how
 * many mutants have failed each checksum. Private to core/engine. */
#pragma once

#include "core/engine/shared_bypasses.h"
#include "core/host/point.h"
#include "plugins/wire/channel.h"

typedef struct {
    GArray *bypasses; /* that the channel has; or NULL */
    GArray *orders;
    uint64_t execs_counted;
} BypassFeed;

/* It does nothing if `shared` is NULL. */
void bypass_feed_update(BypassFeed *feed, SharedBypasses *shared, const Point *point,
                        Channel *channel);
void bypass_feed_clear(BypassFeed *feed);
