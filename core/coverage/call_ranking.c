#include "core/coverage/call_ranking.h"

enum {
    MOST_LIVE_HOSTS = 2,
    /* Totals take a search each, so of very many neighbours the rest go by their own weight. */
    MOST_TOTALLED = 256,
};

struct CallRanking {
    const Overlay *overlay;
    const Program *program;
    GHashTable *indirect[2]; /* for each CallSide: by function, a GArray of IndirectCall */
    GHashTable *totals;      /* CallTotals by function */
    GHashTable *hidden;      /* by function */
    /* For searches: the last one that has seen each function and each block. */
    uint32_t search, *seen_functions, *seen_blocks;
    GArray *queue;
};

static void index_call(GHashTable *table, uint32_t function, const IndirectCall *call)
{
    GArray *calls = g_hash_table_lookup(table, GUINT_TO_POINTER(function));
    if (!calls) {
        calls = g_array_new(false, false, sizeof(IndirectCall));
        g_hash_table_insert(table, GUINT_TO_POINTER(function), calls);
    }
    g_array_append_vals(calls, call, 1);
}

CallRanking *call_ranking_new(const Overlay *overlay, const GArray *indirect_calls)
{
    const Program *program = overlay_program(overlay);
    CallRanking *ranking = g_new(CallRanking, 1);
    *ranking = (CallRanking){
        .overlay = overlay,
        .program = program,
        .totals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .hidden = g_hash_table_new(NULL, NULL),
        .seen_functions = g_new0(uint32_t, program_n_functions(program)),
        .queue = g_array_new(false, false, sizeof(uint32_t)),
    };
    for (CallSide side = CALLEES; side <= CALLERS; side++)
        ranking->indirect[side] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < indirect_calls->len; i++) {
        const IndirectCall *call = &g_array_index(indirect_calls, IndirectCall, i);
        index_call(ranking->indirect[CALLEES], program_block(program, call->block)->function, call);
        index_call(ranking->indirect[CALLERS], call->function, call);
    }
    return ranking;
}

void call_ranking_free(CallRanking *ranking)
{
    if (!ranking)
        return;
    g_hash_table_unref(ranking->indirect[CALLEES]);
    g_hash_table_unref(ranking->indirect[CALLERS]);
    g_hash_table_unref(ranking->totals);
    g_hash_table_unref(ranking->hidden);
    g_array_unref(ranking->queue);
    g_free(ranking->seen_functions);
    g_free(ranking->seen_blocks);
    g_free(ranking);
}

const Overlay *call_ranking_overlay(const CallRanking *ranking)
{
    return ranking->overlay;
}

static const GArray *indirect_calls(const CallRanking *ranking, uint32_t function, CallSide side)
{
    static const GArray none;
    const GArray *calls = g_hash_table_lookup(ranking->indirect[side], GUINT_TO_POINTER(function));
    return calls ? calls : &none;
}

static void begin_search(CallRanking *ranking)
{
    ranking->search++;
    g_array_set_size(ranking->queue, 0);
}

static void enqueue(CallRanking *ranking, uint32_t *seen, uint32_t index)
{
    if (seen[index] == ranking->search)
        return;
    seen[index] = ranking->search;
    g_array_append_val(ranking->queue, index);
}

static void enqueue_callees(CallRanking *ranking, uint32_t index)
{
    const Function *function = program_function(ranking->program, index);
    for (uint32_t i = 0; i < function->n_callees; i++)
        enqueue(ranking, ranking->seen_functions, function->callees[i]);
    const GArray *calls = indirect_calls(ranking, index, CALLEES);
    for (unsigned i = 0; i < calls->len; i++)
        enqueue(ranking, ranking->seen_functions, g_array_index(calls, IndirectCall, i).function);
}

static void enqueue_callers(CallRanking *ranking, uint32_t index)
{
    const Function *function = program_function(ranking->program, index);
    for (uint32_t i = 0; i < function->n_callers; i++)
        enqueue(ranking, ranking->seen_functions, function->callers[i]);
    const GArray *calls = indirect_calls(ranking, index, CALLERS);
    for (unsigned i = 0; i < calls->len; i++) {
        uint32_t block = g_array_index(calls, IndirectCall, i).block;
        enqueue(ranking, ranking->seen_functions, program_block(ranking->program, block)->function);
    }
}

static CallTotals add_up(CallRanking *ranking, uint32_t function)
{
    CallTotals totals = {0};
    begin_search(ranking);
    enqueue(ranking, ranking->seen_functions, function);
    double share = 1;
    for (unsigned done = 0, level_end = 1; done < ranking->queue->len; done++) {
        if (done == level_end) {
            level_end = ranking->queue->len;
            share /= 2;
        }
        uint32_t index = g_array_index(ranking->queue, uint32_t, done);
        const FunctionView *view = overlay_function(ranking->overlay, index);
        if (view->reachable == 0)
            continue;
        totals.uncovered += view->reachable - view->covered;
        totals.weight += share * view->weight;
        enqueue_callees(ranking, index);
    }
    return totals;
}

