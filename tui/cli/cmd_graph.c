#include "core/base/error.h"
#include "core/findings/record/finding.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"
#include "tui/terminal.h"
#include "views/graph/dot.h"
#include "views/graph/graph_model.h"
#include "views/graph/paint.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_DEPTH = 2,
    COLUMNS_OF_A_FILE = 120,
    ROWS_OF_A_FILE = 40
};

static char *format;
static char *point;
static gint64 seed;
static int depth = -1;
static gboolean compact;
static gboolean all_calls;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (the default), dot or svg", "FORMAT"},
    {"depth", 0, 0, G_OPTION_ARG_INT, &depth,
     "calls to follow each way (as many as fit); 0 for all, with nothing folded", "N"},
    {"all-calls", 0, 0, G_OPTION_ARG_NONE, &all_calls,
     "draw every call between the functions, as dot and svg do", NULL},
    {"point", 0, 0, G_OPTION_ARG_STRING, &point, "show the coverage of this point alone", "FUNC"},
    {"seed", 0, 0, G_OPTION_ARG_INT64, &seed, "show the path of this seed alone", "SEED"},
    {"compact", 0, 0, G_OPTION_ARG_NONE, &compact, "one line for each node", NULL},
    {0},
};

static bool check_usage(const char *kind, GError **error)
{
    static const char *const formats[] = {"text", "dot", "svg", NULL};
    if (!g_str_equal(kind, calls_graph_model.name) && !g_str_equal(kind, cfg_graph_model.name))
        return error_set(error, VIVO_ERROR_USAGE, "there is no graph \"%s\"; use calls or cfg",
                         kind);
    if (format && !g_strv_contains(formats, format))
        return error_set(error, VIVO_ERROR_USAGE, "there is no format \"%s\"; use text, dot or svg",
                         format);
    if (depth < -1)
        return error_set(error, VIVO_ERROR_USAGE, "--depth takes 0 or more");
    return true;
}

static char *render(const Graph *graph, const char *name, Task *task, GError **error)
{
    if (!g_strcmp0(format, "dot"))
        return dot_describe(graph, name);
    if (!g_strcmp0(format, "svg"))
        return dot_render_svg(graph, name, task, error);
    g_autoptr(Layout) layout = layout_new(graph, task, error);
    return layout ? paint_text(graph, layout, terminal_needs_ascii()) : NULL;
}

static GraphRequest request_calls(const Function *function)
{
    GraphRequest request = {.centre = function->index, .extent = depth, .compact = compact};
    request.all_calls = all_calls || depth == 0 || (format && !g_str_equal(format, "text"));
    if (depth == 0)
        request.extent = GRAPH_WHOLE;
    else if (depth < 0)
        request.extent = request.all_calls ? DEFAULT_DEPTH : GRAPH_FITTING;
    if (request.all_calls)
        return request;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row < 2)
        size = (struct winsize){.ws_col = COLUMNS_OF_A_FILE, .ws_row = ROWS_OF_A_FILE};
    request.width = size.ws_col;
    request.height = size.ws_row - 1;
    return request;
}

static bool print_graph(const Invocation *call, const GraphData *data, GError **error)
{
    const Function *function = program_find(data->program, call->argv[1], error);
    if (!function)
        return false;
    const GraphModel *model = &cfg_graph_model;
    GraphRequest request = {
        .centre = function->first_block, .extent = GRAPH_WHOLE, .compact = compact};
    if (g_str_equal(call->argv[0], calls_graph_model.name)) {
        model = &calls_graph_model;
        request = request_calls(function);
    }
    g_autoptr(Graph) graph = model->build(data, &request);
    g_autofree char *text = render(graph, function->display_name, call->task, error);
    if (text)
        output_line("%s", g_strchomp(text));
    return text != NULL;
}

static bool run(Invocation *call, GError **error)
{
    if (!check_usage(call->argv[0], error))
        return false;
    g_autoptr(CoverageCommand) command = coverage_command_open(call, point, error);
    if (!command)
        return false;
    g_autoptr(GPtrArray) findings = findings_list(command->store, NULL, error);
    if (!findings)
        return false;
    if (seed && !reach_seed_point(command->reach, seed))
        return error_set(error, VIVO_ERROR_USAGE,
                         "there is no seed %" G_GINT64_FORMAT "; `vivo seeds FUNC` lists them",
                         seed);
    g_autoptr(Overlay) overlay =
        seed ? overlay_new_seed(command->reach, seed) : overlay_new(command->reach, command->point);
    g_autoptr(Sources) sources = sources_new(target_tree(command->target));
    const GraphData data = {.program = target_program(command->target),
                            .sources = sources,
                            .overlay = overlay,
                            .indirect_calls = reach_indirect_calls(command->reach),
                            .config = command->config,
                            .findings = findings};
    return print_graph(call, &data, error);
}

const Command command_graph = {
    .name = "graph",
    .usage = "calls|cfg FUNC [--format text|dot|svg]",
    .summary = "print a function's call graph or control-flow graph, with coverage",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .run = run,
};
