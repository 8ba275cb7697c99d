#include "views/graph/layers.h"

#include "core/base/text.h"
#include "views/graph/dot.h"

#include <limits.h>
#include <math.h>

/* Values of Pin.sharing from this one on are for one arrow alone. */
enum {
    UNSHARED = 8
};

RankSlot *layers_slot(const Layers *layers, uint32_t index)
{
    return &g_array_index(layers->slots, RankSlot, index);
}

static void free_pin(void *pin)
{
    g_ptr_array_unref(((Pin *)pin)->peers);
    g_free(pin);
}

static void clear_slot(void *slot)
{
    g_ptr_array_unref(((RankSlot *)slot)->pins[SIDE_UPPER]);
    g_ptr_array_unref(((RankSlot *)slot)->pins[SIDE_LOWER]);
}

void layers_free(Layers *layers)
{
    if (!layers)
        return;
    g_array_unref(layers->slots);
    g_array_unref(layers->hops);
    g_free(layers);
}

static uint32_t add_slot(Layers *layers, RankSlot slot)
{
    slot.pins[SIDE_UPPER] = g_ptr_array_new_with_free_func(free_pin);
    slot.pins[SIDE_LOWER] = g_ptr_array_new_with_free_func(free_pin);
    g_array_append_val(layers->slots, slot);
    layers->n_ranks = MAX(layers->n_ranks, slot.rank + 1);
    return layers->slots->len - 1;
}

static DotLink link_of(const GraphEdge *edge)
{
    if (edge->backward)
        return (DotLink){edge->to, edge->from, 1};
    return (DotLink){edge->from, edge->to, 2};
}

static bool rank_nodes(Layers *layers, const Graph *graph, Task *task, GError **error)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(DotNode));
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(DotLink));
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        g_array_append_val(nodes, (DotNode){.width = 1});
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        DotLink link = link_of(graph_edge(graph, i));
        if (link.upper != link.lower)
            g_array_append_val(links, link);
    }
    if (links->len > 0 && !dot_place(nodes, links, true, task, error))
        return false;
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const GraphNode *node = graph_node(graph, i);
        RankSlot slot = {.rank = g_array_index(nodes, DotNode, i).rank};
        if (graph->sideways) {
            slot.size = node->height;
        } else {
            slot.size = node->width;
            slot.margin = 1;
        }
        add_slot(layers, slot);
    }
    return true;
}

/* Arrows may share a line only if they look alike and go the same way. */
static uint32_t class_of(const GraphEdge *edge)
{
    return edge->backward + 2 * edge->dashed + 4 * edge->fans_out;
}

static Pin *find_pin(const Layers *layers, uint32_t slot, Side side, uint32_t sharing)
{
    GPtrArray *pins = layers_slot(layers, slot)->pins[side];
    for (unsigned i = 0; i < pins->len; i++) {
        if (((Pin *)pins->pdata[i])->sharing == sharing)
            return pins->pdata[i];
    }
    Pin *pin = g_new0(Pin, 1);
    *pin = (Pin){.slot = slot, .sharing = sharing, .peers = g_ptr_array_new()};
    g_ptr_array_add(pins, pin);
    return pin;
}

static Pin *pin_at_box(const Layers *layers, const Graph *graph, uint32_t index, Side side)
{
    const GraphEdge *edge = graph_edge(graph, index);
    bool at_head = (side == SIDE_UPPER) != edge->backward;
    bool labelled = edge->label && at_head == edge->fans_out;
    bool alone = labelled || (!at_head && !edge->fans_out);
    uint32_t node = at_head ? edge->to : edge->from;
    uint32_t sharing = class_of(edge);
    if (alone)
        sharing = UNSHARED + index;
    Pin *pin = find_pin(layers, node, side, sharing);
    pin->room = graph->sideways ? 0 : 1;
    if (labelled)
        pin->room += (int)text_width(edge->label) + 1;
    return pin;
}