CallTotals call_ranking_totals(CallRanking *ranking, uint32_t function)
{
    const CallTotals *known = g_hash_table_lookup(ranking->totals, GUINT_TO_POINTER(function));
    if (known)
        return *known;
    CallTotals totals = add_up(ranking, function);
    g_hash_table_insert(ranking->totals, GUINT_TO_POINTER(function),
                        g_memdup2(&totals, sizeof totals));
    return totals;
}

/* The neighbours of one function, while they are found and sorted. */
typedef struct {
    CallRanking *ranking;
    uint32_t function;
    CallSide side;
    GArray *found;
    GHashTable *positions; /* in `found`, from 1, by function */
    bool by_totals;
} NeighbourList;

static BlockState state_of_call(const NeighbourList *list, const Neighbour *neighbour)
{
    return overlay_block(list->ranking->overlay, neighbour->block)->state;
}

static bool has_run(const NeighbourList *list, const Neighbour *neighbour)
{
    return state_of_call(list, neighbour) >= STATE_GAINED;
}

static void add_neighbour(const NeighbourList *list, Neighbour neighbour)
{
    void *key = GUINT_TO_POINTER(neighbour.function);
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(list->positions, key));
    if (neighbour.function == list->function)
        return;
    if (position == 0) {
        g_array_append_val(list->found, neighbour);
        g_hash_table_insert(list->positions, key, GUINT_TO_POINTER(list->found->len));
        return;
    }
    Neighbour *known = &g_array_index(list->found, Neighbour, position - 1);
    if (state_of_call(list, &neighbour) > state_of_call(list, known))
        *known = neighbour;
}

/* Adds the neighbours that the calls in one function make. */
static void add_direct_calls(const NeighbourList *list, uint32_t caller)
{
    const Program *program = list->ranking->program;
    const Function *function = program_function(program, caller);
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_calls; j++) {
            uint32_t callee = block->calls[j].callee;
            if (list->side == CALLEES && callee != PROGRAM_NONE)
                add_neighbour(list, (Neighbour){.function = callee, .block = block->index});
            else if (list->side == CALLERS && callee == list->function)
                add_neighbour(list, (Neighbour){.function = caller, .block = block->index});
        }
    }
}

static void find_neighbours(const NeighbourList *list)
{
    const Program *program = list->ranking->program;
    const Function *function = program_function(program, list->function);
    if (list->side == CALLEES)
        add_direct_calls(list, list->function);
    for (uint32_t i = 0; list->side == CALLERS && i < function->n_callers; i++)
        add_direct_calls(list, function->callers[i]);
    const GArray *calls = indirect_calls(list->ranking, list->function, list->side);
    for (unsigned i = 0; i < calls->len; i++) {
        const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
        Neighbour neighbour = {call->function, call->block, .is_indirect = true};
        if (list->side == CALLERS)
            neighbour.function = program_block(program, call->block)->function;
        add_neighbour(list, neighbour);
    }
}

static bool is_outside_library(const NeighbourList *list, const Neighbour *neighbour)
{
    const Program *program = list->ranking->program;
    return program_function(program, list->function)->is_library &&
           !program_function(program, neighbour->function)->is_library;
}

static void tell_kinds(const NeighbourList *list)
{
    Neighbour *found = (Neighbour *)list->found->data;
    unsigned live_hosts = 0;
    for (unsigned i = 0; i < list->found->len; i++) {
        if (state_of_call(list, &found[i]) == STATE_OUT_OF_REACH)
            found[i].kind = NEIGHBOUR_OUT_OF_REACH;
        live_hosts += has_run(list, &found[i]) && is_outside_library(list, &found[i]);
    }
    for (unsigned i = 0; i < list->found->len; i++) {
        if (is_outside_library(list, &found[i]) &&
            (!has_run(list, &found[i]) || live_hosts > MOST_LIVE_HOSTS))
            found[i].kind = NEIGHBOUR_TEST;
    }
}

static int compare_falling(double a, double b)
{
    return (a < b) - (a > b);
}

static double weight_of(const NeighbourList *list, const Neighbour *neighbour)
{
    if (list->by_totals)
        return call_ranking_totals(list->ranking, neighbour->function).weight;
    return overlay_function(list->ranking->overlay, neighbour->function)->weight;
}

