#include "views/graph/dot.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/base/text.h"

#include <cgraph.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    POINTS_PER_CELL = 4, /* dot counts in whole points, and refuses distances over 65535 */
    POINTS_PER_INCH = 72,
    LARGE_GRAPH = 400, /* nodes from which dot gets fewer rounds to improve a layout */
};

/* cgraph keeps state in globals. */
G_LOCK_DEFINE_STATIC(cgraph);

static int append_output(void *channel, const char *text)
{
    g_string_append(channel, text);
    return 0;
}

static int flush_output(void *channel G_GNUC_UNUSED)
{
    return 0;
}

static Agraph_t *begin_graph(const char *name)
{
    static Agiodisc_t output = {.putstr = append_output, .flush = flush_output};
    static Agdisc_t discipline;
    G_LOCK(cgraph);
    discipline = AgDefaultDisc;
    discipline.io = &output;
    return agopen((char *)name, Agdirected, &discipline);
}

static char *end_graph(Agraph_t *graph)
{
    GString *text = g_string_new(NULL);
    agwrite(graph, text);
    agclose(graph);
    G_UNLOCK(cgraph);
    return g_string_free(text, false);
}

static void set_default(Agraph_t *graph, int kind, const char *name, const char *value)
{
    agattr(graph, kind, (char *)name, (char *)value);
}

static void set(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, (char *)"");
}

static Agnode_t *node_at(Agraph_t *graph, uint32_t index)
{
    char name[16];
    g_snprintf(name, sizeof name, "n%u", index);
    return agnode(graph, name, true);
}

static Agedge_t *add_edge(Agraph_t *graph, uint32_t from, uint32_t to)
{
    Agnode_t *tail = node_at(graph, from);
    return agedge(graph, tail, node_at(graph, to), NULL, true);
}

/* Through files in memory, so that nothing is left behind if vivo is killed. */
static char *run_dot(const char *format, const char *source, Task *task, GError **error)
{
    g_autofree char *program = g_find_program_in_path("dot");
    if (!program) {
        error_set(error, VIVO_ERROR_ENVIRONMENT, "dot is not in PATH; install graphviz");
        return NULL;
    }
    g_auto(AutoFd) input = memfd_create("graph", MFD_CLOEXEC);
    g_auto(AutoFd) result = memfd_create("result", MFD_CLOEXEC);
    if (input < 0 || result < 0 || !files_write_all(input, source, strlen(source)) ||
        lseek(input, 0, SEEK_SET) != 0) {
        error_set_errno(error, "cannot pass a graph to dot");
        return NULL;
    }
    const ProcessFd fds[] = {{input, STDIN_FILENO}, {result, STDOUT_FILENO}};
    const ProcessSpec spec = {.argv = (const char *const[]){program, "-T", format, NULL},
                              .fds = fds,
                              .fd_count = G_N_ELEMENTS(fds),
                              .no_core_dumps = true};
    g_autofree char *complaints = NULL;
    ProcessStatus status;
    if (!process_run(&spec, task, &status, &complaints, error))
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", result);
    if (process_status_ok(&status))
        return files_read(path, NULL, error);
    g_autofree char *how = process_status_describe(&status);
    g_autofree char *last = text_last_lines(complaints, 1);
    error_set(error, VIVO_ERROR_ENVIRONMENT, "Graphviz's dot %s (%s); try a smaller graph", how,
              last);
    return NULL;
}

static char *describe_skeleton(const GArray *nodes, const GArray *links, bool ranks_only)
{
    Agraph_t *graph = begin_graph("skeleton");
    set_default(graph, AGRAPH, "splines", "none");
    set_default(graph, AGRAPH, "nodesep", "0.02");
    if (ranks_only) {
        set_default(graph, AGRAPH, "nslimit", "0");
        set_default(graph, AGRAPH, "mclimit", "0.01");
    } else if (nodes->len > LARGE_GRAPH) {
        set_default(graph, AGRAPH, "nslimit", "1");
        set_default(graph, AGRAPH, "mclimit", "0.3");
    }
    set_default(graph, AGNODE, "label", "");
    set_default(graph, AGNODE, "shape", "box");
    set_default(graph, AGNODE, "fixedsize", "true");
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    for (uint32_t i = 0; i < nodes->len; i++) {
        /* The least nodesep adds one point. */
        double points = g_array_index(nodes, DotNode, i).width * POINTS_PER_CELL - 1;
        g_ascii_formatd(number, sizeof number, "%.4f", points / POINTS_PER_INCH);
        set(node_at(graph, i), "width", number);
    }
    for (uint32_t i = 0; i < links->len; i++) {
        const DotLink *link = &g_array_index(links, DotLink, i);
        g_snprintf(number, sizeof number, "%d", link->weight);
        set(add_edge(graph, link->upper, link->lower), "weight", number);
    }
    return end_graph(graph);
}

