#include "views/graph/channel.h"

#include <limits.h>

enum {
    UNPLACED = -1
};

typedef struct Net Net;

struct Net {
    GPtrArray *wires;
    int left, right;
    int track;
    int blockers;     /* unplaced nets that must lie above it */
    GPtrArray *below; /* nets that must lie below it */
    /* A net on a cycle of such demands is split: it keeps its upper pins, and `rest` takes the
     * lower ones. A free position joins the two. */
    Net *rest;
    int bend;
    bool waits; /* it is the rest of a net that is still unplaced */
};

static Net *add_net(GPtrArray *nets)
{
    Net *net = g_new0(Net, 1);
    *net = (Net){.wires = g_ptr_array_new(),
                 .left = INT_MAX,
                 .right = INT_MIN,
                 .track = UNPLACED,
                 .below = g_ptr_array_new()};
    g_ptr_array_add(nets, net);
    return net;
}

static void free_net(void *data)
{
    Net *net = data;
    g_ptr_array_unref(net->wires);
    g_ptr_array_unref(net->below);
    g_free(net);
}

static void extend(Net *net, int position)
{
    net->left = MIN(net->left, position);
    net->right = MAX(net->right, position);
}

static void gather_nets(const GPtrArray *wires, GPtrArray *nets, Net **net_of)
{
    g_autoptr(GHashTable) by_pin = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < wires->len; i++) {
        Wire *wire = wires->pdata[i];
        void *pin = GINT_TO_POINTER(wire->shares_upper ? 2 * wire->upper : 2 * wire->lower + 1);
        Net *net = g_hash_table_lookup(by_pin, pin);
        if (!net) {
            net = add_net(nets);
            g_hash_table_insert(by_pin, pin, net);
        }
        g_ptr_array_add(net->wires, wire);
        extend(net, wire->upper);
        extend(net, wire->lower);
        net_of[i] = net;
    }
}

static bool is_straight(const Net *net)
{
    return net->left == net->right;
}

/* Where one net comes down from a pin and another goes down to the pin opposite, the first must
 * have turned away before the second turns in. */
static void find_vertical_constraints(const GPtrArray *wires, Net *const *net_of)
{
    for (unsigned i = 0; i < wires->len; i++) {
        for (unsigned j = 0; j < wires->len; j++) {
            const Wire *first = wires->pdata[i], *second = wires->pdata[j];
            Net *above = net_of[i], *below = net_of[j];
            if (first->upper != second->lower || above == below || is_straight(above) ||
                is_straight(below))
                continue;
            g_ptr_array_add(above->below, below);
            below->blockers++;
        }
    }
}

static int claim_position(GHashTable *taken, int near)
{
    for (int step = 0;; step++) {
        int position = near + step / 2;
        if (step % 2)
            position = near - (step + 1) / 2;
        if (position >= 0 && g_hash_table_add(taken, GINT_TO_POINTER(position)))
            return position;
    }
}

static void split(Net *net, GPtrArray *nets, GHashTable *taken)
{
    Net *rest = net->rest = add_net(nets);
    net->bend = claim_position(taken, (net->left + net->right) / 2);
    net->left = net->right = rest->left = rest->right = net->bend;
    for (unsigned i = 0; i < net->wires->len; i++) {
        const Wire *wire = net->wires->pdata[i];
        extend(net, wire->upper);
        extend(rest, wire->lower);
    }
    rest->blockers = net->blockers;
    rest->waits = true;
    net->blockers = 0;
}

/* How early a net wants its track. Of two that lean the same way, the one that is further along
 * in that direction goes above, and then they need not cross. */
static int track_priority(const Net *net)
{
    const Wire *wire = net->wires->pdata[0];
    return wire->lower >= wire->upper ? wire->upper : -wire->upper;
}

static int compare_nets(const void *a, const void *b)
{
    return track_priority(*(Net *const *)b) - track_priority(*(Net *const *)a);
}

static bool fits(const Net *net, const GPtrArray *others)
{
    for (unsigned i = 0; i < others->len; i++) {
        const Net *other = others->pdata[i];
        if (net->left <= other->right + 1 && other->left <= net->right + 1)
            return false;
    }
    return true;
}

static void release_those_below(const Net *net)
{
    for (unsigned i = 0; i < net->below->len; i++) {
        Net *below = net->below->pdata[i];
        if (below->rest)
            below = below->rest;
        below->blockers--;
    }
    if (net->rest)
        net->rest->waits = false;
}

/* Returns how many nets it has put on the track. */
static unsigned fill_track(const GPtrArray *nets, int track)
{
    g_autoptr(GPtrArray) placed = g_ptr_array_new();
    for (unsigned i = 0; i < nets->len; i++) {
        Net *net = nets->pdata[i];
        if (net->track == UNPLACED && net->blockers == 0 && !net->waits && fits(net, placed)) {
            net->track = track;
            g_ptr_array_add(placed, net);
        }
    }
    for (unsigned i = 0; i < placed->len; i++)
        release_those_below(placed->pdata[i]);
    return placed->len;
}

/* Prefers one that holds others up: splitting any other would not help. */
static Net *find_unplaced(const GPtrArray *nets)
{
    Net *found = NULL;
    for (unsigned i = 0; i < nets->len; i++) {
        Net *net = nets->pdata[i];
        if (net->track == UNPLACED && (!found || (net->below->len && !found->below->len)))
            found = net;
    }
    return found;
}

static void store_results(const Net *net)
{
    for (unsigned i = 0; i < net->wires->len; i++) {
        Wire *wire = net->wires->pdata[i];
        wire->track = net->track;
        if (net->rest) {
            wire->bend = net->bend;
            wire->second_track = net->rest->track;
        } else {
            wire->bend = wire->lower;
            wire->second_track = net->track;
        }
    }
}

int channel_route(const GPtrArray *wires)
{
    g_autoptr(GPtrArray) nets = g_ptr_array_new_with_free_func(free_net);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autofree Net **net_of = g_new(Net *, wires->len);
    gather_nets(wires, nets, net_of);
    find_vertical_constraints(wires, net_of);
    g_ptr_array_sort(nets, compare_nets);
    for (unsigned i = 0; i < wires->len; i++) {
        const Wire *wire = wires->pdata[i];
        g_hash_table_add(taken, GINT_TO_POINTER(wire->upper));
        g_hash_table_add(taken, GINT_TO_POINTER(wire->lower));
        if (is_straight(net_of[i]))
            net_of[i]->track = 0;
    }
    int tracks = 0;
    for (Net *unplaced; (unplaced = find_unplaced(nets));) {
        if (fill_track(nets, tracks) > 0)
            tracks++;
        else
            split(unplaced, nets, taken);
    }
    for (unsigned i = 0; i < nets->len; i++)
        store_results(nets->pdata[i]);
    return tracks;
}
