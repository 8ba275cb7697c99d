#include "core/engine/draw_feed.h"

#include <string.h>

#include "core/args/lang/values.h"

/* The time for other draws, against that for mutating. Culled seeds are tried since they may count
 * at another call than the one at which they were traced. */
#define TRYING_RATIO 3.0
#define TRYING_CULLED_RATIO 0.05

/* Solving gets time as it finds novel mutants, against mutating. It finds few in text, and in some
 * binary formats most. While neither finds any, it gets the usual ratio. */
#define SOLVING_RATIO_MIN 0.15
#define SOLVING_RATIO_USUAL 0.4
#define SOLVING_RATIO_MAX 1.0
#define FINDS_MEMORY_NS 2e9

/* For other points' seeds. One that proves useful has saved more than a draw, and earns as much. */
#define SHARING_RATIO 0.1
#define DONORS_MAX 256
#define DRAWS_A_DONOR 12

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

    double mutating_finds; /* in about the last FINDS_MEMORY_NS of that kind of draw */
    double solving_finds;
    double solving_credit_ns;
    GHashTable *since_solved; /* by seed id: how many draws, plus 1 */

    double trying_credit_ns;
    unsigned n_listed; /* of the plan's seeds */
    GQueue untried;    /* of Seed, as the next one */
    GQueue untried_culled;
    GHashTable *passed_over; /* seed ids */

    double sharing_credit_ns;
    double shared_ns;  /* that the last of other points' seeds took */
    GPtrArray *donors; /* of GBytes: some of those, as inputs */
    unsigned n_shared;
};

