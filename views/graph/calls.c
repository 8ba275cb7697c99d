/* The call graph: callers to the left of the centre, callees to the right. */
#include "views/draw/widgets.h"
#include "views/graph/call_choice.h"

enum {
    COVERAGE_WIDTH = 11
};

/* The name is shortened if the title would be wider than `width`. */
static void fill_title(Line *title, const GraphData *data, const CallRanking *ranking, uint64_t key,
                       int width)
{
    const Function *function = program_function(data->program, (uint32_t)key);
    bool is_point = graph_model_point_of(data->config, data->program, function);
    unsigned findings = graph_model_findings_at(data, function, 0);
    g_autoptr(Line) marks = line_new();
    if (is_point)
        line_add_text(title, ROLE_KEY, "◆ ");
    if (key & GRAPH_RECURSIVE || call_ranking_calls_itself(ranking, function->index))
        line_add_text(marks, ROLE_LOOP | STYLE_BOLD, " ↺");
    if (findings)
        line_add(marks, ROLE_BAD | STYLE_BOLD, " ✗%u", findings);
    widget_function_name(title, is_point ? ROLE_NAME | STYLE_BOLD : ROLE_TEXT,
                         function->display_name, width - line_width(title) - line_width(marks));
    line_append(title, marks);
}

static int title_width(const GraphData *data, const CallRanking *ranking, uint64_t key)
{
    g_autoptr(Line) title = line_new();
    fill_title(title, data, ranking, key, G_MAXINT);
    return line_width(title);
}

static void fill_card(GraphNode *node, const GraphData *data, CallRanking *ranking)
{
    const Function *function = program_function(data->program, (uint32_t)node->key);
    const FunctionView *view = overlay_function(data->overlay, function->index);
    const StateLook *look =
        look_of_code(view->state, view->bypassed && view->bypassed == view->covered);
    Card *card = &node->card;
    card_reset(card);
    card->style = look->style;
    card->border = look->border;
    if (node->height == 1) {
        line_add(card->title, look->style, "%s ", look->glyph);
        fill_title(card->title, data, ranking, node->key, node->width - 2);
        return;
    }
    fill_title(card->title, data, ranking, node->key, node->width - 4);
    Line *line = page_line(card->body);
    if (view->covered)
        widget_coverage(line, COVERAGE_WIDTH, view->blocks[STATE_HOST], view->covered,
                        function->n_blocks);
    else
        line_add_text(line, look->style, look->word);
    double weight = call_ranking_totals(ranking, function->index).weight;
    if (weight > 0)
        widget_weight(line_add_text(line_pad(line, COVERAGE_WIDTH + 1), ROLE_FAINT, "w "),
                      ROLE_FRONTIER, weight);
}

static void fill_cards(Graph *graph, const GraphData *data, CallRanking *ranking)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        if (!graph_model_is_fold(graph_node(graph, i)->key))
            fill_card(graph_node(graph, i), data, ranking);
    }
}

static void refresh_calls(Graph *graph, const GraphData *data)
{
    g_autoptr(CallRanking) ranking = call_ranking_new(data->overlay, data->indirect_calls);
    fill_cards(graph, data, ranking);
}

static uint32_t add_box(Graph *graph, const CallChoice *choice, const CallBranch *branch)
{
    uint32_t index = graph_add_node(graph, branch->key);
    graph_node(graph, index)->height = branch->height;
    graph_node(graph, index)->width = call_choice_width(choice, branch);
    return index;
}

static GraphEdge arrow_to(uint32_t node, uint32_t neighbour, CallSide side, bool is_indirect)
{
    GraphEdge arrow = {.from = node, .to = neighbour, .dashed = is_indirect, .fans_out = true};
    if (side == CALLERS) {
        arrow.from = neighbour;
        arrow.to = node;
    }
    return arrow;
}

static void add_folds(Graph *graph, const CallBranch *branch)
{
    const GArray *left_out[] = {branch->rest, branch->tests};
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++) {
        if (left_out[i]->len == 0)
            continue;
        g_autofree char *label = call_branch_fold_label(branch, left_out[i]);
        graph_model_add_fold(graph, call_branch_fold_key(branch, left_out[i]), label);
    }
}

static void add_tree(Graph *graph, const CallChoice *choice, const CallBranch *branch)
{
    if (!branch->children)
        return;
    uint32_t node = graph_find(graph, branch->key);
    for (unsigned i = 0; i < branch->children->len; i++) {
        const CallBranch *child = branch->children->pdata[i];
        GraphEdge arrow =
            arrow_to(node, add_box(graph, choice, child), branch->side, child->is_indirect);
        graph_add_edge(graph, arrow);
    }
    add_folds(graph, branch);
    for (unsigned i = 0; i < branch->children->len; i++)
        add_tree(graph, choice, branch->children->pdata[i]);
}

/* Each function once. `opened` gets the branches that were. */
static void add_boxes(Graph *graph, const CallChoice *choice, CallBranch *branch, GPtrArray *opened)
{
    if (branch->key < GRAPH_RECURSIVE)
        add_box(graph, choice, branch);
    if (branch->children)
        g_ptr_array_add(opened, branch);
    for (unsigned i = 0; branch->children && i < branch->children->len; i++)
        add_boxes(graph, choice, branch->children->pdata[i], opened);
}

static void drop_shown(const Graph *graph, GArray *left_out)
{
    for (unsigned i = left_out->len; i-- > 0;) {
        if (graph_find(graph, g_array_index(left_out, Neighbour, i).function) != GRAPH_NONE)
            g_array_remove_index(left_out, i);
    }
}

static void add_all_calls(Graph *graph, CallRanking *ranking, const CallChoice *choice)
{
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    add_boxes(graph, choice, choice->sides[CALLEES], opened);
    add_boxes(graph, choice, choice->sides[CALLERS], opened);
    for (uint32_t node = 0; node < graph->nodes->len; node++) {
        g_autoptr(GArray) callees =
            call_ranking_neighbours(ranking, (uint32_t)graph_node(graph, node)->key, CALLEES);
        for (unsigned i = 0; i < callees->len; i++) {
            const Neighbour *callee = &g_array_index(callees, Neighbour, i);
            uint32_t other = graph_find(graph, callee->function);
            if (other != GRAPH_NONE)
                graph_add_edge(graph, arrow_to(node, other, CALLEES, callee->is_indirect));
        }
    }
    for (unsigned i = 0; i < opened->len; i++) {
        const CallBranch *branch = opened->pdata[i];
        drop_shown(graph, branch->rest);
        drop_shown(graph, branch->tests);
        add_folds(graph, branch);
    }
    graph_mark_cycles(graph);
}

static Graph *build_calls(const GraphData *data, const GraphRequest *request)
{
    g_autoptr(CallRanking) ranking = call_ranking_new(data->overlay, data->indirect_calls);
    g_autoptr(CallChoice) choice = call_choice_new(data, ranking, request, title_width);
    Graph *graph = graph_new(true);
    graph->depth = choice->depth;
    graph->is_tree = !request->all_calls;
    if (graph->is_tree) {
        add_box(graph, choice, choice->sides[CALLEES]);
        add_tree(graph, choice, choice->sides[CALLEES]);
        add_tree(graph, choice, choice->sides[CALLERS]);
    } else {
        add_all_calls(graph, ranking, choice);
    }
    fill_cards(graph, data, ranking);
    return graph;
}

const GraphModel calls_graph_model = {.name = "calls",
                                      .default_extent = GRAPH_FITTING,
                                      .build = build_calls,
                                      .refresh = refresh_calls};
