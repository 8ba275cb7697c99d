/* The call graph: callers to the left of the centre, callees to the right. */
#include "views/draw/widgets.h"
#include "views/graph/graph_model.h"

enum {
    FAN_AT_CENTRE = 9, /* neighbours that are shown before the rest is folded */
    FAN_ELSEWHERE = 4,
    FAN_UNFOLDED = 24, /* more, each time that a fold is opened */
    MOST_NODES = 300,
    LONGEST_NAME = 36,
    COVERAGE_WIDTH = 11,
    FULL_WIDTH = 22,
};

typedef struct {
    uint32_t function;
    bool indirect;
    double interest;
    unsigned order;
} Neighbour;

typedef struct {
    Graph *graph;
    const GraphData *data;
    const GraphRequest *request;
    GHashTable *arrows; /* the pairs of nodes that have one */
} CallGraphBuilder;

static void add_neighbour(GArray *found, const CallGraphBuilder *builder, uint32_t function,
                          bool indirect)
{
    const FunctionView *view = overlay_function(builder->data->overlay, function);
    bool shown = graph_find(builder->graph, function) != GRAPH_NONE;
    double interest;
    if (shown)
        interest = G_MAXDOUBLE;
    else
        interest = view->weight * 1000 + view->reachable + view->covered;
    Neighbour neighbour = {function, indirect, interest, found->len};
    g_array_append_val(found, neighbour);
}

/* In the order of their first calls. */
static void find_callees(GArray *found, const CallGraphBuilder *builder, const Function *function)
{
    const Program *program = builder->data->program;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_calls; j++) {
            uint32_t callee = block->calls[j].callee;
            if (callee != PROGRAM_NONE && g_hash_table_add(seen, GUINT_TO_POINTER(callee)))
                add_neighbour(found, builder, callee, false);
        }
    }
}

static GArray *find_neighbours(const CallGraphBuilder *builder, uint32_t index, uint64_t side)
{
    const Program *program = builder->data->program;
    const Function *function = program_function(program, index);
    GArray *found = g_array_new(false, false, sizeof(Neighbour));
    bool callees = side == GRAPH_FOLD_AFTER;
    if (callees)
        find_callees(found, builder, function);
    for (uint32_t i = 0; !callees && i < function->n_callers; i++)
        add_neighbour(found, builder, function->callers[i], false);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < builder->data->indirect_calls->len; i++) {
        const IndirectCall *call = &g_array_index(builder->data->indirect_calls, IndirectCall, i);
        uint32_t caller = program_block(program, call->block)->function;
        uint32_t own = call->function, other = caller;
        if (callees) {
            own = caller;
            other = call->function;
        }
        if (own == index && g_hash_table_add(seen, GUINT_TO_POINTER(other)))
            add_neighbour(found, builder, other, true);
    }
    return found;
}

static int by_interest(const void *a, const void *b)
{
    const Neighbour *left = a, *right = b;
    return (left->interest < right->interest) - (left->interest > right->interest);
}

static int by_order(const void *a, const void *b)
{
    return (int)((const Neighbour *)a)->order - (int)((const Neighbour *)b)->order;
}

static unsigned fan_limit(const CallGraphBuilder *builder, uint64_t function, uint64_t side)
{
    const GraphRequest *request = builder->request;
    if (request->extent == GRAPH_WHOLE)
        return G_MAXINT;
    unsigned limit = 0;
    if (function == request->centre)
        limit = FAN_AT_CENTRE;
    else if (builder->graph->nodes->len < MOST_NODES)
        limit = FAN_ELSEWHERE;
    if (request->compact)
        limit *= 2;
    for (unsigned i = 0; request->unfolded && i < request->unfolded->len; i++) {
        if (g_array_index(request->unfolded, uint64_t, i) == (function | side))
            limit += FAN_UNFOLDED;
    }
    return limit;
}

static void add_arrow(const CallGraphBuilder *builder, uint32_t from, uint32_t to, bool indirect)
{
    if (g_hash_table_add(builder->arrows, g_strdup_printf("%u %u %d", from, to, indirect)))
        graph_add_edge(builder->graph,
                       (GraphEdge){.from = from, .to = to, .dashed = indirect, .fans_out = true});
}

