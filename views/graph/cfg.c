/* The control-flow graph of one function, with its source in the blocks. */
#include "core/base/text.h"
#include "core/coverage/cases.h"
#include "views/draw/widgets.h"
#include "views/graph/cfg_cases.h"
#include "views/graph/excerpt.h"

#include <string.h>

enum {
    DEFAULT_EXTENT = 2,
    BLOCKS_PER_EXTENT = 40,
    CASES_WIDTH = sizeof "100 cases: # 10 # 10 # 10 # 10" - 1,
    TAG_WIDTH = sizeof "reachable 0.00" - 1,
};

uint32_t cfg_shown_block(const GraphData *data, uint32_t index)
{
    const Block *block = program_block(data->program, index);
    while (excerpt_is_empty(data, block))
        block = program_block(data->program, block->successors[0].to);
    return block->index;
}

BlockView cfg_block_view(const GraphData *data, const Block *block)
{
    const Function *function = program_function(data->program, block->function);
    BlockView view = *overlay_block(data->overlay, block->index);
    for (uint32_t i = 0; i < function->n_blocks && view.state == STATE_REACHABLE; i++) {
        uint32_t other = function->first_block + i;
        const BlockView *before = overlay_block(data->overlay, other);
        if (before->state == STATE_FRONTIER && cfg_shown_block(data, other) == block->index)
            view.state = STATE_FRONTIER;
    }
    return view;
}

/* Whether the statement on line `first` goes on to line `last`. */
static bool continues(const GraphData *data, const Function *function, uint32_t first,
                      uint32_t last)
{
    for (uint32_t line = first; line < last; line++) {
        if (strpbrk(sources_text(data->sources, function->file, line), ";{}"))
            return false;
    }
    return true;
}

uint32_t cfg_block_at_line(const GraphData *data, const Function *function, unsigned line)
{
    uint32_t before = function->first_block, before_line = function->line;
    uint32_t after = PROGRAM_NONE, after_line = UINT32_MAX;
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(data->program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_lines; j++) {
            if (block->lines[j] <= line && block->lines[j] > before_line) {
                before = block->index;
                before_line = block->lines[j];
            } else if (block->lines[j] > line && block->lines[j] < after_line) {
                after = block->index;
                after_line = block->lines[j];
            }
        }
    }
    if (after == PROGRAM_NONE || continues(data, function, before_line, line))
        return cfg_shown_block(data, before);
    return cfg_shown_block(data, after);
}

/* The blocks of one function, counted from its first. */
typedef struct {
    const GraphData *data;
    const Program *program;
    const Function *function;
    GArray **predecessors; /* of uint32_t; NULL for none */
    bool *chosen;
    GHashTable *folded_cases; /* see cfg_fold_cases() */
    bool *is_behind_fold;
} FunctionBlocks;

static uint32_t successor(const FunctionBlocks *blocks, uint32_t block, uint32_t nth)
{
    uint32_t first = blocks->function->first_block;
    const Block *source = program_block(blocks->program, first + block);
    return cfg_shown_block(blocks->data, source->successors[nth].to) - first;
}

static uint32_t successor_count(const FunctionBlocks *blocks, uint32_t block)
{
    return program_block(blocks->program, blocks->function->first_block + block)->n_successors;
}

static void find_predecessors(const FunctionBlocks *blocks)
{
    uint32_t first = blocks->function->first_block;
    for (uint32_t i = 0; i < blocks->function->n_blocks; i++) {
        if (cfg_shown_block(blocks->data, first + i) != first + i)
            continue;
        for (uint32_t j = 0; j < successor_count(blocks, i); j++) {
            GArray **list = &blocks->predecessors[successor(blocks, i, j)];
            if (!*list)
                *list = g_array_new(false, false, sizeof(uint32_t));
            g_array_append_val(*list, i);
        }
    }
}

typedef struct {
    uint32_t block;
    bool leads_to_centre;
} ChosenBlock;

static void choose(const FunctionBlocks *blocks, GArray *queue, ChosenBlock choice, unsigned budget)
{
    if (!blocks->chosen[choice.block] && !blocks->is_behind_fold[choice.block] &&
        queue->len < budget) {
        blocks->chosen[choice.block] = true;
        g_array_append_val(queue, choice);
    }
}

/* Nearest first. A block that many lead to, such as the one that returns, is near to everything,
 * so the walk goes backwards from blocks after the centre only when there is room to spare. */