DrawFeed *draw_feed_new(const WorkerPlan *plan)
{
    DrawFeed *feed = g_new0(DrawFeed, 1);
    feed->plan = plan;
    feed->solving_credit_ns = feed->trying_credit_ns = CREDIT_NS_MAX / 2;
    feed->donors = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    feed->shared_ns = DRAW_NANOSECONDS / 4.0;
    feed->sharing_credit_ns = 2.0 * DRAW_NANOSECONDS;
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
    g_ptr_array_unref(feed->donors);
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

static void count_finds(double *finds, const Draw *draw)
{
    *finds = (*finds + draw->n_novel) / (1 + (double)draw->spent_ns / FINDS_MEMORY_NS);
}

static double solving_ratio(const DrawFeed *feed)
{
    const double assumed = 20; /* finds, so that a few do not decide */
    double ratio =
        (feed->solving_finds + assumed * SOLVING_RATIO_USUAL) / (feed->mutating_finds + assumed);
    return CLAMP(ratio, SOLVING_RATIO_MIN, SOLVING_RATIO_MAX);
}

static void settle_mutating(DrawFeed *feed, double spent_ns)
{
    earn(&feed->solving_credit_ns, spent_ns * solving_ratio(feed));
    earn(&feed->sharing_credit_ns, spent_ns * SHARING_RATIO);
    earn(&feed->trying_credit_ns,
         spent_ns * (feed->untried.length ? TRYING_RATIO : TRYING_CULLED_RATIO));
}

static void settle(DrawFeed *feed, const Booking *booking, const Draw *draw)
{
    const WorkerPlan *plan = feed->plan;
    double spent_ns = (double)draw->spent_ns;
    switch (booking->kind) {
    case DRAW_TRY:
    case DRAW_PRIME:
        earn(&feed->trying_credit_ns, booking->booked_ns - spent_ns);
        if (draw->result == DRAW_NEEDLESS)
            plan->listener->needless(plan->data, booking->seed);
        return;
    case DRAW_SHARE:
        feed->shared_ns = spent_ns + TRY_OVERHEAD_NS;
        earn(&feed->sharing_credit_ns, booking->booked_ns - feed->shared_ns);
        if (draw->result == DRAW_USEFUL)
            earn(&feed->sharing_credit_ns, DRAW_NANOSECONDS);
        return;
    case DRAW_DONATE:
        return;
    case DRAW_MUTATE:
        count_finds(&feed->mutating_finds, draw);
        settle_mutating(feed, spent_ns);
        break;
    default:
        count_finds(&feed->solving_finds, draw);
        earn(&feed->solving_credit_ns, booking->booked_ns - spent_ns);
    }
    if (booking->seed)
        plan->listener->mutated(plan->data, booking->seed);
}

void draw_feed_settle(DrawFeed *feed, Channel *channel)
{
    for (; feed->settled != feed->put && feed->settled != channel->draws.done; feed->settled++)
        settle(feed, &feed->bookings[feed->settled % DRAWS_WAITING],
               draws_at(&channel->draws, feed->settled));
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

/* The next place in the ring, for the caller to fill and commit. */
static Draw *begin_draw(const DrawFeed *feed, Channel *channel)
{
    Draw *draw = draws_at(&channel->draws, feed->put);
    memset(draw, 0, offsetof(Draw, input));
    return draw;
}

static void commit_draw(DrawFeed *feed, Channel *channel, Booking booking)
{
    draws_at(&channel->draws, feed->put)->kind = booking.kind;
    feed->bookings[feed->put % DRAWS_WAITING] = booking;
    channel->draws.put = ++feed->put;
}

/* `seed` may be NULL. */
static void put(DrawFeed *feed, Channel *channel, const Seed *seed, DrawKind kind, double booked_ns)
{
    Draw *draw = begin_draw(feed, channel);
    draw->is_afls_entry = !seed;
    if (seed) {
        const ArgSpec *spec = feed->plan->point->spec;
        const ArgValues *host = host_call_values(feed->plan->call);
        g_autoptr(ArgValues) values =
            arg_values_adapt(spec, host, g_bytes_get_data(seed->values, NULL), NULL);
        draw->size = (uint32_t)args_encode(spec, values, draw->input, sizeof draw->input);
        draw->nanoseconds = seed->nanoseconds;
    }
    commit_draw(feed, channel, (Booking){kind, seed ? seed->id : 0, booked_ns});
}

static void put_input(DrawFeed *feed, Channel *channel, GBytes *input, Booking booking)
{
    Draw *draw = begin_draw(feed, channel);
    draw->size = (uint32_t)MIN(g_bytes_get_size(input), sizeof draw->input);
    memcpy(draw->input, g_bytes_get_data(input, NULL), draw->size);
    commit_draw(feed, channel, booking);
}

/* The host's values, with the bytes of another point's seed in their buffer; NULL for none. */
static GBytes *next_shared_input(const WorkerPlan *plan)
{
    const ArgValues *host = host_call_values(plan->call);
    ArgValue buffer;
    if (!arg_values_find_bytes(host, &buffer))
        return NULL;
    g_autoptr(GBytes) bytes = plan->listener->other_seed(plan->data);
    return bytes ? arg_values_encode_bytes(plan->point->spec, host, bytes) : NULL;
}

/* Each of the inputs so far is as likely to be among the donors. */
static void consider_donor(DrawFeed *feed, GBytes *input)
{
    unsigned place = (unsigned)g_random_int_range(0, (int)++feed->n_shared);
    if (feed->donors->len == DONORS_MAX && place < DONORS_MAX)
        g_ptr_array_remove_index_fast(feed->donors, place);
    if (feed->donors->len < DONORS_MAX)
        g_ptr_array_add(feed->donors, g_bytes_ref(input));
}

/* False if none is due. */
static bool put_shared(DrawFeed *feed, Channel *channel)
{
    g_autoptr(GBytes) input = feed->sharing_credit_ns > 0 ? next_shared_input(feed->plan) : NULL;
    if (input && g_bytes_get_size(input)) {
        feed->sharing_credit_ns -= feed->shared_ns;
        put_input(feed, channel, input, (Booking){DRAW_SHARE, .booked_ns = feed->shared_ns});
        consider_donor(feed, input);
        return true;
    }
    if (feed->donors->len == 0 || feed->put % DRAWS_A_DONOR != 0)
        return false;
    GBytes *donor = feed->donors->pdata[feed->put / DRAWS_A_DONOR % feed->donors->len];
    put_input(feed, channel, donor, (Booking){.kind = DRAW_DONATE});
    return true;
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
        else if (!put_shared(feed, channel))
            put_drawn(feed, channel);
    }
}
