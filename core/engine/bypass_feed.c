#include "core/engine/bypass_feed.h"

/* The orders for the copies of one check follow each other. */
static void pass_on_counts(BypassFeed *feed, SharedBypasses *shared, const Point *point,
                           Channel *channel)
{
    uint64_t execs = channel->execs;
    uint64_t mutants = execs - feed->execs_counted;
    feed->execs_counted = execs;
    uint32_t last = PROGRAM_NONE;
    for (unsigned i = 0; mutants && feed->orders && i < feed->orders->len; i++) {
        uint32_t check = g_array_index(feed->orders, CheckOrder, i).check;
        ChecksumCounts counts = {.mutants = check == last ? 0 : mutants,
                                 .failed = atomic_exchange(&channel->checks.failed[i], 0)};
        shared_bypasses_count(shared, point->name, check, counts);
        last = check;
    }
}

void bypass_feed_update(BypassFeed *feed, SharedBypasses *shared, const Point *point,
                        Channel *channel)
{
    if (!shared)
        return;
    pass_on_counts(feed, shared, point, channel);
    g_autoptr(GArray) bypasses = shared_bypasses_get(shared);
    if (bypasses == feed->bypasses)
        return;
    bypass_feed_clear(feed);
    feed->orders = bypasses_orders(target_program(point->target), bypasses, 0);
    feed->bypasses = g_steal_pointer(&bypasses);
    check_orders_publish(&channel->checks.orders, feed->orders);
}

void bypass_feed_clear(BypassFeed *feed)
{
    g_clear_pointer(&feed->bypasses, g_array_unref);
    g_clear_pointer(&feed->orders, g_array_unref);
}