static void choose_around(const FunctionBlocks *blocks, uint32_t centre, unsigned budget)
{
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(ChosenBlock));
    choose(blocks, queue, (ChosenBlock){centre, true}, budget);
    for (int thorough = 0; thorough < 2; thorough++) {
        for (unsigned i = 0; i < queue->len && queue->len < budget; i++) {
            ChosenBlock choice = g_array_index(queue, ChosenBlock, i);
            const GArray *before = NULL;
            if (thorough || choice.leads_to_centre)
                before = blocks->predecessors[choice.block];
            for (uint32_t j = 0; j < successor_count(blocks, choice.block); j++)
                choose(blocks, queue, (ChosenBlock){successor(blocks, choice.block, j), false},
                       budget);
            for (unsigned j = 0; before && j < before->len; j++)
                choose(blocks, queue, (ChosenBlock){g_array_index(before, uint32_t, j), true},
                       budget);
        }
    }
}

static GraphEdge look_of_edge(const GraphData *data, const Edge *edge)
{
    /* The compiler leaves a scope with cleanups through a switch, whose numbers say nothing. */
    bool is_case = edge->kind == EDGE_CASE || edge->kind == EDGE_DEFAULT;
    if (is_case && !program_is_switch(data->program, program_block(data->program, edge->from)))
        return (GraphEdge){.fans_out = true};
    switch (edge->kind) {
    case EDGE_TRUE:
        return (GraphEdge){.label = g_strdup("T"), .style = ROLE_GOOD};
    case EDGE_FALSE:
        return (GraphEdge){.label = g_strdup("F"), .style = ROLE_BAD};
    case EDGE_CASE:
        return (GraphEdge){.label = excerpt_cases(data, edge), .fans_out = true};
    case EDGE_DEFAULT:
        return (GraphEdge){.label = g_strdup("default"), .fans_out = true};
    case EDGE_EXCEPTION:
        return (GraphEdge){.label = g_strdup("E")};
    case EDGE_COMPUTED:
        return (GraphEdge){.fans_out = true};
    case EDGE_JUMP:
        break;
    }
    return (GraphEdge){0};
}

static GraphEdge arrow_for(const GraphData *data, const Edge *edge, uint32_t from, uint32_t to)
{
    GraphEdge arrow = look_of_edge(data, edge);
    arrow.key = edge->index;
    arrow.from = from;
    arrow.to = to;
    return arrow;
}

static void add_fold(Graph *graph, uint32_t node, uint64_t bits, unsigned count, const char *noun)
{
    g_autofree char *label = g_strdup_printf("+%u %s%s", count, noun, text_plural(count));
    graph_model_add_fold(graph, graph_node(graph, node)->key | bits, label);
}

/* The fold takes the place of the one arrow that is missing, if it is only one. */
static void add_arrows(Graph *graph, const FunctionBlocks *blocks, uint32_t node)
{
    uint32_t first = blocks->function->first_block;
    const Block *block = program_block(blocks->program, (uint32_t)graph_node(graph, node)->key);
    const Edge *missing = NULL;
    unsigned n_missing = 0, n_cases = 0;
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        uint32_t to = graph_find(graph, first + successor(blocks, block->index - first, i));
        if (g_hash_table_contains(blocks->folded_cases, edge)) {
            n_cases += cases_count(edge);
        } else if (to == GRAPH_NONE) {
            missing = edge;
            n_missing++;
        } else {
            graph_add_edge(graph, arrow_for(blocks->data, edge, node, to));
        }
    }
    if (n_cases > 0)
        add_fold(graph, node, GRAPH_FOLD_AFTER | GRAPH_FOLD_CASES, n_cases, "case");
    if (n_missing > 0)
        add_fold(graph, node, GRAPH_FOLD_AFTER, n_missing, "block");
    if (n_missing == 1) {
        GraphEdge *fold = graph_edge(graph, graph->edges->len - 1);
        *fold = arrow_for(blocks->data, missing, node, fold->to);
    }
}

static void add_fold_before(Graph *graph, const FunctionBlocks *blocks, uint32_t node)
{
    const GArray *before =
        blocks->predecessors[graph_node(graph, node)->key - blocks->function->first_block];
    unsigned missing = 0;
    for (unsigned i = 0; before && i < before->len; i++)
        missing += !blocks->chosen[g_array_index(before, uint32_t, i)];
    if (missing > 0)
        add_fold(graph, node, GRAPH_FOLD_BEFORE, missing, "block");
}

static bool has_finding(const GraphData *data, const Block *block)
{
    const Function *function = program_function(data->program, block->function);
    for (uint32_t i = 0; i < block->n_lines; i++) {
        if (graph_model_findings_at(data, function, block->lines[i]))
            return true;
    }
    return false;
}

