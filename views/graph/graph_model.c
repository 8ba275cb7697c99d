#include "views/graph/graph_model.h"

#include "core/findings/record/finding.h"

#include <string.h>

bool graph_model_is_fold(uint64_t key)
{
    return key & (GRAPH_FOLD_AFTER | GRAPH_FOLD_BEFORE);
}

uint64_t graph_model_owner(uint64_t key)
{
    return key & ~(GRAPH_FOLD_AFTER | GRAPH_FOLD_BEFORE | GRAPH_FOLD_TESTS | GRAPH_FOLD_CASES);
}

void graph_model_add_fold(Graph *graph, uint64_t key, const char *label)
{
    uint32_t node = graph_find(graph, graph_model_owner(key));
    uint32_t index = graph_add_node(graph, key);
    GraphNode *fold = graph_node(graph, index);
    line_add_text(fold->card.title, ROLE_FAINT, label);
    fold->card.style = ROLE_FAINT;
    fold->width = line_width(fold->card.title) + 2;
    fold->height = 1;
    GraphEdge edge = {.from = node, .to = index, .key = GRAPH_NONE, .fans_out = graph->sideways};
    if (key & GRAPH_FOLD_BEFORE) {
        edge.from = index;
        edge.to = node;
    }
    graph_add_edge(graph, edge);
}

const ConfigPoint *graph_model_point_of(const Config *config, const Program *program,
                                        const Function *function)
{
    for (size_t i = 0; i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        if (program_find(program, point->name, NULL) == function)
            return point;
    }
    return NULL;
}

unsigned graph_model_findings_at(const GraphData *data, const Function *function, unsigned line)
{
    const GPtrArray *findings = data->findings;
    unsigned count = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->state != FINDING_OPEN || g_strcmp0(finding->file, function->file) != 0 ||
            (line && finding->line != line))
            continue;
        count += program_find_in(data->program, finding->function, finding->file) == function;
    }
    return count;
}