/* Adds a node's neighbours on one side, and puts those that are new in `next`. */
static void expand(const CallGraphBuilder *builder, uint32_t node, uint64_t side, GArray *next)
{
    uint64_t function = graph_node(builder->graph, node)->key;
    g_autoptr(GArray) found = find_neighbours(builder, (uint32_t)function, side);
    unsigned limit = fan_limit(builder, function, side);
    unsigned folded = 0;
    if (found->len > limit + 1)
        folded = found->len - limit;
    bool callees = side == GRAPH_FOLD_AFTER;
    if (folded) {
        g_array_sort(found, by_interest);
        g_array_set_size(found, limit);
        g_array_sort(found, by_order);
    }
    for (unsigned i = 0; i < found->len; i++) {
        const Neighbour *neighbour = &g_array_index(found, Neighbour, i);
        uint32_t known = builder->graph->nodes->len;
        uint32_t other = graph_add_node(builder->graph, neighbour->function);
        if (other == known)
            g_array_append_val(next, other);
        if (callees)
            add_arrow(builder, node, other, neighbour->indirect);
        else
            add_arrow(builder, other, node, neighbour->indirect);
    }
    if (folded)
        graph_model_add_fold(builder->graph, node, side, folded, callees ? "callee" : "caller");
}

static void spread(const CallGraphBuilder *builder, uint64_t side)
{
    g_autoptr(GArray) queue = g_array_new(false, true, sizeof(uint32_t));
    g_array_set_size(queue, 1);
    unsigned done = 0;
    for (int depth = 0; depth < builder->request->extent && done < queue->len; depth++) {
        for (unsigned end = queue->len; done < end; done++)
            expand(builder, g_array_index(queue, uint32_t, done), side, queue);
    }
}

static bool calls_itself(const GraphData *data, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callees; i++) {
        if (function->callees[i] == function->index)
            return true;
    }
    for (unsigned i = 0; i < data->indirect_calls->len; i++) {
        const IndirectCall *call = &g_array_index(data->indirect_calls, IndirectCall, i);
        if (call->function == function->index &&
            program_block(data->program, call->block)->function == function->index)
            return true;
    }
    return false;
}

static void add_name(Line *line, Style style, const char *name)
{
    if (g_utf8_validate(name, -1, NULL) && g_utf8_strlen(name, -1) > LONGEST_NAME) {
        g_autofree char *start = g_utf8_substring(name, 0, LONGEST_NAME - 1);
        line_add(line, style, "%s…", start);
    } else {
        line_add_text(line, style, name);
    }
}

static void fill_title(Line *title, const GraphData *data, const Function *function)
{
    bool is_point = graph_model_point_of(data->config, data->program, function);
    unsigned findings = graph_model_findings_at(data, function, 0);
    if (is_point)
        line_add_text(title, ROLE_KEY, "◆ ");
    add_name(title, is_point ? ROLE_NAME | STYLE_BOLD : ROLE_TEXT, function->display_name);
    if (calls_itself(data, function))
        line_add_text(title, ROLE_LOOP | STYLE_BOLD, " ↺");
    if (findings)
        line_add(title, ROLE_BAD | STYLE_BOLD, " ✗%u", findings);
}

static void fill_card(GraphNode *node, const GraphData *data)
{
    const Function *function = program_function(data->program, (uint32_t)node->key);
    const FunctionView *view = overlay_function(data->overlay, function->index);
    const StateLook *look = look_of_state(view->state);
    Card *card = &node->card;
    card_reset(card);
    card->style = look->style;
    card->border = look->border;
    if (node->height == 1)
        line_add(card->title, look->style, "%s ", look->glyph);
    fill_title(card->title, data, function);
    if (node->height == 1)
        return;
    Line *line = page_line(card->body);
    if (view->covered)
        widget_coverage(line, COVERAGE_WIDTH, view->blocks[STATE_HOST], view->covered,
                        function->n_blocks);
    else
        line_add_text(line, look->style, look->word);
    if (view->weight > 0)
        widget_weight(line_add_text(line_pad(line, COVERAGE_WIDTH + 1), ROLE_FAINT, "w "),
                      ROLE_FRONTIER, view->weight);
}

static void refresh_calls(Graph *graph, const GraphData *data)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        if (!graph_model_is_fold(graph_node(graph, i)->key))
            fill_card(graph_node(graph, i), data);
    }
}

static Graph *build_calls(const GraphData *data, const GraphRequest *request)
{
    g_autoptr(GHashTable) arrows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const CallGraphBuilder builder = {graph_new(true), data, request, arrows};
    Graph *graph = builder.graph;
    graph_add_node(graph, request->centre);
    spread(&builder, GRAPH_FOLD_AFTER);
    spread(&builder, GRAPH_FOLD_BEFORE);
    graph_mark_cycles(graph);
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        GraphNode *node = graph_node(graph, i);
        if (graph_model_is_fold(node->key))
            continue;
        node->height = request->compact ? 1 : 3;
        fill_card(node, data);
        if (request->compact)
            node->width = line_width(node->card.title) + 2;
        else
            node->width = MAX(line_width(node->card.title) + 4, FULL_WIDTH);
    }
    return graph;
}

const GraphModel calls_graph_model = {
    .name = "calls", .default_extent = 2, .build = build_calls, .refresh = refresh_calls};