static void fill_captions(GraphNode *node, const GraphData *data)
{
    const Block *block = program_block(data->program, (uint32_t)node->key);
    BlockView view = cfg_block_view(data, block);
    const StateLook *look = look_of_code(view.state, view.is_bypassed);
    Card *card = &node->card;
    Page *body = g_ptr_array_ref(card->body);
    card_reset(card);
    g_ptr_array_unref(card->body);
    *card = (Card){card->title, card->tag, body, look->style, look->border};
    if (node->height == 1)
        line_add(card->title, look->style, "%s ", look->glyph);
    line_add(card->title, node->height == 1 ? look->style : ROLE_PLACE, ":%u", block->line);
    if (has_finding(data, block))
        line_add_text(card->title, ROLE_BAD | STYLE_BOLD, " ✗");
    if (view.check)
        line_add(card->title, look_of_check(view.check)->style | STYLE_BOLD, " %s",
                 look_of_check(view.check)->glyph);
    line_add_text(card->tag, look->style,
                  view.check >= CHECK_MARK_BYPASSED_CHECKSUM ? "bypassed" : look->word);
    if (view.weight > 0)
        widget_weight(line_add_text(card->tag, look->style, " "), look->style, view.weight);
    if (body->len > 0 && cfg_is_large_switch(data->program, block)) {
        g_ptr_array_set_size(body, (int)body->len - 1);
        widget_cases(page_line(body), data->overlay, block);
    }
}

static bool is_covered(const GraphData *data, uint32_t block)
{
    return overlay_block(data->overlay, block)->state >= STATE_GAINED;
}

static void refresh_cfg(Graph *graph, const GraphData *data)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        if (!graph_model_is_fold(graph_node(graph, i)->key))
            fill_captions(graph_node(graph, i), data);
    }
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        GraphEdge *arrow = graph_edge(graph, i);
        const Edge *edge = NULL;
        if (arrow->key != GRAPH_NONE)
            edge = program_edge(data->program, arrow->key);
        arrow->untaken = edge && is_covered(data, edge->from) && !is_covered(data, edge->to);
    }
}

/* With room for any state, since the size must hold when that changes. */
static void add_block(Graph *graph, const GraphData *data, uint32_t block, bool compact)
{
    GraphNode *node = graph_node(graph, graph_add_node(graph, block));
    node->height = compact ? 1 : 3;
    fill_captions(node, data);
    node->width = line_width(node->card.title) + (compact ? 4 : TAG_WIDTH + 7);
    if (compact)
        return;
    const Page *body = node->card.body;
    excerpt_fill(node->card.body, data, program_block(data->program, block));
    if (cfg_is_large_switch(data->program, program_block(data->program, block))) {
        widget_cases(page_line(node->card.body), data->overlay,
                     program_block(data->program, block));
        node->width = MAX(node->width, CASES_WIDTH + 4);
    }
    node->height = (int)body->len + 2;
    for (unsigned i = 0; i < body->len; i++)
        node->width = MAX(node->width, MIN(line_width(body->pdata[i]), EXCERPT_WIDTH) + 4);
}

static Graph *build_cfg(const GraphData *data, const GraphRequest *request)
{
    const Block *centre = program_block(data->program, (uint32_t)request->centre);
    const Function *function = program_function(data->program, centre->function);
    g_autofree GArray **predecessors = g_new0(GArray *, function->n_blocks);
    g_autofree bool *chosen = g_new0(bool, function->n_blocks);
    g_autofree bool *is_behind_fold = g_new0(bool, function->n_blocks);
    g_autoptr(GHashTable) folded_cases = NULL;
    if (request->extent <= DEFAULT_EXTENT)
        folded_cases = cfg_fold_cases(data, centre, is_behind_fold);
    else
        folded_cases = g_hash_table_new(NULL, NULL);
    const FunctionBlocks blocks = {data,   data->program, function,      predecessors,
                                   chosen, folded_cases,  is_behind_fold};
    find_predecessors(&blocks);
    unsigned budget = G_MAXINT;
    if (request->extent != GRAPH_WHOLE)
        budget = request->extent * BLOCKS_PER_EXTENT;
    choose_around(&blocks, centre->index - function->first_block, budget);

    Graph *graph = graph_new(false);
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        if (chosen[i])
            add_block(graph, data, function->first_block + i, request->compact);
    }
    for (uint32_t i = 0, count = graph->nodes->len; i < count; i++) {
        add_arrows(graph, &blocks, i);
        add_fold_before(graph, &blocks, i);
    }
    for (uint32_t i = 0; i < function->n_blocks; i++)
        g_clear_pointer(&predecessors[i], g_array_unref);
    graph_mark_cycles(graph);
    refresh_cfg(graph, data);
    return graph;
}

const GraphModel cfg_graph_model = {
    .name = "cfg", .default_extent = DEFAULT_EXTENT, .build = build_cfg, .refresh = refresh_cfg};
