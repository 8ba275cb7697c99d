#include "core/base/error.h"
#include "core/coverage/call_tree.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"
#include "views/draw/widgets.h"

enum {
    MOST_LISTED = 12,
    MOST_ROWS = 20000
};

static char *point;
static int depth = 1;
static gboolean all;

/* The calls that lead to a row, which the rest's own rows do not add to. */
static int calls_to(const CallRow *row)
{
    int calls = 0;
    for (; row; row = row->parent)
        calls += row->kind == CALL_ROW_FUNCTION;
    return calls;
}

static bool unfold_tree(CallTree *tree, CallRanking *ranking, bool with_rest, GError **error)
{
    const GPtrArray *rows = call_tree_rows(tree);
    for (unsigned i = 0; i < rows->len; i++) {
        CallRow *row = rows->pdata[i];
        if (row->kind == CALL_ROW_REST ? with_rest : calls_to(row) < depth)
            call_tree_unfold(tree, ranking, row);
        if (rows->len > MOST_ROWS && depth > 1)
            return error_set(error, VIVO_ERROR_USAGE,
                             "the tree has more than %d rows; give a smaller --depth", MOST_ROWS);
    }
    return true;
}

static const char *state_of(const FunctionView *view)
{
    return look_of_state(view->state)->word;
}

static json_t *function_to_json(CallRanking *ranking, uint32_t index)
{
    const Overlay *overlay = call_ranking_overlay(ranking);
    const Function *function = program_function(overlay_program(overlay), index);
    const FunctionView *view = overlay_function(overlay, index);
    CallTotals totals = call_ranking_totals(ranking, index);
    return json_pack(
        "{so so si ss si si si si sf}", "name", output_json_text(function->display_name), "file",
        output_json_text(function->file), "line", function->line, "state", state_of(view), "blocks",
        function->n_blocks, "covered", view->covered, "hidden",
        call_ranking_hidden_in(ranking, index), "total", totals.uncovered, "weight", totals.weight);
}

static const char *side_key(const CallRow *row)
{
    return row->side == CALLERS ? "callers" : "callees";
}

static json_t *add_children(json_t *list, CallRanking *ranking, const CallRow *parent)
{
    for (unsigned i = 0; parent->children && i < parent->children->len; i++) {
        const CallRow *row = parent->children->pdata[i];
        if (row->kind == CALL_ROW_REST) {
            add_children(list, ranking, row);
            continue;
        }
        json_t *object = function_to_json(ranking, row->call.function);
        json_object_update_new(object, json_pack("{sb sb}", "indirect", row->call.is_indirect,
                                                 "recursive", row->is_recursive));
        if (row->children)
            json_object_set_new(object, side_key(row), add_children(json_array(), ranking, row));
        json_array_append_new(list, object);
    }
    return list;
}

static void print_json(const CallTree *tree, CallRanking *ranking, const Function *function)
{
    json_t *root = function_to_json(ranking, function->index);
    const GPtrArray *rows = call_tree_rows(tree);
    for (unsigned i = 0; i < rows->len; i++) {
        const CallRow *row = rows->pdata[i];
        if (row->kind == CALL_ROW_SIDE)
            json_object_set_new(root, side_key(row), add_children(json_array(), ranking, row));
    }
    output_json(root);
}

static void add_row(Table *table, CallRanking *ranking, const CallRow *row)
{
    const Overlay *overlay = call_ranking_overlay(ranking);
    const Program *program = overlay_program(overlay);
    g_autofree char *label = call_row_label(row, program);
    table_cell(table, "%*s%s%s%s%s", (int)row->depth * 2, "",
               row->kind == CALL_ROW_REST ? "+ " : "", label,
               row->call.is_indirect ? " (indirect)" : "", row->is_recursive ? " (recursive)" : "");
    if (row->kind == CALL_ROW_SIDE || row->kind == CALL_ROW_REST) {
        table_end_row(table);
        return;
    }
    const FunctionView *view = overlay_function(overlay, row->call.function);
    CallTotals totals = call_ranking_totals(ranking, row->call.function);
    table_cell(table, "%s", state_of(view));
    table_cell(table, "%u/%u", view->covered,
               program_function(program, row->call.function)->n_blocks);
    table_cell(table, "%u", call_ranking_hidden_in(ranking, row->call.function));
    table_cell(table, "%u", totals.uncovered);
    table_cell(table, "%.2f", totals.weight);
}

static void print_table(const CallTree *tree, CallRanking *ranking)
{
    g_autoptr(Table) table =
        table_new("FUNCTION", "STATE", ">BLOCKS", ">HIDDEN", ">TOTAL", ">WEIGHT", NULL);
    const GPtrArray *rows = call_tree_rows(tree);
    for (unsigned i = 0; i < rows->len; i++)
        add_row(table, ranking, rows->pdata[i]);
    table_print(table);
}

static bool run_calls(Invocation *call, GError **error)
{
    if (depth < 1)
        return error_set(error, VIVO_ERROR_USAGE, "--depth takes 1 or more");
    g_autoptr(CoverageCommand) command = coverage_command_open(call, point, error);
    if (!command)
        return false;
    const Function *function = program_find(reach_program(command->reach), call->argv[0], error);
    if (!function)
        return false;
    g_autoptr(Overlay) overlay = overlay_new(command->reach, command->point);
    g_autoptr(CallRanking) ranking =
        call_ranking_new(overlay, reach_indirect_calls(command->reach));
    g_autoptr(CallTree) tree = call_tree_new(ranking, function->index, MOST_LISTED);
    if (!unfold_tree(tree, ranking, all || call->json, error))
        return false;
    if (call->json)
        print_json(tree, ranking, function);
    else
        print_table(tree, ranking);
    return true;
}

static const GOptionEntry options[] = {
    {"depth", 0, 0, G_OPTION_ARG_INT, &depth, "calls to follow each way (1)", "N"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "also list tests, and the rest that is folded", NULL},
    {"point", 0, 0, G_OPTION_ARG_STRING, &point, "show the coverage of this point alone", "FUNC"},
    {0},
};

const Command command_calls = {
    .name = "calls",
    .usage = "FUNC [--depth N] [--all]",
    .summary = "list a function's callees and callers as a tree, with coverage",
    .details =
        "BLOCKS is covered/all. HIDDEN counts the uncovered blocks behind the function's own\n"
        "branches, and TOTAL all that are within reach through it. Each level is in the order of\n"
        "WEIGHT, but callers that have made the call come first.",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .json = true,
    .run = run_calls,
};