/* Arrows of one trunk share their lanes, which keeps a hundred `goto fail` to one line. */
static uint32_t find_lane(Layers *layers, GHashTable *lanes, const Graph *graph, uint32_t index,
                          int rank)
{
    const GraphEdge *edge = graph_edge(graph, index);
    uint32_t owner = edge->fans_out ? edge->from : edge->to;
    char *key = g_strdup_printf("%u %u %d", owner, class_of(edge), rank);
    uint32_t slot = GPOINTER_TO_UINT(g_hash_table_lookup(lanes, key));
    if (!slot) {
        RankSlot lane = {
            .rank = rank, .size = 1, .margin = graph->sideways ? 0 : 1, .is_lane = true};
        slot = add_slot(layers, lane);
    }
    g_hash_table_insert(lanes, key, GUINT_TO_POINTER(slot));
    return slot;
}

static void add_hop(Layers *layers, const Graph *graph, uint32_t index, Pin *upper, Pin *lower)
{
    const GraphEdge *edge = graph_edge(graph, index);
    Hop hop = {index, upper, lower, {.shares_upper = edge->fans_out != edge->backward}};
    g_array_append_val(layers->hops, hop);
    if (!g_ptr_array_find(upper->peers, lower, NULL)) {
        g_ptr_array_add(upper->peers, lower);
        g_ptr_array_add(lower->peers, upper);
    }
}

static void add_hops(Layers *layers, const Graph *graph)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        DotLink link = link_of(graph_edge(graph, i));
        if (link.upper == link.lower) {
            layers_slot(layers, link.upper)->margin = graph->sideways ? 0 : LAYERS_LOOP_ROOM + 1;
            continue;
        }
        Pin *upper = pin_at_box(layers, graph, i, SIDE_LOWER);
        int last = layers_slot(layers, link.lower)->rank;
        for (int rank = layers_slot(layers, link.upper)->rank + 1; rank < last; rank++) {
            uint32_t lane = find_lane(layers, lanes, graph, i, rank);
            add_hop(layers, graph, i, upper, find_pin(layers, lane, SIDE_UPPER, 0));
            upper = find_pin(layers, lane, SIDE_LOWER, 0);
        }
        add_hop(layers, graph, i, upper, pin_at_box(layers, graph, i, SIDE_UPPER));
    }
}

/* How far pins keep from a slot's corners. */
static int inset_of(const RankSlot *slot, bool sideways)
{
    if (slot->is_lane)
        return 0;
    if (!sideways)
        return 2;
    if (slot->size <= 1)
        return 0;
    return 1;
}

/* Sideways, a node of one row that needs several pins becomes a box. */
static void make_room_for_pins(const Layers *layers, const Graph *graph)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        RankSlot *slot = layers_slot(layers, i);
        for (Side side = SIDE_UPPER; side <= SIDE_LOWER; side++) {
            int needed = 0;
            for (unsigned j = 0; j < slot->pins[side]->len; j++)
                needed += 1 + ((const Pin *)slot->pins[side]->pdata[j])->room;
            slot->size = MAX(slot->size, needed);
            slot->size = MAX(slot->size, needed + 2 * inset_of(slot, graph->sideways));
        }
    }
}

static void add_links(GArray *links, const Layers *layers, uint32_t index)
{
    const RankSlot *slot = layers_slot(layers, index);
    for (unsigned i = 0; i < slot->pins[SIDE_LOWER]->len; i++) {
        const Pin *pin = slot->pins[SIDE_LOWER]->pdata[i];
        for (unsigned j = 0; j < pin->peers->len; j++) {
            uint32_t lower = ((const Pin *)pin->peers->pdata[j])->slot;
            int lanes = slot->is_lane + layers_slot(layers, lower)->is_lane;
            DotLink link = {index, lower, lanes == 2 ? 8 : 2 - lanes};
            g_array_append_val(links, link);
        }
    }
}

static int compare_slots(const void *a, const void *b)
{
    const RankSlot *left = *(RankSlot *const *)a, *right = *(RankSlot *const *)b;
    if (left->rank != right->rank)
        return left->rank - right->rank;
    return left->position - right->position;
}

