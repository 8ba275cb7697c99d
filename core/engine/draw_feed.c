#include "core/engine/draw_feed.h"

#include "core/args/lang/values.h"

/* The time for other draws, against that for mutating. Culled seeds are tried since they may count
 * at another call than the one at which they were traced. */
#define SOLVING_RATIO 0.4
#define TRYING_RATIO 3.0
#define TRYING_CULLED_RATIO 0.05

#define CREDIT_NS_MAX 100e6
#define TRY_OVERHEAD_NS 30e3

/* A seed is solved at its first draw, and a variant of it after this many more. */
#define DRAWS_BETWEEN_SOLVING 12

/* What was put into a place of the ring, to which the host can write. */
typedef struct {
    DrawKind kind;
    int64_t seed;
    double booked_ns;
} Booking;

struct DrawFeed {
    const WorkerPlan *plan;
    unsigned put;
    unsigned settled;
    Booking bookings[DRAWS_WAITING];

    double solving_credit_ns;
    GHashTable *since_solved; /* by seed id: how many draws, plus 1 */

    double trying_credit_ns;
    unsigned n_listed; /* of the plan's seeds */
    GQueue untried;    /* of Seed, as the next one */
    GQueue untried_culled;
    GHashTable *passed_over; /* seed ids */
};

DrawFeed *draw_feed_new(const WorkerPlan *plan)
{
    DrawFeed *feed = g_new0(DrawFeed, 1);
    feed->plan = plan;
    feed->solving_credit_ns = feed->trying_credit_ns = CREDIT_NS_MAX / 2;
    feed->since_solved = g_hash_table_new(NULL, NULL);
    feed->passed_over = g_hash_table_new(NULL, NULL);
    return feed;
}

void draw_feed_free(DrawFeed *feed)
{
    g_queue_clear(&feed->untried);
    g_queue_clear(&feed->untried_culled);
    g_hash_table_unref(feed->since_solved);
    g_hash_table_unref(feed->passed_over);
    g_free(feed);
}

void draw_feed_pass_over(DrawFeed *feed, int64_t seed)
{
    g_hash_table_add(feed->passed_over, GSIZE_TO_POINTER(seed));
}

static void earn(double *credit_ns, double amount_ns)
{
    *credit_ns = MIN(*credit_ns + amount_ns, CREDIT_NS_MAX);
}

static void settle(DrawFeed *feed, const Booking *booking, double spent_ns)
{
    if (booking->kind == DRAW_TRY || booking->kind == DRAW_PRIME) {
        earn(&feed->trying_credit_ns, booking->booked_ns - spent_ns);
        return;
    }
    if (booking->seed)
        feed->plan->listener->mutated(feed->plan->data, booking->seed);
    if (booking->kind != DRAW_MUTATE) {
        earn(&feed->solving_credit_ns, booking->booked_ns - spent_ns);
        return;
    }
    earn(&feed->solving_credit_ns, spent_ns * SOLVING_RATIO);
    earn(&feed->trying_credit_ns,
         spent_ns * (feed->untried.length ? TRYING_RATIO : TRYING_CULLED_RATIO));
}

void draw_feed_settle(DrawFeed *feed, Channel *channel)
{
    for (; feed->settled != feed->put && feed->settled != channel->draws.done; feed->settled++)
        settle(feed, &feed->bookings[feed->settled % DRAWS_WAITING],
               (double)draws_at(&channel->draws, feed->settled)->spent_ns);
}

static int compare_sizes(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    size_t a = g_bytes_get_size(((const Seed *)left)->values);
    size_t b = g_bytes_get_size(((const Seed *)right)->values);
    return (a > b) - (a < b);
}

/* The shortest go first, so that few of the others are news. */
static void list_new_seeds(DrawFeed *feed)
{
    const GPtrArray *seeds = feed->plan->seeds;
    bool is_first_list = feed->n_listed == 0;
    for (; feed->n_listed < seeds->len; feed->n_listed++) {
        Seed *seed = seeds->pdata[feed->n_listed];
        g_queue_push_tail(seed->is_culled ? &feed->untried_culled : &feed->untried, seed);
    }
    if (is_first_list)
        g_queue_sort(&feed->untried, compare_sizes, NULL);
}

static const Seed *next_untried(DrawFeed *feed)
{
    while (feed->untried.length || feed->untried_culled.length) {
        const Seed *seed =
            g_queue_pop_head(feed->untried.length ? &feed->untried : &feed->untried_culled);
        if (!g_hash_table_remove(feed->passed_over, GSIZE_TO_POINTER(seed->id)))
            return seed;
    }
    return NULL;
}

/* `seed` may be NULL. */
static void put(DrawFeed *feed, Channel *channel, const Seed *seed, DrawKind kind, double booked_ns)
{
    Draw *draw = draws_at(&channel->draws, feed->put);
    draw->kind = kind;
    draw->seed = seed ? seed->id : 0;
    draw->nanoseconds = seed ? seed->nanoseconds : 0;
    draw->size = 0;
    if (seed) {
        const ArgSpec *spec = feed->plan->point->spec;
        const ArgValues *host = host_call_values(feed->plan->call);
        g_autoptr(ArgValues) values =
            arg_values_adapt(spec, host, g_bytes_get_data(seed->values, NULL), NULL);
        draw->size = (uint32_t)args_encode(spec, host, values, draw->input, sizeof draw->input);
    }
    feed->bookings[feed->put % DRAWS_WAITING] = (Booking){kind, draw->seed, booked_ns};
    channel->draws.put = ++feed->put;
}

static void put_try(DrawFeed *feed, Channel *channel, const Seed *seed)
{
    bool is_traced_here = g_strcmp0(seed->call, feed->plan->call->key) == 0;
    double cost_ns = (double)seed->nanoseconds + TRY_OVERHEAD_NS;
    feed->trying_credit_ns -= cost_ns;
    put(feed, channel, seed, is_traced_here ? DRAW_PRIME : DRAW_TRY, cost_ns);
}

static void put_drawn(DrawFeed *feed, Channel *channel)
{
    const Seed *seed = feed->plan->listener->draw(feed->plan->data);
    void *key = GSIZE_TO_POINTER(seed ? seed->id : 0);
    size_t since = GPOINTER_TO_SIZE(g_hash_table_lookup(feed->since_solved, key));
    if (feed->solving_credit_ns > 0 && (since == 0 || since > DRAWS_BETWEEN_SOLVING)) {
        g_hash_table_insert(feed->since_solved, key, GSIZE_TO_POINTER(1));
        double cost_ns = 2.0 * DRAW_NANOSECONDS + (seed ? 32.0 * (double)seed->nanoseconds : 0);
        feed->solving_credit_ns -= cost_ns;
        put(feed, channel, seed, since ? DRAW_SOLVE_VARIANT : DRAW_SOLVE, cost_ns);
        return;
    }
    if (since)
        g_hash_table_insert(feed->since_solved, key, GSIZE_TO_POINTER(since + 1));
    put(feed, channel, seed, DRAW_MUTATE, 0);
}

void draw_feed_refill(DrawFeed *feed, Channel *channel)
{
    draw_feed_settle(feed, channel);
    if (feed->put - feed->settled > DRAWS_WAITING / 2)
        return;
    list_new_seeds(feed);
    while (feed->put - feed->settled < DRAWS_WAITING) {
        const Seed *untried = feed->trying_credit_ns > 0 ? next_untried(feed) : NULL;
        if (untried)
            put_try(feed, channel, untried);
        else
            put_drawn(feed, channel);
    }
}
