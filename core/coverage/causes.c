#include "core/coverage/causes.h"

#include "core/coverage/execution_set.h"
#include "core/coverage/out_of_memory.h"

static const struct {
    const char *name;
    const char *label;
    const char *phrase;
    const char *own_label; /* for the function that is the cause itself */
} kinds[CAUSE_KIND_COUNT] = {
    [CAUSE_BRANCH] = {"branch", "branch", "behind branches that no seed takes", NULL},
    [CAUSE_IDLE_POINT] = {"idle-point", "not run yet", "behind points that have not run yet",
                          "it has not run yet"},
    [CAUSE_HOST_BRANCH] = {"host-branch", "host's branch", "behind branches in the hosts' code",
                           NULL},
    [CAUSE_NO_POINT] = {"no-point", "no point", "in calls that hosts make outside any point",
                        "called outside any point"},
    [CAUSE_NO_HOST] = {"no-host", "no host", "behind public functions that no host calls",
                       "no host calls it"},
    [CAUSE_ALLOCATION] = {"allocation", "out of memory", "behind allocations that never fail",
                          NULL},
    [CAUSE_EXCEPTION] = {"exception", "exception", "behind calls that never throw", NULL},
    [CAUSE_POINTER] = {"pointer", "by pointer", "behind function pointers that were never called",
                       "its pointer is not called"},
    [CAUSE_UNUSED] = {"unused", "unused", "in code that nothing leads to", "nothing leads to it"},
};

/* A breadth-first search from all causes of one kind at once. */
typedef struct {
    const ExecutionSet *executions;
    const Program *program;
    OutOfMemory *out_of_memory;
    Cause *causes;
    GArray *queue; /* of uint32_t: the blocks that have a cause */
    unsigned next; /* the first of them whose arcs have not been followed */
} CauseSearch;

static bool lacks_cause(const CauseSearch *search, uint32_t block)
{
    return !(search->executions->marks[block] & MARKS_STOP) && !search->causes[block].block;
}

static void give_cause(CauseSearch *search, uint32_t block, Cause cause)
{
    if (!lacks_cause(search, block))
        return;
    search->causes[block] = cause;
    g_array_append_val(search->queue, block);
}

static void give_to_successors(CauseSearch *search, uint32_t block, Cause cause)
{
    const BlockGraph *graph = search->executions->graph;
    for (uint32_t arc = graph->first[block]; arc < graph->first[block + 1]; arc++)
        give_cause(search, graph->arcs[arc].to, cause);
}

static void spread(CauseSearch *search)
{
    while (search->next < search->queue->len) {
        uint32_t block = g_array_index(search->queue, uint32_t, search->next++);
        give_to_successors(search, block, search->causes[block]);
    }
}

static void start_at(CauseSearch *search, uint32_t index, CauseKind kind)
{
    const Block *block = program_block(search->program, index);
    const Function *function = program_function(search->program, block->function);
    uint32_t line = index == function->first_block ? function->line : block->line;
    give_cause(search, index, (Cause){kind, function, block, line});
}

/* Why executions that run `block` do not go on to the block `to`. */
static CauseKind kind_of_step(const CauseSearch *search, const Block *block, uint32_t to)
{
    if (!program_function(search->program, block->function)->is_library)
        return CAUSE_HOST_BRANCH;
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *side = &block->successors[i];
        if (side->to != to)
            continue;
        if (side->kind == EDGE_EXCEPTION)
            return CAUSE_EXCEPTION;
        if (block_is_conditional(block) && out_of_memory_leads_to(search->out_of_memory, side))
            return CAUSE_ALLOCATION;
    }
    return CAUSE_BRANCH;
}

static void search_from_branches(CauseSearch *search, CauseKind kind)
{
    const BlockGraph *graph = search->executions->graph;
    const GArray *run = search->executions->run;
    for (unsigned i = 0; i < run->len; i++) {
        const Block *block = program_block(search->program, g_array_index(run, uint32_t, i));
        const Function *function = program_function(search->program, block->function);
        for (uint32_t arc = graph->first[block->index]; arc < graph->first[block->index + 1];
             arc++) {
            uint32_t to = graph->arcs[arc].to;
            if (lacks_cause(search, to) && kind_of_step(search, block, to) == kind)
                give_cause(search, to, (Cause){kind, function, block, block->end_line});
        }
    }
    spread(search);
}

/* One that has run may still lack its first blocks: those before its input is read. */
static void search_from_idle_points(CauseSearch *search, const GPtrArray *points)
{
    for (unsigned i = 0; i < points->len; i++) {
        const PointCoverage *point = points->pdata[i];
        if (point->seed_paths->len == 0)
            start_at(search, point->entry, CAUSE_IDLE_POINT);
    }
    spread(search);
}

/* Which of the library's functions a search starts from. */
typedef bool (*FunctionTest)(const Function *function, bool hosts_call_it);

static bool is_called_public(const Function *function, bool hosts_call_it)
{
    return hosts_call_it && function->is_public && !function->exempt;
}

