#include "core/coverage/call_tree.h"

#include "core/base/text.h"

/* What the rest unfolds to at a time. */
#define MOST_OF_THE_REST 200

struct CallTree {
    GPtrArray *top; /* the root and the two headings */
    GPtrArray *rows;
    unsigned most_listed;
    uint64_t last_id;
};

static void free_row(void *row)
{
    g_clear_pointer(&((CallRow *)row)->children, g_ptr_array_unref);
    g_free(row);
}

static void add_row(CallTree *tree, GPtrArray *rows, CallRow row)
{
    row.id = ++tree->last_id;
    if (row.parent) {
        row.side = row.parent->side;
        row.depth = row.parent->depth + 1;
    }
    g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
}

static void list_rows(CallTree *tree, const GPtrArray *rows)
{
    for (unsigned i = 0; rows && i < rows->len; i++) {
        g_ptr_array_add(tree->rows, rows->pdata[i]);
        list_rows(tree, ((const CallRow *)rows->pdata[i])->children);
    }
}

static void list_all_rows(CallTree *tree)
{
    g_ptr_array_set_size(tree->rows, 0);
    list_rows(tree, tree->top);
}

static void add_function(CallTree *tree, CallRanking *ranking, CallRow *parent, Neighbour call)
{
    CallRow row = {.kind = CALL_ROW_FUNCTION, .side = parent->side, .call = call, .parent = parent};
    for (const CallRow *above = parent; above; above = above->parent)
        row.is_recursive |= above->call.function == call.function;
    if (!row.is_recursive)
        row.count = call_ranking_count_neighbours(ranking, call.function, row.side);
    add_row(tree, parent->children, row);
}

/* How many of the neighbours of one kind get rows of their own. Those out of reach do so only if
 * nothing came before them, and no row stands for just one. */
static unsigned count_listed(const CallTree *tree, const CallRow *parent, NeighbourKind kind,
                             unsigned count)
{
    unsigned most = tree->most_listed;
    if (parent->kind == CALL_ROW_REST)
        most = MOST_OF_THE_REST;
    else if (kind == NEIGHBOUR_TEST || (kind != NEIGHBOUR_LIVE && parent->children->len > 0))
        most = 0;
    return count <= most + 1 ? count : most;
}

static void add_kind(CallTree *tree, CallRanking *ranking, CallRow *parent, const GArray *found,
                     NeighbourKind kind)
{
    const Neighbour *all = (const Neighbour *)found->data;
    unsigned first = 0, end;
    while (first < found->len && all[first].kind < kind)
        first++;
    for (end = first; end < found->len && all[end].kind == kind;)
        end++;
    first = MIN(first + parent->skipped, end);
    unsigned listed = count_listed(tree, parent, kind, end - first);
    for (unsigned i = 0; i < listed; i++)
        add_function(tree, ranking, parent, all[first + i]);
    if (first + listed == end)
        return;
    add_row(tree, parent->children,
            (CallRow){.kind = CALL_ROW_REST,
                      .call = {.function = parent->call.function, .kind = kind},
                      .count = end - first - listed,
                      .parent = parent,
                      .skipped = parent->skipped + listed});
}

bool call_row_can_unfold(const CallRow *row)
{
    return row->count > 0 && !row->children;
}

void call_tree_unfold(CallTree *tree, CallRanking *ranking, CallRow *row)
{
    if (!call_row_can_unfold(row))
        return;
    g_autoptr(GArray) found = call_ranking_neighbours(ranking, row->call.function, row->side);
    row->children = g_ptr_array_new_with_free_func(free_row);
    for (NeighbourKind kind = NEIGHBOUR_LIVE; kind <= NEIGHBOUR_TEST; kind++) {
        if (row->kind != CALL_ROW_REST || kind == row->call.kind)
            add_kind(tree, ranking, row, found, kind);
    }
    list_all_rows(tree);
}

void call_tree_fold(CallTree *tree, CallRow *row)
{
    g_clear_pointer(&row->children, g_ptr_array_unref);
    list_all_rows(tree);
}

static void add_side(CallTree *tree, CallRanking *ranking, uint32_t function, CallSide side)
{
    add_row(tree, tree->top,
            (CallRow){.kind = CALL_ROW_SIDE,
                      .side = side,
                      .call.function = function,
                      .count = call_ranking_count_neighbours(ranking, function, side)});
    call_tree_unfold(tree, ranking, tree->top->pdata[tree->top->len - 1]);
}

CallTree *call_tree_new(CallRanking *ranking, uint32_t function, unsigned most_listed)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){g_ptr_array_new_with_free_func(free_row), g_ptr_array_new(), most_listed, 0};
    add_row(tree, tree->top, (CallRow){.kind = CALL_ROW_ROOT, .call.function = function});
    add_side(tree, ranking, function, CALLEES);
    add_side(tree, ranking, function, CALLERS);
    list_all_rows(tree);
    return tree;
}

void call_tree_free(CallTree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->rows);
    g_ptr_array_unref(tree->top);
    g_free(tree);
}

const GPtrArray *call_tree_rows(const CallTree *tree)
{
    return tree->rows;
}

char *call_row_label(const CallRow *row, const Program *program)
{
    const char *plural = text_plural(row->count);
    if (row->kind == CALL_ROW_SIDE)
        return g_strdup_printf("%u %s%s", row->count, row->side == CALLERS ? "caller" : "callee",
                               plural);
    if (row->kind != CALL_ROW_REST)
        return g_strdup(program_function(program, row->call.function)->display_name);
    if (row->skipped > 0 || row->call.kind == NEIGHBOUR_LIVE)
        return g_strdup_printf("%u more", row->count);
    if (row->call.kind == NEIGHBOUR_TEST)
        return g_strdup_printf("%u in tests and tools", row->count);
    return g_strdup_printf("%u out of reach", row->count);
}
