#include "views/graph/graph_model.h"

#include "core/base/text.h"
#include "core/findings/record/finding.h"

#include <string.h>

bool graph_model_is_fold(uint64_t key)
{
    return key & (GRAPH_FOLD_AFTER | GRAPH_FOLD_BEFORE);
}

void graph_model_add_fold(Graph *graph, uint32_t node, uint64_t side, unsigned count,
                          const char *noun)
{
    uint32_t index = graph_add_node(graph, graph_node(graph, node)->key | side);
    GraphNode *fold = graph_node(graph, index);
    line_add(fold->card.title, ROLE_FAINT, "+%u %s%s", count, noun, text_plural(count));
    fold->card.style = ROLE_FAINT;
    fold->width = line_width(fold->card.title) + 2;
    fold->height = 1;
    GraphEdge edge = {.from = node, .to = index, .key = GRAPH_NONE, .fans_out = graph->sideways};
    if (side != GRAPH_FOLD_AFTER) {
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