/* Without weights, as before any fuzzing, what has run comes first and then what is large. */
static int compare_neighbours(const void *left, const void *right, void *data)
{
    const NeighbourList *list = data;
    const Neighbour *a = left, *b = right;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (list->side == CALLERS && has_run(list, a) != has_run(list, b))
        return has_run(list, b) - has_run(list, a);
    int order = compare_falling(weight_of(list, a), weight_of(list, b));
    if (order == 0)
        order = compare_falling(state_of_call(list, a), state_of_call(list, b));
    if (order == 0)
        order = compare_falling(program_function(list->ranking->program, a->function)->n_blocks,
                                program_function(list->ranking->program, b->function)->n_blocks);
    return order;
}

GArray *call_ranking_neighbours(CallRanking *ranking, uint32_t function, CallSide side)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    GArray *found = g_array_new(false, false, sizeof(Neighbour));
    NeighbourList list = {ranking, function, side, found, positions, false};
    find_neighbours(&list);
    tell_kinds(&list);
    g_array_sort_with_data(found, compare_neighbours, &list);
    list.by_totals = true;
    if (found->len > 1)
        g_qsort_with_data(found->data, (int)MIN(found->len, MOST_TOTALLED), sizeof(Neighbour),
                          compare_neighbours, &list);
    return found;
}

unsigned call_ranking_count_neighbours(CallRanking *ranking, uint32_t function, CallSide side)
{
    begin_search(ranking);
    enqueue(ranking, ranking->seen_functions, function);
    if (side == CALLEES)
        enqueue_callees(ranking, function);
    else
        enqueue_callers(ranking, function);
    return ranking->queue->len - 1;
}

bool call_ranking_calls_itself(const CallRanking *ranking, uint32_t index)
{
    const Function *function = program_function(ranking->program, index);
    for (uint32_t i = 0; i < function->n_callees; i++) {
        if (function->callees[i] == index)
            return true;
    }
    const GArray *calls = indirect_calls(ranking, index, CALLEES);
    for (unsigned i = 0; i < calls->len; i++) {
        if (g_array_index(calls, IndirectCall, i).function == index)
            return true;
    }
    return false;
}

static void enqueue_entry(CallRanking *ranking, uint32_t function)
{
    if (function != PROGRAM_NONE)
        enqueue(ranking, ranking->seen_blocks,
                program_function(ranking->program, function)->first_block);
}

static void enqueue_next_blocks(CallRanking *ranking, const Block *block)
{
    for (uint32_t i = 0; i < block->n_successors; i++)
        enqueue(ranking, ranking->seen_blocks, block->successors[i].to);
    for (uint32_t i = 0; i < block->n_calls; i++)
        enqueue_entry(ranking, block->calls[i].callee);
    if (block->n_calls == 0)
        return;
    const GArray *calls = indirect_calls(ranking, block->function, CALLEES);
    for (unsigned i = 0; i < calls->len; i++) {
        const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
        if (call->block == block->index)
            enqueue_entry(ranking, call->function);
    }
}

static void begin_block_search(CallRanking *ranking)
{
    if (!ranking->seen_blocks)
        ranking->seen_blocks = g_new0(uint32_t, program_n_blocks(ranking->program));
    begin_search(ranking);
}

/* Behind the blocks in the queue. */
static uint32_t count_hidden(CallRanking *ranking)
{
    uint32_t hidden = 0;
    for (unsigned done = 0; done < ranking->queue->len; done++) {
        uint32_t index = g_array_index(ranking->queue, uint32_t, done);
        const BlockView *view = overlay_block(ranking->overlay, index);
        if (view->is_run || view->state == STATE_OUT_OF_REACH)
            continue;
        hidden += view->state != STATE_HOST;
        enqueue_next_blocks(ranking, program_block(ranking->program, index));
    }
    return hidden;
}

uint32_t call_ranking_hidden_behind(CallRanking *ranking, const Edge *edge)
{
    begin_block_search(ranking);
    /* Around a loop, all cases of a switch that has never run would lead to each other. */
    ranking->seen_blocks[edge->from] = ranking->search;
    enqueue(ranking, ranking->seen_blocks, edge->to);
    return count_hidden(ranking);
}

uint32_t call_ranking_hidden_in(CallRanking *ranking, uint32_t index)
{
    void *known;
    if (g_hash_table_lookup_extended(ranking->hidden, GUINT_TO_POINTER(index), NULL, &known))
        return GPOINTER_TO_UINT(known);
    const Function *function = program_function(ranking->program, index);
    begin_block_search(ranking);
    for (uint32_t i = 0; i < function->n_blocks; i++)
        enqueue(ranking, ranking->seen_blocks, function->first_block + i);
    uint32_t hidden = count_hidden(ranking);
    g_hash_table_insert(ranking->hidden, GUINT_TO_POINTER(index), GUINT_TO_POINTER(hidden));
    return hidden;
}