/* Rounding to cells may have made neighbours overlap. */
static void separate_slots(const Layers *layers)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    int least = INT_MAX;
    for (uint32_t i = 0; i < layers->slots->len; i++) {
        g_ptr_array_add(order, layers_slot(layers, i));
        least = MIN(least, layers_slot(layers, i)->position);
    }
    g_ptr_array_sort(order, compare_slots);
    const RankSlot *before = NULL;
    for (unsigned i = 0; i < order->len; i++) {
        RankSlot *slot = order->pdata[i];
        slot->position -= least;
        if (before && before->rank == slot->rank)
            slot->position = MAX(slot->position, before->position + before->size + before->margin);
        before = slot;
    }
}

static bool place_slots(const Layers *layers, Task *task, GError **error)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(DotNode));
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(DotLink));
    for (uint32_t i = 0; i < layers->slots->len; i++) {
        const RankSlot *slot = layers_slot(layers, i);
        g_array_append_val(nodes, (DotNode){.width = slot->size + slot->margin});
        add_links(links, layers, i);
    }
    if (links->len > 0 && !dot_place(nodes, links, false, task, error))
        return false;
    for (uint32_t i = 0; i < layers->slots->len; i++) {
        const DotNode *node = &g_array_index(nodes, DotNode, i);
        layers_slot(layers, i)->position = (int)floor(node->centre - node->width / 2.0 + 0.4);
    }
    separate_slots(layers);
    return true;
}

static int compare_pins(const void *a, const void *b)
{
    return (*(Pin *const *)a)->position - (*(Pin *const *)b)->position;
}

/* Moves each pin as near to its peers as its slot and its neighbours allow. */
static void place_pins(const RankSlot *slot, Side side, int inset)
{
    GPtrArray *pins = slot->pins[side];
    for (unsigned i = 0; i < pins->len; i++) {
        Pin *pin = pins->pdata[i];
        g_ptr_array_sort(pin->peers, compare_pins);
        pin->position = ((const Pin *)pin->peers->pdata[(pin->peers->len - 1) / 2])->position;
    }
    g_ptr_array_sort(pins, compare_pins);
    int first = slot->position + inset, last = slot->position + slot->size - 1 - inset;
    for (unsigned i = 0; i < pins->len; i++) {
        Pin *pin = pins->pdata[i];
        pin->position = MAX(pin->position, first);
        first = pin->position + 1 + pin->room;
    }
    for (unsigned i = pins->len; i-- > 0;) {
        Pin *pin = pins->pdata[i];
        pin->position = MIN(pin->position, last - MAX(pin->room - 2, 0));
        if (i > 0)
            last = pin->position - 1 - MIN(((const Pin *)pins->pdata[i - 1])->room, 2);
    }
}

/* Pins start at the centres, and the two sides then take turns to meet each other, which makes an
 * arrow straight wherever its boxes overlap. */
static void place_all_pins(const Layers *layers, const Graph *graph)
{
    for (uint32_t i = 0; i < layers->slots->len; i++) {
        const RankSlot *slot = layers_slot(layers, i);
        for (unsigned j = 0; j < slot->pins[SIDE_UPPER]->len; j++)
            ((Pin *)slot->pins[SIDE_UPPER]->pdata[j])->position = slot->position + slot->size / 2;
    }
    for (int turn = 0; turn < 4; turn++) {
        for (uint32_t i = 0; i < layers->slots->len; i++)
            place_pins(layers_slot(layers, i), turn % 2 ? SIDE_UPPER : SIDE_LOWER,
                       inset_of(layers_slot(layers, i), graph->sideways));
    }
}

Layers *layers_new(const Graph *graph, Task *task, GError **error)
{
    g_autoptr(Layers) layers = g_new0(Layers, 1);
    layers->slots = g_array_new(false, false, sizeof(RankSlot));
    layers->hops = g_array_new(false, false, sizeof(Hop));
    g_array_set_clear_func(layers->slots, clear_slot);
    if (!rank_nodes(layers, graph, task, error))
        return NULL;
    add_hops(layers, graph);
    make_room_for_pins(layers, graph);
    if (!place_slots(layers, task, error))
        return NULL;
    place_all_pins(layers, graph);
    return g_steal_pointer(&layers);
}
