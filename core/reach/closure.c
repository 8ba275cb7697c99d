#include "core/reach/closure.h"

#include "core/reach/lanes.h"

/* A function's callees run from callees[first[function]] up to callees[first[function + 1]]. */
typedef struct {
    uint32_t count;
    uint32_t *first;
    uint32_t *callees;
} CallLists;

static void calls_clear(CallLists *calls)
{
    g_free(calls->first);
    g_free(calls->callees);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallLists, calls_clear)

static uint32_t caller_of(const Program *program, const IndirectCall *call)
{
    return program_block(program, call->block)->function;
}

static CallLists list_calls(const Program *program, const GArray *indirect_calls)
{
    const IndirectCall *indirect = NULL;
    unsigned n_indirect = 0;
    if (indirect_calls) {
        indirect = (const void *)indirect_calls->data;
        n_indirect = indirect_calls->len;
    }
    uint32_t count = program_n_functions(program), total = 0;
    uint32_t *first = g_new0(uint32_t, count + 1);
    for (unsigned i = 0; i < n_indirect; i++)
        first[caller_of(program, &indirect[i])]++;
    for (uint32_t f = 0; f < count; f++) {
        total += first[f] + program_function(program, f)->n_callees;
        first[f] = total;
    }
    first[count] = total;

    /* Each list is filled from its end, which leaves `first` at its start. */
    uint32_t *callees = g_new(uint32_t, total);
    for (unsigned i = 0; i < n_indirect; i++)
        callees[--first[caller_of(program, &indirect[i])]] = indirect[i].function;
    for (uint32_t f = 0; f < count; f++) {
        const Function *function = program_function(program, f);
        for (uint32_t i = function->n_callees; i-- > 0;)
            callees[--first[f]] = function->callees[i];
    }
    return (CallLists){count, first, callees};
}

GArray *closure_functions(const Program *program, const GArray *indirect_calls, uint32_t function)
{
    g_auto(CallLists) calls = list_calls(program, indirect_calls);
    g_autofree bool *seen = g_new0(bool, calls.count);
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(found, function);
    seen[function] = true;
    for (unsigned next = 0; next < found->len; next++) {
        uint32_t caller = g_array_index(found, uint32_t, next);
        for (uint32_t i = calls.first[caller]; i < calls.first[caller + 1]; i++) {
            if (!seen[calls.callees[i]])
                g_array_append_val(found, calls.callees[i]);
            seen[calls.callees[i]] = true;
        }
    }
    return found;
}

/* Tarjan's search for groups of functions that call each other. It keeps its own stack, since
 * chains of calls can be as long as the program. */
typedef struct {
    const CallLists *calls;
    uint32_t *order; /* functions, a group at a time, callees' groups before their callers' */
    uint32_t *group; /* by function: where its group starts in `order`, or PROGRAM_NONE */
    uint32_t n_ordered;
    uint32_t *arrival, *low, *next_call; /* by function; an arrival of 0 is none yet */
    uint32_t *path, *open;
    uint32_t n_arrived, n_path, n_open;
} Grouping;

static void enter_function(Grouping *search, uint32_t function)
{
    search->arrival[function] = search->low[function] = ++search->n_arrived;
    search->next_call[function] = search->calls->first[function];
    search->group[function] = PROGRAM_NONE;
    search->path[search->n_path++] = search->open[search->n_open++] = function;
}

static void leave_function(Grouping *search, uint32_t function)
{
    search->n_path--;
    if (search->low[function] < search->arrival[function])
        return;
    uint32_t start = search->n_ordered, member;
    do {
        member = search->open[--search->n_open];
        search->group[member] = start;
        search->order[search->n_ordered++] = member;
    } while (member != function);
}

static void group_from(Grouping *search, uint32_t root)
{
    enter_function(search, root);
    while (search->n_path) {
        uint32_t caller = search->path[search->n_path - 1];
        if (search->next_call[caller] == search->calls->first[caller + 1]) {
            leave_function(search, caller);
            continue;
        }
        uint32_t callee = search->calls->callees[search->next_call[caller]];
        if (!search->arrival[callee]) {
            enter_function(search, callee);
            continue;
        }
        if (search->group[callee] == PROGRAM_NONE)
            search->low[caller] = MIN(search->low[caller], search->low[callee]);
        search->next_call[caller]++;
    }
}

static void group_functions(const CallLists *calls, uint32_t *order, uint32_t *group)
{
    size_t n = calls->count;
    g_autofree uint32_t *room = g_new0(uint32_t, 5 * n + 1);
    Grouping search = {calls,
                       order,
                       group,
                       .arrival = room,
                       .low = room + n,
                       .next_call = room + 2 * n,
                       .path = room + 3 * n,
                       .open = room + 4 * n};
    for (uint32_t function = 0; function < n; function++)
        if (!search.arrival[function])
            group_from(&search, function);
}

/* Gives each function from order[first] on a lane, and passes the lanes from callers to callees. */
static void measure_batch(const Program *program, const CallLists *calls, const uint32_t *order,
                          const uint32_t *group, uint32_t first, ClosureSize *sizes)
{
    uint32_t n_lanes = MIN(LANE_COUNT, calls->count - first), end = first + n_lanes;
    while (end < calls->count && group[order[end]] == group[order[end - 1]])
        end++;
    g_autofree Lanes *reaching = g_new0(Lanes, end);
    for (uint32_t lane = 0; lane < n_lanes; lane++)
        reaching[group[order[first + lane]]] |= lane_bit(lane);

    Tally tally = {0};
    while (end-- > 0) {
        uint32_t function = order[end];
        Lanes lanes = reaching[group[function]];
        if (!lanes)
            continue;
        tally_add(&tally, lanes, program_function(program, function)->n_blocks);
        for (uint32_t i = calls->first[function]; i < calls->first[function + 1]; i++)
            reaching[group[calls->callees[i]]] |= lanes;
    }
    for (uint32_t lane = 0; lane < n_lanes; lane++) {
        TallySum sum = tally_read(&tally, lane);
        sizes[order[first + lane]] = (ClosureSize){sum.count, sum.amount};
    }
}

ClosureSize *closure_sizes(const Program *program, const GArray *indirect_calls)
{
    g_auto(CallLists) calls = list_calls(program, indirect_calls);
    g_autofree uint32_t *order = g_new0(uint32_t, calls.count + 1);
    g_autofree uint32_t *group = g_new0(uint32_t, calls.count + 1);
    group_functions(&calls, order, group);
    ClosureSize *sizes = g_new0(ClosureSize, calls.count);
    for (uint32_t first = 0; first < calls.count; first += LANE_COUNT)
        measure_batch(program, &calls, order, group, first, sizes);
    return sizes;
}