/* Reads "node NAME X Y ..." lines. All nodes are half an inch high and ranks are half an inch
 * apart, so a rank is a whole number of inches below the top. */
static bool read_places(GArray *nodes, const char *plain, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    unsigned found = 0;
    int top = 0;
    for (size_t i = 0; lines[i]; i++) {
        if (!g_str_has_prefix(lines[i], "node n"))
            continue;
        char *at = lines[i] + strlen("node n");
        uint64_t index = g_ascii_strtoull(at, &at, 10);
        if (index >= nodes->len)
            continue;
        DotNode *node = &g_array_index(nodes, DotNode, index);
        node->centre = g_ascii_strtod(at, &at) * POINTS_PER_INCH / POINTS_PER_CELL;
        node->rank = (int)lround(g_ascii_strtod(at, NULL) - 0.25);
        top = MAX(top, node->rank);
        found++;
    }
    for (unsigned i = 0; i < nodes->len; i++)
        g_array_index(nodes, DotNode, i).rank = top - g_array_index(nodes, DotNode, i).rank;
    if (found == nodes->len)
        return true;
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "Graphviz's dot placed %u of %u nodes; check it with `dot -V`", found,
                     nodes->len);
}

bool dot_place(GArray *nodes, const GArray *links, bool ranks_only, Task *task, GError **error)
{
    g_autofree char *source = describe_skeleton(nodes, links, ranks_only);
    g_autofree char *plain = run_dot("plain", source, task, error);
    return plain && read_places(nodes, plain, error);
}

/* In a label, a backslash begins an escape and an ampersand an entity. */
static void append_label(GString *label, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '&')
            g_string_append(label, "&amp;");
        else if (*at == '\\')
            g_string_append(label, "\\\\");
        else
            g_string_append_c(label, *at);
    }
}

static const char *colour_of(Style style)
{
    static const char *const colours[ROLE_COUNT] = {
        [ROLE_FAINT] = "gray55",    [ROLE_GOOD] = "green4",          [ROLE_BAD] = "red3",
        [ROLE_HOST] = "royalblue3", [ROLE_FRONTIER] = "darkorange2", [ROLE_GAINED] = "green4",
        [ROLE_LOOP] = "purple3",
    };
    const char *colour = colours[style & STYLE_ROLE_MASK];
    return colour ? colour : "black";
}

static void describe_node(Agnode_t *node, const Card *card)
{
    g_autoptr(GString) label = g_string_new(NULL);
    append_label(label, card->title->text->str);
    if (card->tag->text->len)
        g_string_append(label, "  ");
    append_label(label, card->tag->text->str);
    g_string_append(label, "\\l");
    for (unsigned i = 0; i < card->body->len; i++) {
        append_label(label, ((const Line *)card->body->pdata[i])->text->str);
        g_string_append(label, "\\l");
    }
    set(node, "label", label->str);
    set(node, "color", colour_of(card->style));
    if (card->border == BORDER_DASHED)
        set(node, "style", "dashed");
    if (card->border == BORDER_DOUBLE)
        set(node, "peripheries", "2");
}

static void describe_edge(Agraph_t *dot, const GraphEdge *edge)
{
    Agedge_t *arrow = add_edge(dot, edge->from, edge->to);
    set(arrow, "color", colour_of(edge->style));
    if (edge->dashed || edge->untaken)
        set(arrow, "style", "dashed");
    if (edge->backward)
        set(arrow, "penwidth", "2");
    if (edge->label) {
        g_autoptr(GString) label = g_string_new(NULL);
        append_label(label, edge->label);
        set(arrow, "label", label->str);
    }
}

char *dot_describe(const Graph *graph, const char *name)
{
    g_autofree char *plain_name =
        g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".:", '_');
    Agraph_t *dot = begin_graph(plain_name);
    set_default(dot, AGRAPH, "rankdir", graph->sideways ? "LR" : "TB");
    set_default(dot, AGNODE, "shape", "box");
    set_default(dot, AGNODE, "fontname", "monospace");
    set_default(dot, AGEDGE, "fontname", "monospace");
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        describe_node(node_at(dot, i), &graph_node(graph, i)->card);
    for (uint32_t i = 0; i < graph->edges->len; i++)
        describe_edge(dot, graph_edge(graph, i));
    return end_graph(dot);
}

char *dot_render_svg(const Graph *graph, const char *name, Task *task, GError **error)
{
    g_autofree char *source = dot_describe(graph, name);
    return run_dot("svg", source, task, error);
}