static bool is_called(const Function *function G_GNUC_UNUSED, bool hosts_call_it)
{
    return hosts_call_it;
}

static bool is_for_hosts(const Function *function, bool hosts_call_it G_GNUC_UNUSED)
{
    return function->is_public || function->is_uninstalled;
}

static bool is_pointed_to(const Function *function, bool hosts_call_it G_GNUC_UNUSED)
{
    return function->is_address_taken;
}

static bool has_no_caller(const Function *function, bool hosts_call_it G_GNUC_UNUSED)
{
    return function->n_callers == 0;
}

static void search_from_functions(CauseSearch *search, CauseKind kind, FunctionTest test)
{
    for (uint32_t i = 0; i < program_n_functions(search->program); i++) {
        const Function *function = program_function(search->program, i);
        bool hosts_call_it = search->executions->marks[function->first_block] & MARK_HOST;
        if (function->is_library && test(function, hosts_call_it))
            start_at(search, function->first_block, kind);
    }
    spread(search);
}

static void search_from_the_rest(CauseSearch *search)
{
    for (uint32_t i = 0; i < program_n_blocks(search->program); i++) {
        const Block *block = program_block(search->program, i);
        if (!program_function(search->program, block->function)->is_library)
            continue;
        start_at(search, i, CAUSE_UNUSED);
        spread(search);
    }
}

Cause *causes_find(const Reach *reach)
{
    const Program *program = reach_program(reach);
    g_autoptr(ExecutionSet) executions = execution_set_new(reach, NULL);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(OutOfMemory) out_of_memory = out_of_memory_new(program, executions->marks);
    CauseSearch search = {.executions = executions,
                          .program = program,
                          .out_of_memory = out_of_memory,
                          .causes = g_new0(Cause, program_n_blocks(program) + 1),
                          .queue = queue};
    search_from_branches(&search, CAUSE_BRANCH);
    search_from_idle_points(&search, reach_coverage_index(reach)->points);
    search_from_branches(&search, CAUSE_HOST_BRANCH);
    search_from_functions(&search, CAUSE_NO_POINT, is_called_public);
    search_from_functions(&search, CAUSE_NO_POINT, is_called);
    search_from_functions(&search, CAUSE_NO_HOST, is_for_hosts);
    search_from_branches(&search, CAUSE_ALLOCATION);
    search_from_branches(&search, CAUSE_EXCEPTION);
    search_from_functions(&search, CAUSE_POINTER, is_pointed_to);
    search_from_functions(&search, CAUSE_UNUSED, has_no_caller);
    search_from_the_rest(&search);
    return search.causes;
}

bool cause_is_branch(const Cause *cause)
{
    return cause->kind == CAUSE_BRANCH || cause->kind == CAUSE_HOST_BRANCH ||
           cause->kind == CAUSE_ALLOCATION || cause->kind == CAUSE_EXCEPTION;
}

const char *cause_kind_name(CauseKind kind)
{
    return kinds[kind].name;
}

const char *cause_kind_phrase(CauseKind kind)
{
    return kinds[kind].phrase;
}

static bool is_whole_function(const Cause *cause)
{
    return !cause_is_branch(cause) && cause->block->index == cause->function->first_block;
}

char *cause_place(const Cause *cause)
{
    if (is_whole_function(cause))
        return g_strdup(cause->function->display_name);
    g_autofree char *name = g_path_get_basename(cause->function->file);
    return g_strdup_printf("%s:%u", name, cause->line);
}

char *cause_label(const Cause *cause, const Function *subject)
{
    if (cause->function == subject && is_whole_function(cause))
        return g_strdup(kinds[cause->kind].own_label);
    g_autofree char *place = cause_place(cause);
    return g_strdup_printf("%s: %s", kinds[cause->kind].label, place);
}

char *cause_remedy(const Cause *cause)
{
    g_autofree char *place = cause_place(cause);
    switch (cause->kind) {
    case CAUSE_BRANCH:
        return g_strdup_printf("add a seed that gets past %s, or fuzz what it tests", place);
    case CAUSE_IDLE_POINT:
        return g_strdup_printf("let a campaign fuzz %s", place);
    case CAUSE_HOST_BRANCH:
        return g_strdup_printf("add a host that gets past %s, as one with other options may",
                               place);
    case CAUSE_NO_POINT:
        if (cause->function->exempt)
            return g_strdup_printf("tag a caller of %s, since %s", place, cause->function->exempt);
        return g_strdup_printf("tag %s, or let a point run on until it is called", place);
    case CAUSE_NO_HOST:
        return g_strdup_printf("add a host that calls %s, or synthesise a driver for it", place);
    case CAUSE_ALLOCATION:
        return g_strdup("let allocations fail: vivo tag FUNC --faults allocations");
    case CAUSE_POINTER:
        return g_strdup_printf("add a seed or a host that makes the library choose %s", place);
    default:
        return NULL;
    }
}
