/* The Call graph view. Its nodes are functions. */
#include "views/screens/graphs.h"
#include "views/screens/screens.h"

enum {
    DEEPEST = 8
};

typedef struct {
    Graphs graphs;
    unsigned indirect_calls; /* how many were known */
} Calls;

static int deepen(int depth, int steps)
{
    return CLAMP(depth + steps, 1, DEEPEST);
}

static uint32_t the_centre(const Session *session G_GNUC_UNUSED, uint32_t centre,
                           bool last G_GNUC_UNUSED)
{
    return centre;
}

static uint32_t all_functions(const Program *program, uint32_t selected G_GNUC_UNUSED,
                              uint32_t *first)
{
    *first = 0;
    return program_n_functions(program);
}

static bool name_matches(const Session *session, uint32_t node, const char *needle)
{
    return view_text_has(program_function(session->program, node)->display_name, needle);
}

static uint32_t the_function(const Session *session G_GNUC_UNUSED, const Function *function,
                             unsigned line G_GNUC_UNUSED)
{
    return function->index;
}

static void enter_function(View *view, uint32_t node)
{
    if (node != ((const Graphs *)view_state(view))->place.centre)
        graphs_go_into(view, node);
    else
        workbench_open(view_workbench(view), &cfg_view, NULL);
}

static void add_depth(View *view, const Function *centre G_GNUC_UNUSED, Line *title)
{
    const Graphs *graphs = view_state(view);
    if (graphs->extent != GRAPH_FITTING)
        line_add(title, ROLE_FAINT, "  depth %d", graphs->extent);
    if (graphs->all_calls)
        line_add_text(title, ROLE_FAINT, "  all calls");
}

static void describe_node(Line *line, const Session *session, uint32_t node)
{
    describe_function(line, session, program_function(session->program, node));
}

static void load_calls(View *view, Changes changes)
{
    static const GraphKind kind = {
        .model = &calls_graph_model,
        .function_of = program_function,
        .widen = deepen,
        .end = the_centre,
        .searched = all_functions,
        .matches = name_matches,
        .at_line = the_function,
        .enter = enter_function,
        .add_to_title = add_depth,
        .describe = describe_node,
    };
    Calls *calls = view_state(view);
    unsigned known = calls->indirect_calls;
    calls->indirect_calls = view_session(view)->indirect_calls->len;
    graphs_load(view, &kind, changes);
    /* A new mark makes a title longer, and a new indirect call adds an arrow. */
    if (calls->indirect_calls != known || changes & (CHANGED_CONFIG | CHANGED_FINDINGS))
        graphs_redraw(view);
}

static void follow_function(View *view, const Selection *selection)
{
    ((Graphs *)view_state(view))->entered = 0;
    if (selection->function)
        graphs_go_to(view, selection->function->index);
}

static void function_selection(View *view, Selection *selection)
{
    if (!((const Graphs *)view_state(view))->placed)
        return;
    const Function *function =
        program_function(view_session(view)->program, (uint32_t)graphs_selected(view));
    selection_set_function(selection, function);
}

void calls_toggle_all(View *view)
{
    Graphs *graphs = view_state(view);
    graphs->all_calls = !graphs->all_calls;
    graphs_redraw(view);
}

const ViewOps calls_view = {
    .name = "Calls",
    .short_name = "Calls",
    .scope = SCOPE_CALLS,
    .hints = "enter=go in,call-tree=tree,wider=deeper,zoom,previous-place=back,tag,overlay,"
             "all-calls=all calls,search",
    .state_size = sizeof(Calls),
    .load = load_calls,
    .follow = follow_function,
    .selection = function_selection,
    GRAPHS_OPERATIONS,
};
